// The birth and the end of threads.
#include <algorithm>
#include <cerrno>
#include <memory>

#include <gangway/trace.h>

#include "host_runtime.h"
#include "host_thread.h"
#include "jni/jni_tables.h"
#include "text.h"
#include "this_thread.h"

namespace gangway::host {
namespace {

// Enough for a native, the error and the unwinder.
constexpr size_t kStackReserve = 128 << 10;

// Only a collection frees orphaned lock ids, and a program may allocate too little to cause one.
constexpr uint32_t kOrphansPerCollection = 4096;

constinit thread_local HostThread* current_thread = nullptr;

void DetachAtThreadExit() {
  HostThread* const thread = current_thread;
  if (!thread) return;
  HostRuntime& runtime = thread->host();
  const os::NoCancellation no_cancellation;
  thread->DiscardFrames();
  CheckThreadExit(*thread);
  if (runtime.monitors.orphan_count() % kOrphansPerCollection == kOrphansPerCollection - 1 &&
      runtime.threads.BecomeRunnableUnlessHalted(*thread)) {
    IfMemoryAllows([&] { static_cast<void>(runtime.heap().Collect(*thread)); });
  }
  static_cast<void>(runtime.DetachThread());
}

// Libraries detach their own threads from functions like this one, so it lets those run first.
void BeginThreadExit() {
  if (!current_thread) return;
  current_thread->DiscardFrames();
  static_cast<void>(os::CallAtThreadExit(DetachAtThreadExit));
}

}  // namespace

Thread* Thread::Current() { return current_thread; }

// AttachThread has made the one call that can fail.
void HostThread::SetCurrent(HostThread* thread) {
  HostThread* const before = std::exchange(current_thread, thread);
  if (before == thread) return;
  if (before && before->callback_slot) *before->callback_slot = nullptr;
  static_cast<void>(os::CallAtThreadExit(thread ? BeginThreadExit : nullptr));
}

HostThread::HostThread(HostRuntime& runtime, std::string name, bool is_daemon, uint32_t lock_id)
    : thread_name(std::move(name)),
      daemon(is_daemon),
      locals(runtime.options.checked),
      runtime_(runtime),
      globals_(runtime.globals),
      weaks_(runtime.weaks),
      heap_(runtime.heap()),
      checked_(runtime.options.checked),
      guards_copies_(checked_ || HasAddressSanitizer()),
      uses_membarrier_(runtime.options.transition == Transition::kMembarrier),
      collect_bit_(runtime.options.collect_at_every_safepoint ? kCollectBit : 0) {
  const bool is_inspected = checked_ || runtime.options.on_jni_call;
  env_.functions = is_inspected ? &JniFunctions().inspected : &JniFunctions().attached;
  lock_id_ = lock_id;
  errno_address_ = &errno;
  SetSuspendFlag(false);
}

void HostThread::Init() {
  const ScopedTrace trace("Thread::Init");
  InitStack();
  signal_stack.Install();
  InitEntryPoints();
  {
    const ScopedTrace hook("InitInterpreterTls");
    if (runtime_.options.on_attach) runtime_.options.on_attach(*this);
  }
  const ScopedTrace registration("ThreadList::Register");
  runtime_.threads.Register(*this);
}

void HostThread::InitStack() {
  const ScopedTrace trace("InitStackHwm");
  stack_bounds = os::ThreadStack();
  stack_limit_ = reinterpret_cast<uintptr_t>(stack_bounds.data()) +
                 std::min(kStackReserve, stack_bounds.size() / 2);
}

// It can never be runnable again, so it leaves its record behind.
void HostThread::LeaveHaltedRuntime() {
  env_.functions = &JniFunctions().detached;
  BecomeNative();
  SetCurrent(nullptr);
}

void HostThread::ResumeInChild() {
  suspension = {.count = runtime_.threads.is_halted() ? 1 : 0};
  SetSuspendFlag(suspension.count != 0);
  trace_id_ = TraceThreadId();
}

HostThread* HostRuntime::AttachedThread() const {
  return current_thread && &current_thread->host() == this ? current_thread : nullptr;
}

bool HostRuntime::PrepareOutOfMemory(HostThread& thread) {
  if (out_of_memory) return true;
  thread.Raise("java/lang/OutOfMemoryError", "the heap is full");
  Object* none = nullptr;
  out_of_memory.compare_exchange_strong(none, thread.exception());
  thread.SetException(nullptr);
  return out_of_memory != nullptr;
}

Result<HostThread*> HostRuntime::AddThread(std::string_view name, bool is_daemon,
                                           bool even_if_closed) {
  if (current_thread) {
    return Error{"this thread is already attached, as " + Quoted(current_thread->name()),
                 ErrorCode::kBadState};
  }
  const ScopedTrace birth("Thread birth");
  if (const Status watched = os::CallAtThreadExit(BeginThreadExit); !watched) {
    return watched.error();
  }
  const Result<uint32_t> id = threads.Admit(even_if_closed);
  if (!id) return id.error();
  std::unique_ptr<HostThread> thread;
  bool is_registered = false;
  const ScopeExit undo([&] {
    if (is_registered) return;
    if (thread) thread->signal_stack.Remove();
    threads.CancelBirth(*id);
  });
  thread = std::make_unique<HostThread>(
      *this, name.empty() ? "thread-" + std::to_string(*id) : std::string(name), is_daemon, *id);
  SetTraceThreadName(thread->name());
  thread->Init();
  is_registered = true;
  return thread.release();
}

Result<HostThread*> HostRuntime::AttachThread(std::string_view name, bool is_daemon,
                                              bool even_if_closed) {
  const os::NoCancellation no_cancellation;
  const ScopedTrace trace("Thread::Attach");
  return ErrorIfNoMemory([&]() -> Result<HostThread*> {
    Result<HostThread*> thread = AddThread(name, is_daemon, even_if_closed);
    if (!thread) return thread;
    HostThread::SetCurrent(*thread);
    linker.FollowTrace();
    const bool is_open = threads.BecomeRunnableUnlessHalted(**thread);
    if (is_open && PrepareOutOfMemory(**thread)) return thread;
    static_cast<void>(DetachThread());
    if (!is_open) return Error{"the runtime is shutting down", ErrorCode::kBadState};
    return Error{"the heap has no room for its first object", ErrorCode::kOutOfMemory};
  });
}

Status HostRuntime::DetachThread() {
  HostThread* const thread = AttachedThread();
  if (!thread) return Error{"this thread is not attached", ErrorCode::kBadState};
  if (!thread->CanDetach()) {
    return Error{"a thread cannot detach while it has frames or roots", ErrorCode::kBadState};
  }
  const os::NoCancellation no_cancellation;
  const ScopedTrace trace("Thread::Detach");
  thread->signal_stack.Remove();
  if (!threads.BecomeRunnableUnlessHalted(*thread)) {
    thread->LeaveHaltedRuntime();
    return {};
  }
  if (thread->leave_work() != 0) thread->DoLeaveWork();  // Of a native that never returned.
  thread->is_detaching = true;
  const ScopeExit end([&] {
    thread->ReleaseMonitors();
    libraries.Forget(*thread);
    HostThread::SetCurrent(nullptr);
    threads.Unregister(std::unique_ptr<HostThread>(thread));
  });
  if (options.on_detach) IfMemoryAllows([&] { options.on_detach(*thread); });
  return {};
}

}  // namespace gangway::host
