#include "linker.h"

#include <gangway/host_target.h>
#include <gangway/trace.h>

#include "host_layout.h"
#include "host_runtime.h"
#include "text.h"
#include "threads/host_thread.h"

namespace gangway::host {
namespace {

Status CheckHeader(const gangway_table& table, Transition transition) {
  if (table.magic != GANGWAY_TABLE_MAGIC) return Error{"this is not a Gangway method table"};
  if (table.version != GANGWAY_TABLE_VERSION) {
    return Error{"the method table has version " + std::to_string(table.version) +
                     ", and this runtime reads version " + std::to_string(GANGWAY_TABLE_VERSION) +
                     ": generate the stubs again",
                 ErrorCode::kUnsupported};
  }
  if (static_cast<Target>(table.target) != kHostTarget) {
    return Error{"the stubs are for " + std::string(Name(static_cast<Target>(table.target))) +
                     ": generate them with --target " + std::string(Name(kHostTarget)),
                 ErrorCode::kUnsupported};
  }
  if (table.profile_name >= table.strings_size || table.strings[table.strings_size - 1] != '\0' ||
      table.entry > static_cast<uint8_t>(Entry::kArray) ||
      table.transition > static_cast<uint8_t>(Transition::kCas)) {
    return Error{"the method table is damaged"};
  }
  if (!IsHostFingerprint(table.fingerprint)) {
    return Error{
        "the stubs are for profile " + Quoted(table.strings + table.profile_name) +
            ", whose layout or policies are not this runtime's: generate them with --profile "
            "host",
        ErrorCode::kBadProfile};
  }
  if (static_cast<Transition>(table.transition) == Transition::kMembarrier &&
      transition != Transition::kMembarrier) {
    return Error{
        "the stubs rely on membarrier, which this runtime does not call: generate them "
        "with --transition " +
            std::string(Name(transition)),
        ErrorCode::kBadProfile};
  }
  return {};
}

Result<Method> ReadMethod(const gangway_table& table, const gangway_method& row) {
  if (std::max({row.class_name, row.name, row.descriptor}) >= table.strings_size ||
      row.stub >= table.stub_count || row.kind > GANGWAY_KIND_CRITICAL) {
    return Error{"the method table is damaged"};
  }
  Method method = {table.strings + row.class_name,
                   table.strings + row.name,
                   table.strings + row.descriptor,
                   {.kind = static_cast<Kind>(row.kind),
                    .is_static = (row.flags & GANGWAY_STATIC) != 0,
                    .is_synchronized = (row.flags & GANGWAY_SYNCHRONIZED) != 0,
                    .captures_errno = (row.flags & GANGWAY_CAPTURES_ERRNO) != 0}};
  const Result<Shape> shape = Shape::Of(method);
  if (!shape) return shape.error();
  if (table.stubs[row.stub].root_count != static_cast<uint32_t>(shape->root_count())) {
    return Error{"the method table is damaged: the stub of " + Quoted(ToString(method)) +
                 " has other roots than the method"};
  }
  return method;
}

// Stands in for a native that is missing, or that an entry hook has refused.
template <typename T>
T ReturnZero() {
  return 0;
}

gangway_code ZeroFunction(Type result) {
  if (result == Type::kFloat) return reinterpret_cast<gangway_code>(ReturnZero<float>);
  if (result == Type::kDouble) return reinterpret_cast<gangway_code>(ReturnZero<double>);
  return reinterpret_cast<gangway_code>(ReturnZero<uint64_t>);
}

std::string SymbolsTried(const Method& method) {
  const std::string short_name = JniShortName(method);
  const std::string long_name = JniLongName(method);
  if (short_name.empty()) return "its name has no JNI symbol, so only RegisterNatives can bind it";
  return "tried " + short_name + (long_name.empty() ? "" : " and " + long_name);
}

void RaiseUnsatisfied(HostThread& thread, const Method& method) {
  const ScopedRunnable runnable(thread);
  // The caller of a critical native does not expect a safepoint.
  const ScopedNoSuspend no_suspend(thread);
  thread.Raise("java/lang/UnsatisfiedLinkError",
               "no native for " + ToString(method) + ": " + SymbolsTried(method) +
                   (thread.host().libraries.empty() ? ", but no library is loaded" : ""));
}

}  // namespace

Result<std::vector<MethodRecord*>> Linker::Link(HostThread& thread, const gangway_table& table) {
  const ScopedTrace trace("Link");
  if (const Status fits = CheckHeader(table, runtime_.options.transition); !fits) {
    return fits.error();
  }
  const std::span rows(table.methods, table.method_count);
  std::vector<Method> methods;
  for (const gangway_method& row : rows) {
    Result<Method> method = ReadMethod(table, row);
    if (!method) return method.error();
    methods.push_back(*std::move(method));
  }
  FollowTrace();
  std::vector<MethodRecord*> records;
  for (size_t i = 0; i < rows.size(); ++i) {
    const gangway_stub& stub = table.stubs[rows[i].stub];
    const Result<MethodRecord*> record =
        Add(thread, methods[i],
            {stub.code, static_cast<Entry>(table.entry), stub.binder,
             table.natives ? table.natives[i] : nullptr});
    if (!record) return record.error();
    records.push_back(*record);
  }
  return records;
}

Result<MethodRecord*> Linker::Declare(HostThread& thread, const Method& method, gangway_code binder,
                                      gangway_code array_stub, std::shared_ptr<const void> owner) {
  FollowTrace();
  return Add(thread, method, {array_stub, Entry::kArray, binder, nullptr, std::move(owner)});
}

Result<MethodRecord*> Linker::Add(HostThread& thread, const Method& method, const Code& code) {
  const Result<Shape> shape = Shape::Of(method);
  if (!shape) return shape.error();
  if (!code.binder) return Error{Quoted(ToString(method)) + " has no binder"};
  const Result<HostMethod*> found = runtime_.classes.Member(method);
  if (!found) return found.error();
  HostMethod& member = **found;
  if (member.body) return Error{Quoted(ToString(method)) + " has a body, so it is not native"};
  Object* mirror = thread.Mirror(member.holder);
  if (!mirror) {
    thread.SetException(nullptr);
    return Error{"the heap has no room for class " + Quoted(method.class_name),
                 ErrorCode::kOutOfMemory};
  }

  const std::lock_guard lock(mutex_);
  for (HostMethod* known : member.linked) {
    if (known->declaration == method && known->stub_code == code.stub &&
        known->binder_code == code.binder && known->link_time_native == code.native) {
      return known;
    }
  }
  member.linked.reserve(member.linked.size() + 1);
  HostMethod& record = records_.emplace_back(method, *shape, member.holder);
  if (!IfMemoryAllows([&] { addresses_.insert(&record); })) {
    records_.pop_back();
    return OutOfMemoryError();
  }
  record.declaring_class_ = mirror;
  record.resolve_ = Resolve;
  record.member = &member;
  record.linker = this;
  record.stub_code = code.stub;
  record.stub_entry = code.entry;
  record.code_owner = code.owner;
  record.binder_code = code.binder;
  record.link_time_native = code.native;
  record.target = member.registered ? member.registered : code.native;
  Publish(record);
  member.linked.push_back(&record);
  member.is_native = true;
  if (method.modifiers.is_synchronized) has_synchronized_natives_ = true;
  if (code.stub && code.entry != Entry::kRegisters && !member.callable) member.callable = &record;
  return &record;
}

bool Linker::Has(const MethodRecord* record) {
  const std::lock_guard lock(mutex_);
  return addresses_.contains(record);
}

void Linker::Publish(HostMethod& method) const {
  const gangway_code target = method.target;
  const bool hidden = hides_natives_ && method.declaration.modifiers.kind != Kind::kCritical;
  method.native_.store(target && !hidden ? target : method.binder_code, std::memory_order_release);
}

void Linker::Bind(HostMethod& member, gangway_code native) {
  const std::lock_guard lock(mutex_);
  member.registered = native;
  for (HostMethod* record : member.linked) {
    record->target = native ? native : record->link_time_native;
    Publish(*record);
  }
}

gangway_code Linker::LookUp(HostThread& thread, HostMethod& method) {
  const ScopedTrace trace(
      "BindNative", [&](TraceAnnotations& a) { a.Add("method", ToString(method.declaration)); });
  gangway_code native = nullptr;
  {
    // The dynamic linker may block, but only a published frame lets the thread be suspended.
    std::optional<ScopedNative> blocking;
    if (method.declaration.modifiers.kind != Kind::kCritical) blocking.emplace(thread);
    native = runtime_.libraries.Find(JniShortName(method.declaration));
    if (!native) native = runtime_.libraries.Find(JniLongName(method.declaration));
  }
  const std::lock_guard lock(mutex_);
  if (!method.target) method.target = native;  // Unless RegisterNatives came in between.
  Publish(method);
  return method.target;
}

// The entry comes first, since the exit is reported even if there is no native.
gangway_code Linker::Enter(HostThread& thread, HostMethod& method) {
  const bool is_critical = method.declaration.modifiers.kind == Kind::kCritical;
  if (!is_critical && !EnterMethod(thread, method)) return nullptr;
  gangway_code native = method.target;
  if (!native) native = LookUp(thread, method);
  if (!native) RaiseUnsatisfied(thread, method.declaration);
  return native;
}

gangway_code Linker::Resolve(MethodRecord* record) {
  HostMethod& method = HostMethod::From(*record);
  HostThread* thread = HostThread::Current();
  if (!thread) Fatal(ToString(method.declaration) + " was called by a thread that is not attached");
  const int saved_errno = errno;
  gangway_code native = nullptr;
  if (!IfMemoryAllows([&] { native = method.linker->Enter(*thread, method); })) {
    const ScopedRunnable runnable(*thread);
    thread->RaiseOutOfMemory();
  }
  errno = saved_errno;
  return native ? native : ZeroFunction(method.call_shape.signature().result());
}

void Linker::SetHooks(Hooks hooks) {
  std::shared_ptr<const Hooks> shared;
  if (hooks.entry || hooks.exit) shared = std::make_shared<Hooks>(std::move(hooks));
  {
    const std::lock_guard lock(mutex_);
    hooks_.swap(shared);
    ++hooks_version_;
  }
  Rehook();
}

void Linker::FollowTrace() {
  const bool wanted = IsTracingNativeCalls();
  if (traces_calls_ != wanted && traces_calls_.exchange(wanted) != wanted) Rehook();
}

void Linker::Rehook() {
  const std::lock_guard one_at_a_time(switching_);
  std::unique_lock lock(mutex_);
  const bool watching = hooks_ && hooks_->exit;
  const bool hides = traces_calls_ || (hooks_ && hooks_->entry);
  if (std::exchange(hides_natives_, hides) != hides) {
    for (HostMethod& record : records_) Publish(record);
  }
  lock.unlock();
  runtime_.threads.SetWatching(watching);
}

const Hooks* Linker::HooksFor(HostThread& thread) {
  if (thread.hooks_version != hooks_version_) {
    const std::shared_ptr<const Hooks> old = std::move(thread.hooks);  // Dies outside the lock.
    const std::lock_guard lock(mutex_);
    thread.hooks = hooks_;
    thread.hooks_version = hooks_version_;
  }
  return thread.hooks.get();
}

void Linker::VisitRoots(const RootVisitor& visit) {
  const std::lock_guard lock(mutex_);
  for (HostMethod& record : records_) visit(record.declaring_class_);
}

}  // namespace gangway::host
