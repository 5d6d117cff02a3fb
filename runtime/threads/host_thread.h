// The whole of a thread's record, of which Thread is the part that stubs and embedders see.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <gangway/host/runtime.h>

#include "checked/thread_checks.h"
#include "classes/class_table.h"
#include "errors.h"
#include "heap/heap_view.h"
#include "heap/references.h"
#include "host_layout.h"
#include "this_thread.h"
#include "thread_list.h"

namespace gangway::host {

class HostRuntime;

// What a Try catches.
struct Handlers {
  std::initializer_list<Catch> catches;
  bool has_finally;
};

class HostThread : public Thread {
 public:
  // Stubs test the four flag bytes as one word. Each byte has one writer at a time, so none needs
  // an atomic read-modify-write.
  enum Flag : uint8_t {
    kPollFlag = 0,     // Written under the thread list's lock: kSuspendBit and kCollectBit.
    kLeaveFlag = 1,    // Written by the thread: the work that its innermost native call has left.
    kWatchedFlag = 2,  // Written under the thread list's lock: hooks are on, or checked mode.
  };
  static constexpr uint8_t kSuspendBit = 1;
  static constexpr uint8_t kCollectBit = 2;
  static constexpr uint8_t kLocalsBit = 1;
  static constexpr uint8_t kSliceBit = 2;
  static constexpr uint8_t kEnteredBit = 4;
  static constexpr uint32_t kRunnable = 0;
  static constexpr uint32_t kNative = 1;

  HostThread(HostRuntime& runtime, std::string name, bool is_daemon, uint32_t lock_id);

  // In thread_memory.cc.
  static void* operator new(size_t size, std::align_val_t alignment);
  static void operator delete(void* memory, std::align_val_t alignment);

  static HostThread& From(const Thread& thread) {
    return const_cast<HostThread&>(static_cast<const HostThread&>(thread));
  }
  static HostThread& From(JNIEnv* env) { return From(Of(env)); }
  static HostThread* Current() { return static_cast<HostThread*>(Thread::Current()); }
  static constexpr bool Fits(const Layout& layout);

  HostRuntime& host() const { return runtime_; }
  const HeapView& heap() const { return heap_; }
  bool checked() const { return checked_; }
  bool guards_copies() const { return guards_copies_; }
  uint32_t lock_id() const { return lock_id_; }
  int32_t trace_id() const { return trace_id_; }
  MethodRecord** top_frame() const { return top_frame_.load(std::memory_order_relaxed); }
  void SetTopFrame(MethodRecord** frame) { top_frame_.store(frame, std::memory_order_relaxed); }
  gangway_upcall_frame* top_upcall() const { return top_upcall_.load(std::memory_order_relaxed); }
  void SetTopUpcall(gangway_upcall_frame* frame) {
    top_upcall_.store(frame, std::memory_order_relaxed);
  }
  // Whether a stub of either direction has a frame inside the innermost Frame.
  bool IsInsideStub() const { return top_frame() || top_upcall(); }
  bool CanDetach() const {
    return !IsInsideStub() && !frame_ && !rooted_ && no_suspend_depth == 0 && !is_detaching;
  }

  // In attach.cc and entry_points.cc.
  static void SetCurrent(HostThread* thread);
  void Init();
  void InitEntryPoints();
  void InitStack();
  void LeaveHaltedRuntime();
  void ResumeInChild();

  // Transitions. docs/safepoints.md gives the reason for each ordering.
  void BecomeNative() { state_.store(kNative, std::memory_order_release); }
  void AnnounceRunnable() {
    if (uses_membarrier_) {
      state_.store(kRunnable, std::memory_order_relaxed);
      std::atomic_signal_fence(std::memory_order_seq_cst);
    } else {
      state_.exchange(kRunnable, std::memory_order_seq_cst);
    }
  }
  bool MustStop() const { return flags_[kPollFlag].load(std::memory_order_seq_cst) != 0; }
  void Safepoint() {
    if (MustStop()) [[unlikely]] {
      Stop();
    }
  }
  void BecomeRunnable() {
    AnnounceRunnable();
    Safepoint();
  }
  // BecomeRunnable for code that makes no call and reads the default heap. It gives up, and changes
  // nothing, unless the thread is native, needs no fence and has no reason to stop.
  bool TryQuickEntry() {
    if (state_.load(std::memory_order_relaxed) != quick_entry_state_) return false;
    state_.store(kRunnable, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (!MustStop()) [[likely]] {
      return true;
    }
    BecomeNative();
    return false;
  }
  uint32_t AnyFlags() const {
    return flags_[kPollFlag].load(std::memory_order_seq_cst) | leave_work() |
           flags_[kWatchedFlag].load(std::memory_order_relaxed);
  }

  // For the thread list, under its lock.
  void SetSuspendFlag(bool up) { flags_[kPollFlag] = (up ? kSuspendBit : 0) | collect_bit_; }
  void SetWatched(bool watched) { flags_[kWatchedFlag] = watched || checked_; }
  void SetRunnableUnderLock() { state_.store(kRunnable, std::memory_order_relaxed); }
  bool IsStopped() const { return state_.load(std::memory_order_seq_cst) == kNative; }
  const MethodRecord* PeekAtNative() const;  // While the thread runs, so it may be out of date.
  void RunWithoutSuspending(const Checkpoint& checkpoint, Thread& subject);

  uint8_t leave_work() const { return flags_[kLeaveFlag].load(std::memory_order_relaxed); }
  void SetLeaveWork(uint8_t work) { flags_[kLeaveFlag].store(work, std::memory_order_relaxed); }
  void DoLeaveWork();

  // An upcall's stub leaves the flags alone. So if its handler calls a stub with no Frame, the work
  // may be that of the native that called back, and then whatever is added waits for that one.
  bool OwnsLeaveWork() const { return leave_work() == 0 || leave_upcall_ == top_upcall(); }
  void AddLeaveWork(uint8_t work) {
    if (leave_work() == 0) leave_upcall_ = top_upcall();
    SetLeaveWork(leave_work() | work);
  }

  // The local references of a native or a Frame get a scope only when it makes the first.
  LocalTable& OpenLocals() {
    if (leave_work() & kLocalsBit) return locals;
    if (top_frame()) {
      locals.Open();
      AddLeaveWork(kLocalsBit);
    } else if (!frame_has_scope_) {
      locals.Open();
      frame_has_scope_ = true;
    }
    return locals;
  }
  template <typename Handle = jobject>
  Handle AddLocal(Object* object) {
    if (!object) return nullptr;
    jobject handle = OpenLocals().Add(object);
    if (!handle) [[unlikely]] {
      RaiseTableFull("local");
    }
    return static_cast<Handle>(handle);
  }
  Object* Get(jobject handle) {
    if (TagOf(handle) == HandleTag::kSlot) {
      return handle ? *reinterpret_cast<Object**>(handle) : nullptr;
    }
    if (TagOf(handle) == HandleTag::kLocal) return locals.Get(handle);
    return *(TagOf(handle) == HandleTag::kGlobal ? globals_ : weaks_).Slot(handle);
  }
  bool IsLive(jobject handle);
  void RaiseTableFull(std::string_view kind);

  // If `work` runs out of memory, the result is zero and an OutOfMemoryError is pending.
  template <typename Work>
  auto RaiseIfNoMemory(Work work) -> decltype(work()) {
    return OnNoMemory(work, [&] { return RaiseOutOfMemory(), decltype(work())(); });
  }
  void RaiseOutOfMemory();

  // Frames and roots, in frames.cc.
  void Push(Frame& frame);
  void Pop(Frame& frame);
  static void KeepPending(Frame& frame) { frame.tries_ = 0; }  // No exception unwinds through it.
  void Push(Rooted& root) { root.previous_ = std::exchange(rooted_, &root); }
  void Pop(Rooted& root) {
    if (rooted_ != &root || !is_runnable()) [[unlikely]] {
      return PopSlowly(root);
    }
    rooted_ = root.previous_;
  }
  void RetractUnwoundStub();  // After an exception or the thread's end has passed through it.
  void DiscardFrames();       // For a thread that has ended.
  void Walk(const std::function<bool(const StackFrame&)>& visit);
  void VisitRoots(const RootVisitor& visit);
  const MethodRecord* InnermostMethod() const;

  Object* Allocate(const Class& type, int32_t length);
  Object* NewString16(std::u16string_view text);
  Object* NewThrowable(const Class& type, Object* message);

  // In calls.cc. Invoke unwinds only if the method does.
  Value Invoke(HostMethod& method, std::span<Value> arguments);
  Value InvokeFromNative(HostMethod& method, std::span<Value> arguments);
  bool CheckStackFor(size_t bytes);

  // In exceptions.cc.
  void UnwindToHandler();
  void Guard(const std::function<void()>& body, const Handlers& handlers);

  // In upcalls.cc.
  void EndUpcallWithException();

  // In monitors.cc. `slot` is a root.
  bool EnterMonitor(Object* const* slot);
  bool ExitMonitor(Object* object);
  void ReleaseMonitors();

  const std::string thread_name;
  const bool daemon;
  LocalTable locals;
  Suspension suspension;
  AllocationBuffer buffer;
  std::span<const std::byte> stack_bounds;
  os::SignalStack signal_stack;
  std::vector<Object*> held_monitors;  // Taken by Lock, and released on detaching.
  bool may_hold_unknown_monitors = false;
  bool is_detaching = false;
  HostThread** callback_slot = nullptr;  // Where upcall stubs find this thread, once one has asked.
  uint64_t visited_frames = 0;
  int running_initializers = 0;
  int no_suspend_depth = 0;
  bool in_hook = false;
  uint32_t hooks_version = 0;
  std::shared_ptr<const Hooks> hooks;
  ThreadChecks checks;

 private:
  friend class Thread;

  void Stop();
  Value RunManaged(HostMethod& method, const ManagedBody& body, std::span<Value> arguments);
  Value RunNative(HostMethod& method, std::span<Value> arguments);
  Value RunUnprepared(HostMethod& method, std::span<Value> arguments);
  Value RunMethod(HostMethod& method, std::span<Value> arguments);
  void PopSlowly(Rooted& root);
  const HostMethod* MethodOf(MethodRecord** stub_frame) const;  // Null if the frame is dead.
  bool IsArgumentSlot(Object** slot) const;
  void VisitStubRoots(MethodRecord** stub_frame, const RootVisitor& visit);
  gangway_upcall_frame LinksOf(gangway_upcall_frame* upcall) const;
  template <typename VisitStub, typename VisitFrame>
  void ForEachFrame(VisitStub visit_stub, VisitFrame visit_frame) const;
  template <typename Visit>
  static void ForEachRootOf(const Frame& frame, Visit visit);

  HostRuntime& runtime_;
  GlobalTable& globals_;
  GlobalTable& weaks_;
  const HeapView heap_;
  const bool checked_;
  const bool guards_copies_;
  const bool uses_membarrier_;
  const uint8_t collect_bit_;
  const uint32_t quick_entry_state_ =
      uses_membarrier_ && heap_.has_headers() ? kNative : UINT32_MAX;
  int32_t trace_id_ = TraceThreadId();
  bool is_collecting_ = false;
  bool frame_has_scope_ = true;  // With no frame, the table's first.
  Frame* frame_ = nullptr;
  Rooted* rooted_ = nullptr;
  const gangway_upcall_frame* leave_upcall_ = nullptr;  // The top one when the leave work began.
};

constexpr bool HostThread::Fits(const Layout& layout) {
  if (layout.entry_points != EntryPointsFrom(offsetof(Thread, entry_points_), sizeof(void*))) {
    return false;
  }
  if (layout.upcalls != UpcallLayout{.top_upcall = offsetof(Thread, top_upcall_),
                                     .stack_limit = offsetof(Thread, stack_limit_),
                                     .stack_overflow = offsetof(Thread, stack_overflow_),
                                     .uncaught = offsetof(Thread, uncaught_)}) {
    return false;
  }
  return layout.runnable_state == kRunnable && layout.native_state == kNative &&
         layout.thread == ThreadLayout{.flags = offsetof(Thread, flags_),
                                       .state = offsetof(Thread, state_),
                                       .exception = offsetof(Thread, exception_),
                                       .top_frame = offsetof(Thread, top_frame_),
                                       .jni_env = offsetof(Thread, env_),
                                       .lock_id = offsetof(Thread, lock_id_),
                                       .errno_address = offsetof(Thread, errno_address_),
                                       .saved_errno = offsetof(Thread, saved_errno_)};
}

// Makes a thread in either state runnable for a while.
class ScopedRunnable {
 public:
  explicit ScopedRunnable(HostThread& thread)
      : thread_(thread), was_native_(!thread.is_runnable()) {
    if (was_native_) thread.BecomeRunnable();
  }
  ScopedRunnable(ScopedRunnable&&) = delete;
  ~ScopedRunnable() {
    if (was_native_) thread_.BecomeNative();
  }

 private:
  HostThread& thread_;
  const bool was_native_;
};

// For work whose caller may hold references that are not roots. The heap grows instead.
class ScopedNoSuspend {
 public:
  explicit ScopedNoSuspend(HostThread& thread) : thread_(thread) { ++thread.no_suspend_depth; }
  ScopedNoSuspend(ScopedNoSuspend&&) = delete;
  ~ScopedNoSuspend() { --thread_.no_suspend_depth; }

 private:
  HostThread& thread_;
};

// Holds an object's monitor for a while, directly inside a Frame: it takes any stub's frame that it
// finds at its end for one that was unwound. If it is false, an exception is pending.
class HeldMonitor {
 public:
  HeldMonitor(HostThread& thread, Object* object)
      : thread_(thread),
        root_(thread, object),
        held_(object && thread.EnterMonitor(&root_.slot())) {}
  HeldMonitor(HeldMonitor&&) = delete;
  ~HeldMonitor() {
    if (thread_.IsInsideStub()) [[unlikely]] {
      thread_.RetractUnwoundStub();
      thread_.may_hold_unknown_monitors = true;
    }
    if (held_) thread_.ExitMonitor(root_.get());
  }

  explicit operator bool() const { return held_; }
  Object* object() const { return root_.get(); }

 private:
  HostThread& thread_;
  Rooted root_;
  const bool held_;
};

// A value with the bits beyond its type extended or cleared, and a boolean made 0 or 1.
Value Normalized(Type type, Value value);

}  // namespace gangway::host
