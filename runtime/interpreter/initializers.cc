// Runs a class's initialiser when a static field that it writes is first read, and not before.
//
// A field that the initialiser may write starts *awaited*. In Java any other write would have come
// after the initialiser's. So a field that is *set early* keeps that value, and if the initialiser
// runs later it works on a copy of its own.
//
// It may write fields of other classes too. Java would have run it once its class was *in use*, so
// from then on it is among the *writers* of those.
#include <algorithm>
#include <vector>

#include "classes/java_text.h"
#include "host_runtime.h"
#include "interpreter.h"
#include "resolution.h"
#include "write_search.h"

namespace gangway::host {
namespace {

using Start = Field::Start;

// The work on one class's initialiser, for a thread that holds its lock.
class Initialization {
 public:
  Initialization(HostThread& thread, HostClass& type)
      : thread_(thread),
        classes_(thread.host().classes),
        type_(type),
        state_(type.initializer),
        method_(classes_.FindMethod(type, "<clinit>", "()V")) {}

  // The field is no longer awaited, or else an exception is pending.
  void Settle(Field& field, Access access) {
    if (field.start != Start::kAwaited) return;
    if (access == Access::kWrite)
      return void(field.start = state_.has_started ? Start::kReady : Start::kSetEarly);
    if (!state_.is_examined) Examine();
    if (field.start != Start::kAwaited) return;
    const std::string name = NameOf(field);
    if (thread_.host().options.bytecode == Bytecode::kLogAndReturnZero &&
        !(method_ && method_->body)) {
      field.start = Start::kSetEarly;
      return thread_.host().Warn(name + " is set by bytecode, so it reads as " +
                                 (field.type == Type::kReference ? "null" : "zero"));
    }
    if (!method_)
      return RaiseRefusal(thread_, "AbstractMethodError",
                          name + " needs an initialiser, which has no body");
    const bool is_first = !state_.has_started;
    if (is_first) Run();
    if (field.start == Start::kAwaited) RaiseFailure(name, is_first);
  }

  void JoinWriters() {
    if (state_.is_in_use || state_.has_started) return;
    const InitializerWrites writes = FindWrites(classes_, *method_);
    if (writes.is_past_limit && !method_->body) {
      return RefuseMethod(thread_, *method_, "AbstractMethodError",
                          "it reaches too much code for its writes to be found");
    }
    for (const auto& [field, last_step] : writes.foreign) {
      FieldWriter& writer =
          state_.writes.emplace_front(FieldWriter{&type_, last_step, field->writers});
      while (!field->writers.compare_exchange_weak(writer.earlier, &writer)) continue;
    }
    state_.is_in_use = true;
  }

  void RunAsWriterOf(const Field& field, size_t last_step, Access access) {
    const bool is_first = !state_.has_started;
    if (is_first) Run();
    if (!state_.failure || access == Access::kWrite) return;
    // After an exception, unlike a refusal, a handler may have passed over the write.
    const bool is_finished = IsRefusal(thread_, state_.failure) && state_.failed_step > last_step;
    if (!is_finished) RaiseFailure(NameOf(field), is_first);
  }

 private:
  static std::string NameOf(const Field& field) {
    return "static " + field.owner->name + "." + field.selector->name;
  }

  // Only the initialiser can write a final field, so for those there is nothing to search for.
  void Examine() {
    std::vector<Field*> fields = classes_.FieldsOf(type_);
    std::erase_if(fields,
                  [](const Field* f) { return f->start == Start::kReady || f->is_written_once; });
    if (method_ && !fields.empty()) {
      const InitializerWrites writes = FindWrites(classes_, *method_);
      for (Field* field : fields) {
        field->is_written_once = writes.WritesOnce(*field);
        if (!writes.MayWrite(*field)) field->start = Start::kReady;
      }
    }
    state_.is_examined = true;
  }

  void Run() {
    const std::vector<Field*> fields = classes_.FieldsOf(type_);
    state_.has_started = true;
    state_.runner = &thread_;
    ++thread_.running_initializers;
    const ScopeExit end([&] {
      state_.runner = nullptr;
      --thread_.running_initializers;
    });
    thread_.InvokeFromNative(*method_, {});
    state_.failure = thread_.exception();
    thread_.SetException(nullptr);
    const bool was_refused = state_.failure && IsRefusal(thread_, state_.failure);
    for (Field* field : fields) {
      if (!state_.failure || field->start == Start::kSetEarly ||
          (was_refused && IsFinished(*field)))
        field->start = Start::kReady;
    }
  }

  // Whether the rest of the initialiser could not have changed it.
  bool IsFinished(const Field& field) const {
    return field.is_written_once && field.was_written &&
           (field.type != Type::kReference || IsImmutable(field.static_value.l, /*depth=*/2));
  }

  bool IsImmutable(Object* object, int depth) const {
    const Class* type = object ? &thread_.heap().ClassOf(object) : nullptr;
    if (type && type->element_size != 0) return type == thread_.host().core.string;
    for (; type && type->name != "java/lang/Enum"; type = type->super_class) {
      for (const Field* field : classes_.FieldsOf(*type)) {
        if (field->is_static) continue;
        if (!field->is_written_once) return false;
        if (field->type != Type::kReference) continue;
        if (depth == 0 ||
            !IsImmutable(thread_.heap().LoadReference(object, field->offset), depth - 1))
          return false;
      }
    }
    return true;
  }

  // JVMS 5.5. There is no failure if the thread that ran it has ended.
  void RaiseFailure(const std::string& field_name, bool is_first) {
    const HostRuntime& host = thread_.host();
    const Class* type = state_.failure ? &thread_.heap().ClassOf(state_.failure) : nullptr;
    if (type && IsRefusal(thread_, state_.failure)) {
      Object* cause = thread_.heap().LoadReference(state_.failure, host.core.message_offset);
      thread_.Raise(type->name, field_name + " needs an initialiser: " + host.Text(cause));
      return MarkAsRefusal(thread_, thread_.exception());
    }
    const Class* error = classes_.FindLoaded("java/lang/Error");
    if (is_first && type && error && type->IsSubtypeOf(*error))
      return thread_.SetException(state_.failure);
    thread_.Raise(
        is_first ? "java/lang/ExceptionInInitializerError" : "java/lang/NoClassDefFoundError",
        "Could not initialize class " + WithDots(type_.name));
    if (thread_.exception() != host.out_of_memory) {
      thread_.heap().StoreReference(thread_.exception(), host.core.cause_offset, state_.failure);
    }
  }

  HostThread& thread_;
  ClassTable& classes_;
  HostClass& type_;
  Initializer& state_;
  HostMethod* const method_;
};

// A monitor, since a wait for one lets pauses by, and it outlives neither its thread nor a fork.
// The class's own would make readers wait for its synchronized methods.
Object* LockOf(HostThread& thread, Initializer& state) {
  const std::atomic_ref lock(state.lock);
  if (Object* known = lock.load()) return known;
  Object* made = thread.NewString16({});
  Object* rival = nullptr;
  return !made || lock.compare_exchange_strong(rival, made) ? made : rival;
}

// False if it leaves an exception.
bool UnderLock(HostThread& thread, HostClass& type, auto work) {
  const Frame frame(thread, nullptr);                // The caller may be a native.
  const Rooted earlier(thread, thread.exception());  // It may not have cleared one.
  thread.SetException(nullptr);
  if (const HeldMonitor lock(thread, LockOf(thread, type.initializer)); lock) {
    work(Initialization(thread, type));
  }
  if (thread.exception()) return false;
  thread.SetException(earlier.get());
  return true;
}

// In Java they would have run by now, in the order in which their classes came into use. They run
// before a write too, so that they cannot undo it later, but there their failure does not matter.
bool SettleWriters(HostThread& thread, Field& field, Access access) {
  const FieldWriter* latest = field.writers;
  std::vector<const FieldWriter*> writers;
  for (const FieldWriter* writer = latest; writer; writer = writer->earlier) {
    writers.push_back(writer);
  }
  std::ranges::reverse(writers);
  for (const FieldWriter* writer : writers) {
    // Its runner may in turn be waiting for the initialiser that this thread runs.
    if (writer->type->initializer.runner && thread.running_initializers > 0) return true;
    auto run = [&](Initialization work) { work.RunAsWriterOf(field, writer->last_step, access); };
    if (!UnderLock(thread, *writer->type, run)) return false;
  }
  field.writers.compare_exchange_strong(latest, nullptr);
  return true;
}

}  // namespace

bool BringIntoUse(HostThread& thread, HostClass& type) {
  if (type.super_class && !NoteUse(thread, *type.super_class)) return false;
  const bool may_write = thread.host().options.bytecode == Bytecode::kRaise &&
                         !IsOfJdk(type.name) &&
                         thread.host().classes.FindMethod(type, "<clinit>", "()V");
  auto join = [](Initialization initialization) { initialization.JoinWriters(); };
  if (may_write && !UnderLock(thread, type, join)) return false;
  return type.initializer.is_in_use = true;
}

void NoteFailedStep(const HostThread& thread, const HostMethod& initializer, size_t step) {
  Initializer& state = HostClass::From(initializer.holder).initializer;
  if (state.runner == &thread) state.failed_step = step;
}

Value* AwaitedStaticSlot(HostThread& thread, Field& field, Access access) {
  HostClass& type = HostClass::From(*field.owner);
  if (type.initializer.runner == &thread) {
    field.was_written |= access == Access::kWrite;
    return field.start == Start::kSetEarly ? &field.overridden_value : &field.static_value;
  }
  if (!SettleWriters(thread, field, access)) return nullptr;
  auto settle = [&](Initialization initialization) { initialization.Settle(field, access); };
  if (field.start == Start::kAwaited && !UnderLock(thread, type, settle)) return nullptr;
  return &field.static_value;
}

}  // namespace gangway::host
