// The functions that stubs call. abi/include/gangway/layout.h gives their contracts.

#include <gangway/host/upcalls.h>
#include <gangway/trace.h>

#include "host_runtime.h"
#include "host_thread.h"
#include "stub_calls.h"

namespace gangway::host {
namespace {

// Hooks run in a frame of their own, and do not see the calls that they make.
class HookScope {
 public:
  explicit HookScope(HostThread& thread) : thread_(thread), frame_(thread, nullptr) {
    thread.in_hook = true;
  }
  ~HookScope() { thread_.in_hook = false; }

  template <typename Hook, typename... Result>
  void Run(const Hook& hook, const MethodRecord& method, const Result&... result) const {
    try {
      hook(thread_, *HostMethod::From(method).shown, result...);
    } catch (...) {
      upcall_internal::RaiseCaughtException(thread_);
    }
  }

 private:
  HostThread& thread_;
  Frame frame_;
};

const Hooks* ActiveHooks(HostThread& thread) {
  return thread.in_hook ? nullptr : thread.host().linker.HooksFor(thread);
}

void RunExitHook(HostThread& thread, const Hooks& hooks, void* slot, ResultState state) {
  const MethodRecord& method = **thread.top_frame();
  const bool has_result = state != ResultState::kNone && !thread.exception();
  Value result = has_result ? ResultAt(HostMethod::From(method), slot) : Value{};
  const HookScope scope(thread);
  const bool is_root = state == ResultState::kReference;
  const Frame frame(thread, nullptr, {&result.l, is_root ? 1U : 0U});
  scope.Run(hooks.exit, method, result);
  if (is_root) *static_cast<Object**>(slot) = result.l;
}

// The native's result is a primitive or a handle here, and neither is a root.
void Suspend(HostThread& thread) { thread.Safepoint(); }

void Leave(HostThread& thread, void* result, ResultState state) {
  if (thread.OwnsLeaveWork()) thread.DoLeaveWork();
  if (const Hooks* hooks = ActiveHooks(thread); hooks && hooks->exit) {
    thread.RaiseIfNoMemory([&] { RunExitHook(thread, *hooks, result, state); });
  }
}

void DeliverException(HostThread& thread) {
  thread.SetTopFrame(nullptr);
  thread.UnwindToHandler();
}

Object* DecodeHandle(HostThread& thread, jobject handle) { return thread.Get(handle); }

Object* DecodeChecked(HostThread& thread, jobject handle) {
  return thread.RaiseIfNoMemory([&] { return CheckedResult(thread, handle); });
}

void LeaveChecked(HostThread& thread, void* result, ResultState state) {
  CheckReturn(thread);
  Leave(thread, result, state);
}

void LockMonitor(HostThread& thread, Object** slot) { thread.EnterMonitor(slot); }
void UnlockMonitor(HostThread& thread, Object** slot) { thread.ExitMonitor(*slot); }
void NativeStart(HostThread& thread) { thread.BecomeNative(); }

uint32_t NativeEnd(HostThread& thread) {
  thread.AnnounceRunnable();
  return thread.AnyFlags();
}

void FastStart(HostThread&) {}
uint32_t FastEnd(HostThread& thread) { return thread.AnyFlags(); }

void StackOverflow(HostThread& thread) { thread.CheckStack(); }
void Uncaught(HostThread& thread) { thread.EndUpcallWithException(); }

// The host's stubs have no hooks of their own.
void MethodEntry(HostThread&) {
  Fatal("a stub called the entry point `method_entry`, which this runtime does not implement");
}

}  // namespace

void HostThread::InitEntryPoints() {
  const ScopedTrace trace("InitTlsEntryPoints");
  static constexpr EntryPointLayout kIndex = EntryPointsFrom(0, 1);
  auto set = [this](const ThreadField& index, auto* function) {
    entry_points_.at(*index) = reinterpret_cast<gangway_code>(function);
  };
  set(kIndex.suspend, Suspend);
  set(kIndex.leave, checked_ ? LeaveChecked : Leave);
  set(kIndex.deliver_exception, DeliverException);
  set(kIndex.decode_handle, checked_ ? DecodeChecked : DecodeHandle);
  set(kIndex.lock, LockMonitor);
  set(kIndex.unlock, UnlockMonitor);
  set(kIndex.method_entry, MethodEntry);
  set(kIndex.native_start, NativeStart);
  set(kIndex.native_end, NativeEnd);
  set(kIndex.fast_start, FastStart);
  set(kIndex.fast_end, FastEnd);
  stack_overflow_ = reinterpret_cast<gangway_code>(StackOverflow);
  uncaught_ = reinterpret_cast<gangway_code>(Uncaught);
}

bool EnterMethod(HostThread& thread, const HostMethod& method) {
  const ScopedRunnable runnable(thread);
  method.linker->FollowTrace();
  if (IsTracingNativeCalls() && thread.OwnsLeaveWork() &&
      IfMemoryAllows([&] { BeginTraceSlice(ToString(method.declaration)); })) {
    thread.AddLeaveWork(HostThread::kSliceBit);
  }
  if (const Hooks* hooks = ActiveHooks(thread); hooks && hooks->entry) {
    // The exit must follow even if this thread has yet to see its watched flag.
    thread.AddLeaveWork(HostThread::kEnteredBit);
    HookScope(thread).Run(hooks->entry, method);
  }
  return !thread.exception();
}

}  // namespace gangway::host
