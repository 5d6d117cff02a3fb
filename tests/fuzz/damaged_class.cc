#include "damaged_class.h"

#include <cstdlib>
#include <memory>
#include <utility>

#include "class_file.h"
#include "class_path/class_description.h"
#include "classes/class_table.h"

namespace gangway::host {
namespace {

// It is asked to collect at every safepoint. It does so at some, and in the end raises an error
// that no bytecode can catch.
class ImpatientHeap final : public Heap {
 public:
  Status Collect(Thread& thread) override {
    if (++safepoints > 400 && stop) thread.SetException(*stop);
    return safepoints < 20 || safepoints == 100 ? inner->Collect(thread) : Status();
  }
  Object* Allocate(Thread& thread, const Class& type, int32_t length) override {
    return inner->Allocate(thread, type, length);
  }
  const Class& ClassOf(const Object* object) const override { return inner->ClassOf(object); }
  int32_t Length(const Object* object) const override { return inner->Length(object); }
  std::byte* Data(Object* object) const override { return inner->Data(object); }
  void Pin(Object* object) override { inner->Pin(object); }
  void Unpin(Object* object) override { inner->Unpin(object); }

  const std::unique_ptr<DefaultHeap> inner =
      DefaultHeap::Create({.limit = 1 << 20, .poison = true});
  int safepoints = 0;
  Object** stop = nullptr;
};

// Null if it cannot be made.
Object* NewArgument(Thread& thread, std::string_view descriptor) {
  if (descriptor.starts_with('L')) descriptor = descriptor.substr(1, descriptor.size() - 2);
  const Result<const Class*> type = thread.runtime().FindClass(descriptor);
  Object* made = !type                         ? nullptr
                 : descriptor.starts_with('[') ? thread.NewArray(**type, 2)
                                               : thread.NewObject(**type);
  thread.SetException(nullptr);
  return made;
}

std::string CallWithAnyArguments(Thread& thread, ImpatientHeap& heap, const MethodRecord& method) {
  const std::string receiver = "L" + method.owner().name + ";";
  std::vector<std::string_view> types = TypesIn(method.method().descriptor);
  types.pop_back();
  if (method.shape().has_receiver()) types.insert(types.begin(), receiver);
  std::vector<Object*> objects(types.size());
  const Frame frame(thread, nullptr, objects);
  heap.safepoints = 20;
  for (size_t i = 0; i < types.size(); ++i) {
    if (types[i].size() > 1) objects[i] = NewArgument(thread, types[i]);
  }
  std::vector<Value> arguments(types.size(), {.j = 3});
  for (size_t i = 0; i < types.size(); ++i) {
    if (types[i].size() > 1) arguments[i] = {.l = objects[i]};
  }
  heap.safepoints = 0;
  const Value result = thread.Call(method, std::span(arguments));
  const Rooted kept(thread, method.shape().result().is_reference() ? result.l : nullptr);
  if (!heap.inner->Collect(thread)) std::abort();  // It finds any reference that is no object.
  const std::string thrown = thread.exception() ? heap.ClassOf(thread.exception()).name : "";
  thread.SetException(nullptr);
  return thrown;
}

}  // namespace

Result<std::optional<ClassDescription>> ClassFiles::Describe(std::string_view name) const {
  const auto found = files.find(name);
  if (found == files.end()) return std::optional<ClassDescription>();
  const Result<ClassInfo> info = ParseClassWithCode(found->second);
  if (!info) return info.error();
  return std::optional(DescribeInfo(*info));
}

std::vector<std::string> RunMethodsOf(std::string bytes, ClassFiles others,
                                      std::optional<size_t> only) {
  const Result<ClassInfo> info = ParseClassFile(bytes);
  if (!info) return {};
  others.files[info->name] = std::move(bytes);
  const auto heap = std::make_shared<ImpatientHeap>();
  const auto runtime =
      Runtime::Create({.transition = Transition::kFence,
                       .heap = heap,
                       .collect_at_every_safepoint = true,
                       .class_source = std::make_shared<ClassFiles>(std::move(others))});
  if (!runtime) return {};
  Thread& thread = **(*runtime)->Attach();
  // With this System, no library can be loaded. Its method has no body, so it is refused.
  if (!(*runtime)->AddClass({.name = "java/lang/System", .methods = {{"stop", "()V", true}}}))
    return {};
  thread.Call(*(*runtime)->FindMethod(**(*runtime)->FindClass("java/lang/System"), "stop", "()V"));
  Rooted stop(thread, thread.exception());
  thread.SetException(nullptr);
  heap->stop = &stop.slot();
  const Result<const Class*> type = (*runtime)->FindClass(info->name);
  std::vector<std::string> outcomes;
  for (size_t i = 0; type && i < info->methods.size(); ++i) {
    const MethodRecord* method =
        (*runtime)->FindMethod(**type, info->methods[i].name, info->methods[i].descriptor);
    if (method && only.value_or(i) == i)
      outcomes.push_back(CallWithAnyArguments(thread, *heap, *method));
  }
  heap->stop = nullptr;
  return outcomes;
}

}  // namespace gangway::host
