#include "host_runtime.h"

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <filesystem>

#include "classes/java_text.h"
#include "this_thread.h"
#include "threads/host_thread.h"

namespace gangway::host {
namespace {

void PrintMessage(std::string_view message) {
  const os::NoCancellation no_cancellation;
  std::fprintf(stderr, "gangway: %.*s\n", static_cast<int>(message.size()), message.data());
}

std::atomic_ref<Object*> ReferenceAt(std::byte* address) {
  return std::atomic_ref(*reinterpret_cast<Object**>(address));
}

Result<HostRuntime*> NewRuntime(Options options) {
  try {
    return new HostRuntime(std::move(options));
  } catch (const BadResultAccess& faulty_core_class) {
    return Error{faulty_core_class.what(), faulty_core_class.code()};
  }
}

}  // namespace

void Fatal(std::string_view message) {
  PrintMessage(message);
  std::abort();
}

// Acquire and release, so that a thread that races for a reference still finds a whole object.
Object* Heap::LoadReference(Object* holder, size_t offset) {
  return ReferenceAt(Data(holder) + offset).load(std::memory_order_acquire);
}

void Heap::StoreReference(Object* holder, size_t offset, Object* value) {
  ReferenceAt(Data(holder) + offset).store(value, std::memory_order_release);
}

HostRuntime::HostRuntime(Options runtime_options)
    : options(std::move(runtime_options)),
      classes(*options.heap, options.class_source.get()),
      core(DefineCoreClasses(classes)),
      globals(HandleTag::kGlobal, options.checked),
      weaks(HandleTag::kWeak, options.checked),
      linker(*this),
      threads(*this),
      callbacks(*this),
      java_vm(HostVm::Create(*this)) {}

void HostRuntime::VisitSharedRoots(const RootVisitor& visit) {
  classes.VisitRoots(visit);
  linker.VisitRoots(visit);
  globals.Visit(visit);
  side_tables.VisitRoots(visit);
  if (Object* error = out_of_memory) {
    visit(error);
    out_of_memory = error;
  }
}

void HostRuntime::VisitSharedWeakRoots(const RootVisitor& visit) {
  weaks.Visit(visit);
  ledger.VisitWeakRoots(visit);
  side_tables.VisitWeakRoots(visit);
}

void HostRuntime::Warn(const std::string& message) const {
  const os::NoCancellation no_cancellation;
  options.on_warning(message);
}

const Class* HostRuntime::ClassOfMirror(Object* object) const {
  if (&heap().ClassOf(object) != core.mirror) return nullptr;
  return *reinterpret_cast<const Class**>(heap().Data(object));
}

std::u16string_view HostRuntime::Chars(Object* string) const {
  return {reinterpret_cast<const char16_t*>(heap().Data(string)),
          static_cast<size_t>(heap().Length(string))};
}

Result<std::unique_ptr<Runtime>> Runtime::Create(Options options) {
  const os::NoCancellation no_cancellation;
  return ErrorIfNoMemory([&]() -> Result<std::unique_ptr<Runtime>> {
    StartTraceFromEnvironment();
    if (const Status ready = PrepareTransition(options.transition); !ready) return ready.error();
    if (const Status watching = WatchForForks(); !watching) return watching.error();
    if (!options.heap) {
      options.heap = DefaultHeap::Create({.poison = options.collect_at_every_safepoint});
    }
    if (!options.on_misuse) options.on_misuse = Fatal;
    if (!options.on_warning) options.on_warning = PrintMessage;
    std::error_code gone;
    if (const auto folder = std::filesystem::current_path(gone); !gone) {
      options.properties.try_emplace("user.dir", folder.string());
    }
    const Result<HostRuntime*> made = NewRuntime(std::move(options));
    if (!made) return made.error();
    HostRuntime& host = **made;
    AddToForks(host);
    std::unique_ptr<Runtime> runtime(&host);
    if (const auto& source = host.options.class_source) {
      Result<ClassSource::NativeLinker> linker = source->LinkerFor(host);
      if (!linker) return linker.error();
      host.link_native = *std::move(linker);
    }
    return runtime;
  });
}

Result<Thread*> Runtime::Attach(std::string_view name, bool is_daemon) {
  return ErrorIfNoMemory([&]() -> Result<Thread*> {
    const Result<HostThread*> thread =
        HostRuntime::From(*this).AttachThread(name, is_daemon, false);
    if (!thread) return thread.error();
    return *thread;
  });
}

Status Runtime::Detach() {
  return ErrorIfNoMemory([&] { return HostRuntime::From(*this).DetachThread(); });
}

JavaVM* Runtime::vm() { return &HostRuntime::From(*this).java_vm; }
Heap& Runtime::heap() const { return *HostRuntime::From(*this).options.heap; }
Transition Runtime::transition() const { return HostRuntime::From(*this).options.transition; }

Status Runtime::AddClass(ClassDescription description) {
  HostRuntime& host = HostRuntime::From(*this);
  const ScopeExit follow([&] { host.linker.FollowOverrides(); });
  return ErrorIfNoMemory([&] { return host.classes.Add(std::move(description)); });
}

Result<const Class*> Runtime::FindClass(std::string_view name) {
  return ErrorIfNoMemory([&] { return HostRuntime::From(*this).classes.Find(name); });
}

const MethodRecord* Runtime::FindMethod(const Class& type, std::string_view name,
                                        std::string_view descriptor) {
  return HostRuntime::From(*this).classes.FindMethod(type, name, descriptor);
}

Result<const MethodRecord*> Runtime::DefineMethod(const Method& method, ManagedFunction body) {
  HostRuntime& host = HostRuntime::From(*this);
  const ScopeExit follow([&] { host.linker.FollowOverrides(); });
  return ErrorIfNoMemory([&] { return host.classes.Define(method, std::move(body)); });
}

Result<std::vector<MethodRecord*>> Runtime::Link(Thread& thread, const gangway_table& table) {
  return ErrorIfNoMemory(
      [&] { return HostRuntime::From(*this).linker.Link(HostThread::From(thread), table); });
}

Result<const MethodRecord*> Runtime::FindCFunction(std::string_view name,
                                                   std::string_view signature) {
  return ErrorIfNoMemory(
      [&] { return HostRuntime::From(*this).linker.FindCFunction(name, signature); });
}

Result<MethodRecord*> Runtime::DeclareNative(Thread& thread, const Method& method,
                                             gangway_code binder, gangway_code array_stub,
                                             std::shared_ptr<const void> owner) {
  return ErrorIfNoMemory([&] {
    return HostRuntime::From(*this).linker.Declare(HostThread::From(thread), method, binder,
                                                   array_stub, std::move(owner));
  });
}

Status Runtime::LoadLibrary(Thread& thread, const std::string& path) {
  return ErrorIfNoMemory(
      [&] { return HostRuntime::From(*this).libraries.Load(HostThread::From(thread), path); });
}

void Runtime::Bind(const MethodRecord& method, gangway_code native) {
  HostRuntime::From(*this).linker.Bind(*HostMethod::From(method).member, native);
}

void Runtime::SetHooks(Hooks hooks) {
  HostRuntime::From(*this).linker.FollowTrace();
  HostRuntime::From(*this).linker.SetHooks(std::move(hooks));
}

Result<Pause> Runtime::SuspendAll(Thread& thread, std::string_view reason) {
  return ErrorIfNoMemory([&] {
    return HostRuntime::From(*this).threads.Suspend(HostThread::From(thread), nullptr, reason);
  });
}

Result<Pause> Runtime::Suspend(Thread& thread, const Thread* target) {
  return ErrorIfNoMemory([&]() -> Result<Pause> {
    if (!target) return Error{"the thread to suspend is null"};
    return HostRuntime::From(*this).threads.Suspend(HostThread::From(thread), target, "one thread");
  });
}

// Another thread may be in any code, so an exception there is carried to the caller.
Status Runtime::RunCheckpoint(Thread& thread, const std::function<void(Thread&)>& checkpoint) {
  std::atomic_flag has_failed;
  std::exception_ptr failure;
  auto guarded = [&](Thread& subject) {
    try {
      checkpoint(subject);
    } catch (...) {
      if (!std::current_exception()) throw;  // The end of the thread goes on unwinding.
      if (!has_failed.test_and_set()) failure = std::current_exception();
    }
  };
  return ErrorIfNoMemory([&] {
    Status ran =
        HostRuntime::From(*this).threads.RunCheckpoint(HostThread::From(thread), std::ref(guarded));
    if (failure) std::rethrow_exception(failure);
    return ran;
  });
}

std::string Runtime::Text(Object* string) const {
  const HostRuntime& host = HostRuntime::From(*this);
  if (!string) return "null";
  const Class& type = heap().ClassOf(string);
  return &type == host.core.string ? ToUtf8(host.Chars(string)) : WithDots(type.name);
}

std::string Runtime::Describe(Object* throwable) const {
  const CoreClasses& core = HostRuntime::From(*this).core;
  if (!throwable || !heap().ClassOf(throwable).IsSubtypeOf(*core.throwable)) return Text(throwable);
  Object* message = heap().LoadReference(throwable, core.message_offset);
  return Text(throwable) + (message ? ": " + Text(message) : "");
}

Result<GlobalRoot> GlobalRoot::Create(Runtime& runtime, Object* object, Strength strength) {
  HostRuntime& host = HostRuntime::From(runtime);
  GlobalTable& table = strength == kStrong ? host.globals : host.weaks;
  return ErrorIfNoMemory([&]() -> Result<GlobalRoot> {
    if (jobject handle = table.Add(object)) return GlobalRoot(&table, handle, table.Slot(handle));
    return Error{"the limit is " + std::to_string(kMaxReferences) + " global roots",
                 ErrorCode::kOutOfMemory};
  });
}

GlobalRoot::GlobalRoot(GlobalRoot&& other) noexcept
    : table_(std::exchange(other.table_, nullptr)), handle_(other.handle_), slot_(other.slot_) {}

GlobalRoot& GlobalRoot::operator=(GlobalRoot&& other) noexcept {
  std::swap(table_, other.table_);
  std::swap(handle_, other.handle_);
  std::swap(slot_, other.slot_);
  return *this;
}

GlobalRoot::~GlobalRoot() {
  if (table_) table_->Remove(handle_);
}

}  // namespace gangway::host
