// What pauses and checkpoints share: turns, requests, parking and releasing.
#include <algorithm>
#include <chrono>

#include "errors.h"
#include "host_runtime.h"
#include "host_thread.h"
#include "text.h"
#include "this_process.h"
#include "thread_list.h"

namespace gangway::host {
namespace {

bool IsAwaited(const HostThread* thread) { return thread->suspension.awaited; }

}  // namespace

Status PrepareTransition(Transition transition) {
  if (transition > Transition::kCas) return Error{"the transition is membarrier, fence or cas"};
  if (transition != Transition::kMembarrier || os::PrepareProcessBarrier()) return {};
  return Error{"this system refuses membarrier (" + ErrnoError(errno).message +
                   "): set Options::transition to Transition::kFence, and generate stubs with "
                   "`gangway gen --profile host --transition fence`",
               ErrorCode::kUnsupported};
}

ThreadList::Turn::Turn(ThreadList& list, HostThread& self, const std::function<bool()>& is_needless)
    : list_(list), is_taken_(list.TakeTurn(self, is_needless)) {}

ThreadList::Turn::~Turn() {
  if (!is_taken_) return;
  const Lock lock(list_.mutex_);
  list_.EndTurn();
}

// A requester waits in the native state, and never takes the turn while it is itself suspended, so
// two threads that suspend each other cannot deadlock.
bool ThreadList::TakeTurn(HostThread& self, const std::function<bool()>& is_needless) {
  Lock lock(mutex_);
  if (requester_ != &self) {
    self.BecomeNative();
    queue_.push_back(&self);
    arrived_.NotifyAll();
    bool gives_up = false;
    turns_.Wait(lock, [&] {
      if (self.suspension.count != 0) return false;
      gives_up = is_needless && is_needless();
      return gives_up || IsNextInTurn(self);
    });
    const bool was_next = IsNextInTurn(self);
    std::erase(queue_, &self);
    self.SetRunnableUnderLock();
    if (gives_up) {
      if (was_next) turns_.NotifyAll();
      return false;
    }
    requester_ = &self;
  }
  ++turn_depth_;
  return true;
}

bool ThreadList::IsNextInTurn(const HostThread& self) const {
  if (requester_ || fork_waits_) return false;
  const auto next = std::ranges::find(queue_, 0, [](auto* t) { return t->suspension.count; });
  return next != queue_.end() && *next == &self;
}

void ThreadList::EndTurn() {
  if (--turn_depth_ > 0) return;
  requester_ = nullptr;
  turns_.NotifyAll();
}

// With the other transitions, stubs have barriers of their own.
void ThreadList::Barrier() const {
  if (runtime_.options.transition == Transition::kMembarrier && !os::ProcessBarrier()) {
    Fatal("membarrier worked at start-up, and now fails: " + ErrnoError(errno).message);
  }
}

void ThreadList::Raise(HostThread& thread) {
  if (thread.suspension.count++ == 0) thread.SetSuspendFlag(true);
}

void ThreadList::Request(const HostThread& self, const Thread* only) {
  request_time_ = IsTracing() ? TraceNow() : 0;
  for (HostThread* thread : threads_) {
    if (thread == &self || (only && thread != only)) continue;
    targets_.push_back(thread);
    thread->suspension.awaited = true;
    thread->suspension.arrival = 0;
    thread->suspension.seen_in = nullptr;
    Raise(*thread);
  }
  if (!targets_.empty()) Barrier();
}

void ThreadList::EndRequest() {
  for (HostThread* thread : targets_) {
    thread->suspension.awaited = false;
    thread->suspension.checkpoint = nullptr;
  }
  targets_.clear();
}

// A parked thread is made runnable here, so the next pause has to wait for its next safepoint, and
// pauses that follow each other closely cannot starve it. Another requester may have the turn, and
// be waiting for these threads, so this touches nothing of the request under way.
void ThreadList::Release(std::span<HostThread* const> threads, const HostThread* except) {
  if (threads.size() <= (except ? 1U : 0U)) return;
  Barrier();
  for (HostThread* thread : threads) {
    Suspension& suspension = thread->suspension;
    if (thread == except || --suspension.count > 0) continue;
    thread->SetSuspendFlag(false);
    if (std::exchange(suspension.parked, false)) thread->SetRunnableUnderLock();
  }
  released_.NotifyAll();
  turns_.NotifyAll();
}

// Stubs tell nobody when they enter the native state, so this looks again from time to time.
Status ThreadList::AwaitTargets(Lock& lock, const std::function<void()>& scan) {
  using std::chrono::microseconds;
  const auto start = std::chrono::steady_clock::now();
  for (microseconds nap(20);; nap = std::min(nap * 2, microseconds(500))) {
    const bool is_last =
        std::chrono::steady_clock::now() - start > runtime_.options.suspend_timeout;
    scan();
    if (std::ranges::none_of(targets_, IsAwaited)) return {};
    if (is_last) return Overdue();
    arrived_.WaitFor(lock, nap);
    lock.unlock();
    os::CancellationPoint();
    lock.lock();
  }
}

Error ThreadList::Overdue() const {
  const auto timeout = runtime_.options.suspend_timeout / std::chrono::milliseconds(1);
  std::string message = "no safepoint was reached in " + std::to_string(timeout) + " ms by";
  const char* separator = " thread ";
  for (const HostThread* thread : targets_) {
    if (!IsAwaited(thread)) continue;
    const MethodRecord* native = thread->PeekAtNative();
    message += std::exchange(separator, ", nor by thread ") + Quoted(thread->name()) + " in " +
               (native ? ToString(native->method()) : "managed code or a critical native");
  }
  return {message, ErrorCode::kBadState};
}

void ThreadList::AnnounceParked(HostThread& self) {
  self.suspension.parked = true;
  self.BecomeNative();
  if (self.suspension.awaited) arrived_.NotifyAll();
}

void ThreadList::Park(HostThread& self) {
  const uint64_t now = IsTracing() ? TraceNow() : 0;
  Lock lock(mutex_);
  Suspension& suspension = self.suspension;
  if (suspension.count == 0) return;
  if (suspension.count == 1 && suspension.checkpoint) return RunOwnCheckpoint(self, lock);
  if (suspension.awaited && now != 0) {
    suspension.arrival = std::max(now, request_time_);
    if (const MethodRecord* native = self.PeekAtNative()) suspension.seen_in = native;
  }
  AnnounceParked(self);
  released_.Wait(lock, [&] { return !suspension.parked; });
}

// For a thread that is attaching or detaching, and so has no reason to stop for good.
bool ThreadList::BecomeRunnableUnlessHalted(HostThread& self) {
  if (self.is_runnable()) return !halted_;
  Lock lock(mutex_);
  if (self.suspension.count != 0) {
    AnnounceParked(self);
    released_.Wait(lock, [&] { return !self.suspension.parked || halted_; });
    self.suspension.parked = false;
  }
  if (halted_) return false;
  self.SetRunnableUnderLock();
  return true;
}

}  // namespace gangway::host
