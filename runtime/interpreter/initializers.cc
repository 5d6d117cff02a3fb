// Runs a class's initialiser when a static field that it writes is first read, and not before.
//
// A field that the initialiser may write starts *awaited*. In Java any other write would have come
// after the initialiser's. So a field that is *set early* keeps that value, and if the initialiser
// runs later it works on a copy of its own.
#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "classes/java_text.h"
#include "host_runtime.h"
#include "interpreter.h"
#include "resolution.h"

namespace gangway::host {
namespace {

using Start = Field::Start;

// Finds the static fields that an initialiser writes, itself or through what it may call.
class WriteSearch {
 public:
  WriteSearch(ClassTable& classes, HostMethod& initializer)
      : classes_(classes), owner_(initializer.holder) {
    Reach(initializer);
    for (size_t i = 0; i < methods_.size() && is_whole_; ++i) Scan(*methods_[i], i == 0);
  }

  bool MayWrite(const Field& field) const { return !is_whole_ || writes_.contains(&field); }
  bool WritesOnce(const Field& field) const {
    const auto found = writes_.find(&field);
    return is_whole_ && found != writes_.end() && found->second == 1;
  }

 private:
  // Past either, any field may be written.
  static constexpr size_t kMaxMethods = 4096;
  static constexpr size_t kMaxBytes = 64 << 20;

  // The JDK's code reaches that of others only through their objects.
  bool IsFollowed(std::string_view class_name) const {
    return !IsOfJdk(class_name) || class_name.starts_with(owner_.name);
  }

  void Reach(HostMethod& method) {
    if (seen_.insert(&method).second) methods_.push_back(&method);
    if (methods_.size() > kMaxMethods) is_whole_ = false;
  }

  void Scan(HostMethod& method, bool is_initializer) {
    if (!method.code && !is_initializer) return;
    const Result<const Program*> program =
        method.code && method.code->file ? ProgramOf(method) : Error{};
    if (program) bytes_ += (*program)->bytes;
    if (!program || bytes_ > kMaxBytes) return void(is_whole_ = false);
    const std::vector<Instruction>& instructions = (*program)->instructions;
    const size_t first_repeated = is_initializer ? FirstInALoop(**program) : 0;
    for (size_t n = 0; n < instructions.size(); ++n) {
      const Instruction& i = instructions[n];
      if (i.op == Op::kUnsupported) ReachLambdasOf(method);
      if (i.symbol && !i.symbol->owner.empty() && IsFollowed(i.symbol->owner))
        Follow(i, method.holder, n < first_repeated ? 1 : 2);
    }
  }

  static size_t FirstInALoop(const Program& program) {
    size_t first = program.instructions.size();
    for (size_t n = 0; n < program.instructions.size(); ++n) {
      for (const Jump& jump : program.instructions[n].jumps) {
        if (jump.target <= n) first = std::min<size_t>(first, jump.target);
      }
    }
    return first;
  }

  void Follow(const Instruction& i, const Class& user, int times) {
    if (i.op == Op::kPutStatic) {
      if (const Result<Field*> field = ResolveField(classes_, i, user)) writes_[*field] += times;
    } else if (i.op == Op::kNew) {
      if (const Result<const Class*> type = ResolveClass(classes_, i, user))
        ReachOverridesOf(**type);
    } else if (i.op >= Op::kCallVirtual) {
      if (const Result<HostMethod*> callee = ResolveMethod(classes_, i, user)) Reach(**callee);
    }
  }

  // An object's methods may be called through any of its types. A class often makes an instance of
  // itself, though, and of those methods only the ones that override another count.
  void ReachOverridesOf(const Class& made) {
    if (!made_.insert(&made).second) return;
    for (const Class* type = &made; type && IsFollowed(type->name); type = type->super_class) {
      for (HostMethod* method : classes_.MethodsOf(*type)) {
        if (method->is_virtual() && (type != &owner_ || Overrides(*method))) Reach(*method);
      }
    }
  }

  bool Overrides(const HostMethod& method) const {
    auto has_it = [&](const Class* parent) {
      return parent &&
             classes_.FindMethod(*parent, method.declaration.name, method.declaration.descriptor);
    };
    return has_it(owner_.super_class) || std::ranges::any_of(owner_.interfaces, has_it);
  }

  // javac names a lambda's body after the method that holds it.
  void ReachLambdasOf(const HostMethod& holder) {
    const std::string& name = holder.declaration.name;
    const std::string prefix = "lambda$" + (name == "<clinit>"            ? "static"
                                            : name == "<init>"            ? "new"
                                            : name.starts_with("lambda$") ? ""
                                                                          : name);
    for (HostMethod* method : classes_.MethodsOf(holder.holder)) {
      if (method->declaration.name.starts_with(prefix)) Reach(*method);
    }
  }

  ClassTable& classes_;
  const Class& owner_;
  std::vector<HostMethod*> methods_;
  std::set<const HostMethod*> seen_;
  std::set<const Class*> made_;
  std::map<const Field*, int> writes_;  // Two stands for any more than one.
  size_t bytes_ = 0;
  bool is_whole_ = true;
};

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
    const std::string name = "static " + type_.name + "." + field.selector->name;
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

 private:
  // Only the initialiser can write a final field, so for those there is nothing to search for.
  void Examine() {
    std::vector<Field*> fields = classes_.FieldsOf(type_);
    std::erase_if(fields,
                  [](const Field* f) { return f->start == Start::kReady || f->is_written_once; });
    if (method_ && !fields.empty()) {
      const WriteSearch search(classes_, *method_);
      for (Field* field : fields) {
        field->is_written_once = search.WritesOnce(*field);
        if (!search.MayWrite(*field)) field->start = Start::kReady;
      }
    }
    state_.is_examined = true;
  }

  void Run() {
    const std::vector<Field*> fields = classes_.FieldsOf(type_);
    state_.has_started = true;
    state_.runner = &thread_;
    const ScopeExit end([&] { state_.runner = nullptr; });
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
      thread_.Raise(type->name, field_name + " needs its class's initialiser: " + host.Text(cause));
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

}  // namespace

Value* AwaitedStaticSlot(HostThread& thread, Field& field, Access access) {
  HostClass& type = HostClass::From(*field.owner);
  const bool is_set_early = field.start == Start::kSetEarly;
  if (type.initializer.runner == &thread) {
    field.was_written |= access == Access::kWrite;
    return is_set_early ? &field.overridden_value : &field.static_value;
  }
  if (is_set_early) return &field.static_value;
  const Frame frame(thread, nullptr);                // The caller may be a native.
  const Rooted earlier(thread, thread.exception());  // It may not have cleared one.
  thread.SetException(nullptr);
  if (const HeldMonitor lock(thread, LockOf(thread, type.initializer)); lock) {
    Initialization(thread, type).Settle(field, access);
  }
  if (thread.exception()) return nullptr;
  thread.SetException(earlier.get());
  return &field.static_value;
}

}  // namespace gangway::host
