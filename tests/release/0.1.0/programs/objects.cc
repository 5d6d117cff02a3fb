// Package gangway-host: classes, managed methods, the default heap and a heap of one's own.
#include <gangway/host/heap.h>
#include <gangway/host/object.h>
#include <gangway/host/runtime.h>

#include <cstring>
#include <deque>
#include <vector>

#include "check.h"

using namespace gangway;
using namespace gangway::host;

namespace {

static_assert(sizeof(Object) == 4 && offsetof(Object, lock_word) == 0 && sizeof(Value) == 8);
static_assert(DefaultHeap::kClassOffset == 8);

// It has only what release 0.1.0 demands, and never frees anything.
class SmallestHeap : public Heap {
 public:
  Object* Allocate(Thread&, const Class& type, int32_t length) override {
    Cell& cell = cells_.emplace_back();
    cell.type = &type;
    cell.length = length;
    cell.data.resize(8 + type.fields_size + size_t{type.element_size} * length);
    return &cell;
  }
  Status Collect(Thread&) override { return Error{"never"}; }
  const Class& ClassOf(const Object* o) const override { return *CellOf(o).type; }
  int32_t Length(const Object* o) const override { return CellOf(o).length; }
  std::byte* Data(Object* o) const override { return static_cast<Cell*>(o)->data.data(); }
  void Pin(Object*) override {}
  void Unpin(Object*) override {}

 private:
  struct Cell : Object {
    const Class* type;
    int32_t length;
    std::vector<std::byte> data;
  };
  static const Cell& CellOf(const Object* o) { return *static_cast<const Cell*>(o); }

  std::deque<Cell> cells_;
};

// It overrides all that it may.
class FullHeap : public SmallestHeap {
 public:
  Object* LoadReference(Object* holder, size_t offset) override {
    ++barriers;
    return SmallestHeap::LoadReference(holder, offset);
  }
  void StoreReference(Object* holder, size_t offset, Object* value) override {
    ++barriers;
    SmallestHeap::StoreReference(holder, offset, value);
  }
  std::optional<ClassDescription> DescribeClass(std::string_view name) override {
    if (name == "late/Comer") return ClassDescription{"late/Comer"};
    return SmallestHeap::DescribeClass(name);
  }
  std::optional<int32_t> class_offset() const override { return SmallestHeap::class_offset(); }

  int barriers = 0;
};

void Values() {
  CHECK(Value().bits == 0 && Value{7}.bits == 7 && Value{.l = nullptr}.l == nullptr);
  CHECK(Value{.z = 255}.z == 255 && Value{.b = -1}.b == -1 && Value{.c = 65535}.c == 65535);
  CHECK(Value{.s = -2}.s == -2 && Value{.i = -3}.i == -3 && Value{.j = INT64_MIN}.j == INT64_MIN);
  CHECK(Value{.f = 0.5F}.f == 0.5F && Value{.d = 0.1}.d == 0.1);
}

ClassDescription Square(void* user_data) {
  const FieldDescription f = {"label", "Ljava/lang/String;", false, 8};
  CHECK(f.name == "label" && f.descriptor[0] == 'L' && !f.is_static && f.offset == 8U);
  const MethodDescription m = {"secret", "()V", false, true, false, true};
  CHECK(m.name == "secret" && m.descriptor == "()V" && !m.is_static && m.is_synchronized);
  CHECK(!m.is_native && m.is_private && !MethodDescription{"", "", true, true}.is_private);
  ClassDescription c = {"a/Square", "a/Base", {"a/Shape"}, {f}, {m}, false, true, user_data};
  CHECK(c.name == "a/Square" && c.super_class == "a/Base" && c.interfaces[0] == "a/Shape");
  CHECK(c.fields.size() == 1 && c.methods.size() == 1 && !c.is_interface);
  CHECK(std::exchange(c.is_abstract, false) && c.user_data == user_data);
  return c;
}

const Class& Classes(Runtime& runtime) {
  MUST(runtime.AddClass({.name = "a/Shape", .is_interface = true}));
  MUST(runtime.AddClass({.name = "a/Base", .is_abstract = true}));
  MUST(runtime.AddClass(Square(&runtime)));
  const Class& square = *MUST(runtime.FindClass("a/Square"));
  CHECK(square.name == "a/Square" && square.super_class->is_abstract);
  CHECK(square.interfaces.at(0)->is_interface && square.user_data == &runtime);
  CHECK(square.fields_size >= 8 + sizeof(void*) && square.reference_offsets.at(0) == 8);
  CHECK(square.IsSubtypeOf(*square.super_class) && !square.super_class->IsSubtypeOf(square));
  const Class& array = *MUST(runtime.FindClass("[La/Square;"));
  CHECK(array.element_type == Type::kReference && array.element_size == sizeof(void*));
  CHECK(array.element_class == &square && !runtime.FindClass("a/Unknown"));

  const Class c = {"c", &square, {&array}, true, false, Type::kInt, 1, &array, 2, {3}, &runtime};
  CHECK(c.super_class == &square && c.is_interface && !c.is_abstract && c.element_size == 1);
  CHECK(c.element_class == &array && c.fields_size == 2 && c.reference_offsets[0] == 3);
  return square;
}

void ManagedMethods(Runtime& runtime, Thread& thread, const Class& square) {
  const Method method = {"a/Base", "twice", "(I)I"};
  const ManagedFunction body = [](Thread&, std::span<Value> a) { return Value{.i = 2 * a[1].i}; };
  const MethodRecord& twice = *MUST(runtime.DefineMethod(method, body));
  CHECK(twice.method() == method && twice.shape() == MUST(Shape::Of(method)));
  CHECK(&twice.owner() == square.super_class && !twice.callable());
  CHECK(runtime.FindMethod(square, "twice", "(I)I") == &twice);
  CHECK(!runtime.FindMethod(square, "thrice", "(I)I"));

  Value arguments[] = {{.l = thread.NewObject(square)}, {.i = 21}};
  CHECK(thread.Call(twice, arguments).i == 42);
  CHECK(thread.Call(twice, {{.l = thread.NewObject(square)}, {.i = 4}}).i == 8);
  const MethodRecord& seven =
      *MUST(runtime.DefineMethod({"a/Base", "seven", "()I", {.is_static = true}},
                                 [](Thread&, std::span<Value>) { return Value{.i = 7}; }));
  const Frame frame(thread, &twice);
  CHECK(thread.Call(seven).i == 7);
}

void MovingObjects(Runtime& runtime, Thread& thread, DefaultHeap& heap, const Class& square) {
  const Rooted holder(thread, heap.Allocate(thread, square, 0));
  Object* label = thread.NewString("label");
  heap.StoreReference(holder.get(), 8, label);
  const Rooted array(thread, thread.NewArray(*MUST(runtime.FindClass("[I")), 3));
  Object* pinned = array.get();
  heap.Pin(pinned);
  const uint64_t collections = heap.collections();
  MUST(heap.Collect(thread));
  CHECK(heap.collections() == collections + 1 && heap.bytes_in_use() > 0);
  CHECK(array.get() == pinned && heap.Length(pinned) == 3 && *heap.Data(pinned) == std::byte{0});
  heap.Unpin(pinned);

  CHECK(runtime.Text(heap.LoadReference(holder.get(), 8)) == "label");
  CHECK(heap.IsObject(holder.get()) && !heap.IsObject(&heap));
  CHECK(&heap.ClassOf(holder.get()) == &square && heap.class_offset() == 8);
  CHECK(*reinterpret_cast<const Class**>(reinterpret_cast<char*>(holder.get()) + 8) == &square);
  CHECK(heap.ClassOf(thread.Mirror(square)).name == "java/lang/Class");
}

void OnTheDefaultHeap() {
  const DefaultHeapOptions options = {1 << 24, 1 << 20, true};
  CHECK(options.limit == 1 << 24 && options.collect_after == 1 << 20 && options.poison);
  CHECK(DefaultHeap::Create()->collections() == 0);
  const std::shared_ptr<DefaultHeap> heap = DefaultHeap::Create(options);
  const auto runtime = MUST(Runtime::Create({.heap = heap}));
  CHECK(&runtime->heap() == heap.get());
  Thread& thread = *MUST(runtime->Attach());
  const Class& square = Classes(*runtime);
  ManagedMethods(*runtime, thread, square);
  MovingObjects(*runtime, thread, *heap, square);
}

void OnAnotherHeap() {
  const auto heap = std::make_shared<FullHeap>();
  const auto runtime = MUST(Runtime::Create({.heap = heap}));
  Thread& thread = *MUST(runtime->Attach());
  const AllocationBuffer& buffer = thread.allocation_buffer();
  std::byte room[1];
  CHECK(!buffer.next && !buffer.end && AllocationBuffer{room, room + 1}.next == room);
  CHECK(runtime->Text(thread.NewString("mine")) == "mine" && !heap->class_offset());

  const jobject array =
      thread.NewLocal(thread.NewArray(*MUST(runtime->FindClass("[Llate/Comer;")), 1));
  const int before = heap->barriers;
  const ScopedNative native(thread);
  thread.env()->SetObjectArrayElement(static_cast<jobjectArray>(array), 0, nullptr);
  CHECK(!thread.env()->GetObjectArrayElement(static_cast<jobjectArray>(array), 0));
  CHECK(heap->barriers == before + 2);
}

}  // namespace

int main() {
  Values();
  OnTheDefaultHeap();
  OnAnotherHeap();
}
