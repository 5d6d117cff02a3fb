// java.nio's buffers. Their fields have the JDK's names, as some natives read them.
#include <algorithm>
#include <cstring>

#include "core_call.h"

namespace gangway::host {
namespace {

constexpr std::string_view kOrderType = "Ljava/nio/ByteOrder;";
constexpr std::string_view kOutsideBuffer = "IndexOutOfBoundsException";

jint Own(CoreCall& c, std::string_view field) { return c.Get(c.self(), field, "I").i; }
jint Remaining(CoreCall& c) { return std::max(Own(c, "limit") - Own(c, "position"), 0); }
Type ElementOf(CoreCall& c) { return c.holder->core->primitive; }
std::string ArrayType(CoreCall& c) { return {'[', static_cast<char>(ElementOf(c))}; }
Object* OwnArray(CoreCall& c) { return c.Get(c.self(), "hb", ArrayType(c)).l; }

bool IsDirect(CoreCall& c) {
  return c.heap.ClassOf(c.self()).IsSubtypeOf(*c.host.core.any_direct_buffer);
}

// Returns the buffer.
Value SetWindow(CoreCall& c, jint position, jint limit) {
  if (position < 0 || position > limit || limit > Own(c, "capacity")) {
    c.Throw("IllegalArgumentException", "position " + std::to_string(position) + ", limit " +
                                            std::to_string(limit) + ", capacity " +
                                            std::to_string(Own(c, "capacity")));
  }
  c.Set(c.self(), "position", "I", {.i = position});
  c.Set(c.self(), "limit", "I", {.i = limit});
  return c.arguments[0];
}

Value SetPosition(CoreCall& c) { return SetWindow(c, c.arguments[1].i, Own(c, "limit")); }
Value ClearBuffer(CoreCall& c) { return SetWindow(c, 0, Own(c, "capacity")); }
Value FlipBuffer(CoreCall& c) { return SetWindow(c, 0, Own(c, "position")); }
Value RewindBuffer(CoreCall& c) { return SetWindow(c, 0, Own(c, "limit")); }
Value ReadOwnField(CoreCall& c) { return {.i = Own(c, c.member->name)}; }

Value SetLimit(CoreCall& c) {
  return SetWindow(c, std::min(Own(c, "position"), c.arguments[1].i), c.arguments[1].i);
}

Object* NewBuffer(CoreCall& c, const std::string& class_name, jint capacity) {
  if (capacity < 0) c.Throw("IllegalArgumentException", "capacity < 0");
  const Class& type = c.Find("java/nio/" + class_name);
  Object* buffer = c.New(type);
  c.Set(buffer, "capacity", "I", {.i = capacity});
  c.Set(buffer, "limit", "I", {.i = capacity});
  if (c.host.classes.FindField(type, "bigEndian", "Z")) {
    c.Set(buffer, "bigEndian", "Z", Boolean(true));
  }
  return buffer;
}

// The array is a root.
Value WrapArray(CoreCall& c, Object* const& array) {
  const size_t length = c.Elements(array, ElementOf(c)).size() / SizeOf(ElementOf(c));
  const std::string& name = c.holder->name;
  Object* buffer =
      NewBuffer(c, "Heap" + name.substr(name.rfind('/') + 1), static_cast<jint>(length));
  c.Set(buffer, "hb", ArrayType(c), {.l = array});
  return {.l = buffer};
}

Value AllocateBuffer(CoreCall& c) {
  if (c.arguments[0].i < 0) c.Throw("IllegalArgumentException", "capacity < 0");
  Rooted array(c.thread, c.NewArray(c.Find(ArrayType(c)), c.arguments[0].i));
  return WrapArray(c, array.slot());
}

Value AllocateDirect(CoreCall& c) {
  if (c.host.side_tables.WantsCollection() && c.thread.may_suspend()) {
    static_cast<void>(c.heap.Collect(c.thread));  // Without it there may still be memory.
  }
  Object* buffer = NewBuffer(c, "DirectByteBuffer", c.arguments[0].i);
  const auto size = static_cast<size_t>(c.arguments[0].i);
  const size_t guard = c.thread.checked() ? kGuardSize : 0;
  std::byte* const memory =
      static_cast<std::byte*>(c.host.side_tables.AllocateFor(buffer, size + 2 * guard)) + guard;
  if (guard != 0) c.host.ledger.GuardBuffer(buffer, {memory, size});
  c.Set(buffer, "address", "J", {reinterpret_cast<uintptr_t>(memory)});
  return {.l = buffer};
}

// asFloatBuffer gives a DirectFloatBufferS, whose bytes are swapped, or a DirectFloatBufferU.
Value ViewBuffer(CoreCall& c) {
  if (!IsDirect(c))
    c.ThrowAtLimit("UnsupportedOperationException", "only a direct buffer has views here");
  const std::string name = c.member->name == "slice" ? "ByteBuffer" : c.member->name.substr(2);
  const Type element = FindCoreClass("java/nio/" + name)->primitive;
  const char* order = c.Get(c.self(), "bigEndian", "Z").z ? "S" : "U";
  Object* view = NewBuffer(c, "Direct" + name + (element == Type::kByte ? "" : order),
                           Remaining(c) / static_cast<jint>(SizeOf(element)));
  c.Set(view, "address", "J", {c.Get(c.self(), "address", "J").bits + Own(c, "position")});
  c.Set(view, "att", "Ljava/lang/Object;", c.arguments[0]);  // It keeps the memory.
  return {.l = view};
}

Value BackingArray(CoreCall& c) {
  if (!OwnArray(c)) c.Throw("UnsupportedOperationException", "the buffer has no array");
  return c.member->name == "array" ? Value{.l = OwnArray(c)} : Value{.i = Own(c, "offset")};
}

// Good until the next safepoint.
std::byte* ElementsAt(CoreCall& c, jint index, jint count) {
  const int64_t size = SizeOf(ElementOf(c));
  c.CheckRange(index, count, Own(c, "limit"), kOutsideBuffer);
  if (IsDirect(c)) {
    return reinterpret_cast<std::byte*>(
        static_cast<uintptr_t>(c.Get(c.self(), "address", "J").bits + index * size));
  }
  const std::span<std::byte> array = c.Elements(OwnArray(c), ElementOf(c));
  const int64_t start = (int64_t{Own(c, "offset")} + index) * size;
  c.CheckRange(start, count * size, static_cast<int64_t>(array.size()), kOutsideBuffer);
  return array.data() + start;
}

// `get` or `put`, between the buffer and `outside`: at `index`, or at the position, which moves on.
void Transfer(CoreCall& c, std::span<std::byte> outside, std::optional<jint> index) {
  const bool is_put = c.member->name == "put";
  const size_t size = SizeOf(ElementOf(c));
  const auto count = static_cast<jint>(outside.size() / size);
  if (!index && count > Remaining(c)) {
    c.Throw(is_put ? "java/nio/BufferOverflowException" : "java/nio/BufferUnderflowException",
            std::to_string(count) + " wanted, " + std::to_string(Remaining(c)) + " remaining");
  }
  const jint start = index.value_or(Own(c, "position"));
  std::byte* inside = ElementsAt(c, start, count);
  std::byte* to = is_put ? inside : outside.data();
  if (count != 0) std::memmove(to, is_put ? outside.data() : inside, outside.size());
  if (c.heap.ClassOf(c.self()).name.ends_with("BufferS")) {
    for (size_t i = 0; i < outside.size(); i += size) std::reverse(to + i, to + i + size);
  }
  if (!index) c.Set(c.self(), "position", "I", {.i = start + count});
}

Value TransferOne(CoreCall& c) {
  const bool is_put = c.member->name == "put";
  Value value = is_put ? c.arguments.back() : Value{};
  const bool has_index = c.arguments.size() == (is_put ? 3 : 2);
  Transfer(c, std::as_writable_bytes(std::span(&value.bits, 1)).first(SizeOf(ElementOf(c))),
           has_index ? std::optional(c.arguments[1].i) : std::nullopt);
  return is_put ? c.arguments[0] : value;
}

Value TransferMany(CoreCall& c) {
  Transfer(c, c.ChosenElements(ElementOf(c), kOutsideBuffer), std::nullopt);
  return c.arguments[0];
}

Value OrderNamed(CoreCall& c, bool is_big_endian) {
  return c.GetStatic(c.Find("java/nio/ByteOrder"), is_big_endian ? "BIG_ENDIAN" : "LITTLE_ENDIAN",
                     kOrderType);
}

Value SetOrder(CoreCall& c) {
  Object* big_endian = OrderNamed(c, true).l;
  c.Set(c.self(), "bigEndian", "Z", Boolean(c.arguments[1].l == big_endian));
  return c.arguments[0];
}

Value MakeOrder(CoreCall& c) {
  const Rooted name(c.thread, c.String(c.member->name).l);
  Object* order = c.New(*c.holder);
  c.Set(order, "name", kStringType, {.l = name.get()});
  return {.l = order};
}

constexpr CoreMember kBufferMembers[] = {
    {"address:J"},
    {"capacity:I"},
    {"limit:I"},
    {"position:I"},
    {"capacity()I", ReadOwnField},
    {"limit()I", ReadOwnField},
    {"position()I", ReadOwnField},
    {"remaining()I", [](CoreCall& c) { return Value{.i = Remaining(c)}; }},
    {"hasRemaining()Z", [](CoreCall& c) { return Boolean(Remaining(c) > 0); }},
    {"isDirect()Z", [](CoreCall& c) { return Boolean(IsDirect(c)); }},
    {"isReadOnly()Z", [](CoreCall&) { return Boolean(false); }},
    {"hasArray()Z"},
    {"arrayOffset()I"},
    {"array()LObject;"},
    {"position(I)@", SetPosition},
    {"limit(I)@", SetLimit},
    {"clear()@", ClearBuffer},
    {"flip()@", FlipBuffer},
    {"rewind()@", RewindBuffer},
};

// Only ByteBuffer has those from `bigEndian` on.
constexpr CoreMember kByteBufferMembers[] = {
    {"hb:[#"},
    {"offset:I"},
    {"equals(LObject;)Z"},
    {"hashCode()I"},
    {"toString()LString;"},
    {"static allocate(I)@", AllocateBuffer},
    {"static wrap([#)@", [](CoreCall& c) { return WrapArray(c, c.arguments[0].l); }},
    {"hasArray()Z", [](CoreCall& c) { return Boolean(OwnArray(c) != nullptr); }},
    {"array()[#", BackingArray},
    {"array()LObject;", BackingArray},
    {"arrayOffset()I", BackingArray},
    {"position(I)@", SetPosition},
    {"limit(I)@", SetLimit},
    {"clear()@", ClearBuffer},
    {"flip()@", FlipBuffer},
    {"rewind()@", RewindBuffer},
    {"get()#", TransferOne},
    {"get(I)#", TransferOne},
    {"put(#)@", TransferOne},
    {"put(I#)@", TransferOne},
    {"get([#)@", TransferMany},
    {"get([#II)@", TransferMany},
    {"put([#)@", TransferMany},
    {"put([#II)@", TransferMany},
    {"bigEndian:Z"},
    {"static allocateDirect(I)@", AllocateDirect},
    {"order()Ljava/nio/ByteOrder;",
     [](CoreCall& c) { return OrderNamed(c, c.Get(c.self(), "bigEndian", "Z").z != 0); }},
    {"order(Ljava/nio/ByteOrder;)@", SetOrder},
    {"slice()@", ViewBuffer},
    {"asCharBuffer()Ljava/nio/CharBuffer;", ViewBuffer},
    {"asShortBuffer()Ljava/nio/ShortBuffer;", ViewBuffer},
    {"asIntBuffer()Ljava/nio/IntBuffer;", ViewBuffer},
    {"asLongBuffer()Ljava/nio/LongBuffer;", ViewBuffer},
    {"asFloatBuffer()Ljava/nio/FloatBuffer;", ViewBuffer},
    {"asDoubleBuffer()Ljava/nio/DoubleBuffer;", ViewBuffer},
};
constexpr std::span<const CoreMember> kTypedBufferMembers = {
    std::begin(kByteBufferMembers),
    std::ranges::find(kByteBufferMembers, "bigEndian:Z", &CoreMember::declaration)};

constexpr CoreMember kDirectBufferMembers[] = {
    {"att:LObject;"},
    {"address()J", [](CoreCall& c) { return c.Get(c.self(), "address", "J"); }},
};

constexpr CoreMember kOrderMembers[] = {
    {"name:LString;"},
    {"static BIG_ENDIAN:@", MakeOrder},
    {"static LITTLE_ENDIAN:@", MakeOrder},
    {"static nativeOrder()@", [](CoreCall& c) { return OrderNamed(c, false); }},
    {"toString()LString;", [](CoreCall& c) { return c.Get(c.self(), "name", kStringType); }},
};

#define GANGWAY_DIRECT_BUFFER(name, parent) \
  { "java/nio/" name, "java/nio/" parent " sun/nio/ch/DirectBuffer", kDirectBufferMembers }
#define GANGWAY_TYPED_BUFFERS(name, type)                                                       \
  {"java/nio/" name, "java/nio/Buffer", kTypedBufferMembers, CoreClass::kAbstract, type},       \
      {"java/nio/Heap" name, "java/nio/" name}, GANGWAY_DIRECT_BUFFER("Direct" name "S", name), \
      GANGWAY_DIRECT_BUFFER("Direct" name "U", name)

constexpr CoreClass kBufferClasses[] = {
    {"java/nio/Buffer", "", kBufferMembers, CoreClass::kAbstract, Type::kVoid, true},
    {"java/nio/ByteBuffer", "java/nio/Buffer", kByteBufferMembers, CoreClass::kAbstract,
     Type::kByte, true},
    {.name = "java/nio/MappedByteBuffer",
     .parents = "java/nio/ByteBuffer",
     .form = CoreClass::kAbstract,
     .is_needed = true},
    {.name = "java/nio/DirectByteBuffer",
     .parents = "java/nio/MappedByteBuffer sun/nio/ch/DirectBuffer",
     .members = kDirectBufferMembers,
     .is_needed = true},
    {.name = "sun/nio/ch/DirectBuffer", .form = CoreClass::kInterface, .is_needed = true},
    {"java/nio/HeapByteBuffer", "java/nio/ByteBuffer"},
    {"java/nio/ByteOrder", "", kOrderMembers},
    GANGWAY_TYPED_BUFFERS("CharBuffer", Type::kChar),
    GANGWAY_TYPED_BUFFERS("ShortBuffer", Type::kShort),
    GANGWAY_TYPED_BUFFERS("IntBuffer", Type::kInt),
    GANGWAY_TYPED_BUFFERS("LongBuffer", Type::kLong),
    GANGWAY_TYPED_BUFFERS("FloatBuffer", Type::kFloat),
    GANGWAY_TYPED_BUFFERS("DoubleBuffer", Type::kDouble),
};

}  // namespace

std::span<const CoreClass> BufferClasses() { return kBufferClasses; }

}  // namespace gangway::host
