#include "thread_list.h"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "host_runtime.h"
#include "host_thread.h"
#include "text.h"

namespace gangway::host {
namespace {

using std::chrono::microseconds;

constexpr size_t kRetiredThreads = 1024;

bool Membarrier(int command) { return syscall(SYS_membarrier, command, 0, 0) == 0; }

bool IsAwaited(const HostThread* thread) { return thread->suspension.awaited; }

void TraceArrivals(std::span<HostThread* const> threads, TraceFrame& trace) {
  for (const HostThread* thread : threads) {
    const Suspension& s = thread->suspension;
    const std::string native = s.seen_in ? ToString(s.seen_in->method()) : "";
    trace.Arrive({thread->trace_id(), thread->name(), s.awaited ? TraceNow() : s.arrival, native});
  }
}

}  // namespace

Status PrepareTransition(Transition transition) {
  if (transition > Transition::kCas) return Error{"the transition is membarrier, fence or cas"};
  if (transition != Transition::kMembarrier ||
      (Membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) &&
       Membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED))) {
    return {};
  }
  return Error{std::string("this system refuses membarrier (") + std::strerror(errno) +
               "): set Options::transition to Transition::kFence, and generate stubs with "
               "`gangway gen --profile host --transition fence`"};
}

ThreadList::ThreadList(HostRuntime& runtime) : runtime_(runtime) {}
ThreadList::~ThreadList() = default;

Result<uint32_t> ThreadList::Admit(bool even_if_closed) {
  const Lock lock(mutex_);
  if (closed_ && !even_if_closed) return Error{"the runtime is shutting down"};
  if (free_ids_.empty()) {
    if (next_id_ > kMaxThreads) return Error{"32,767 threads are attached, which is the limit"};
    free_ids_.push_back(next_id_++);
  }
  const uint32_t id = free_ids_.back();
  free_ids_.pop_back();
  ++births_;
  return id;
}

void ThreadList::Register(HostThread& thread) {
  const Lock lock(mutex_);
  thread.SetWatched(watching_);
  for (int i = 0; i < full_pauses_; ++i) Raise(thread);
  threads_.push_back(&thread);
  --births_;
  departed_.notify_all();
}

// The thread is runnable, so a request may be waiting for it but none has counted it as stopped.
void ThreadList::Unregister(std::unique_ptr<HostThread> thread) {
  const Lock lock(mutex_);
  std::erase(threads_, thread.get());
  std::erase(targets_, thread.get());
  free_ids_.push_back(thread->lock_id());
  if (thread->checked()) retired_.push_back(std::move(thread));
  if (retired_.size() > kRetiredThreads) retired_.pop_front();
  arrived_.notify_all();
  departed_.notify_all();
}

void ThreadList::Close() {
  const Lock lock(mutex_);
  closed_ = true;
}

bool ThreadList::Drain() {
  Lock lock(mutex_);
  departed_.wait(lock,
                 [&] { return births_ == 0 && std::ranges::all_of(threads_, &Thread::is_daemon); });
  if (threads_.empty()) return false;
  halted_ = true;
  for (HostThread* thread : threads_) Raise(*thread);
  Barrier();
  return true;
}

bool ThreadList::is_halted() {
  const Lock lock(mutex_);
  return halted_;
}

void ThreadList::SetWatching(bool watching) {
  const Lock lock(mutex_);
  watching_ = watching;
  for (HostThread* thread : threads_) thread->SetWatched(watching);
}

// A requester waits in the native state, and never takes the turn while it is itself suspended, so
// two threads that suspend each other cannot deadlock.
void ThreadList::TakeTurn(HostThread& self, Lock& lock) {
  if (requester_ != &self) {
    self.BecomeNative();
    queue_.push_back(&self);
    arrived_.notify_all();
    turns_.wait(lock, [&] {
      const auto next = std::ranges::find(queue_, 0, [](auto* t) { return t->suspension.count; });
      return !requester_ && next != queue_.end() && *next == &self;
    });
    std::erase(queue_, &self);
    requester_ = &self;
    self.SetRunnableUnderLock();
  }
  ++turn_depth_;
}

void ThreadList::EndTurn() {
  if (--turn_depth_ > 0) return;
  requester_ = nullptr;
  turns_.notify_all();
}

// With the other transitions, stubs have barriers of their own.
void ThreadList::Barrier() const {
  if (runtime_.options.transition == Transition::kMembarrier &&
      !Membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED)) {
    Fatal(std::string("membarrier worked at start-up, and now fails: ") + std::strerror(errno));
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

std::vector<HostThread*> ThreadList::EndRequest() {
  for (HostThread* thread : targets_) {
    thread->suspension.awaited = false;
    thread->suspension.checkpoint = nullptr;
  }
  return std::exchange(targets_, {});
}

// A parked thread is made runnable here, so the next pause has to wait for its next safepoint, and
// pauses that follow each other closely cannot starve it. Another requester may have the turn, and
// be waiting for these threads, so this touches nothing of the request under way.
void ThreadList::Release(std::span<HostThread* const> threads) {
  if (threads.empty()) return;
  Barrier();
  for (HostThread* thread : threads) {
    Suspension& suspension = thread->suspension;
    if (--suspension.count > 0) continue;
    thread->SetSuspendFlag(false);
    if (std::exchange(suspension.parked, false)) thread->SetRunnableUnderLock();
  }
  released_.notify_all();
  turns_.notify_all();
}

// Stubs tell nobody when they enter the native state, so this looks again from time to time.
Status ThreadList::AwaitTargets(Lock& lock, const std::function<void()>& scan) {
  const auto start = std::chrono::steady_clock::now();
  for (microseconds nap(20);; nap = std::min(nap * 2, microseconds(500))) {
    const bool is_last =
        std::chrono::steady_clock::now() - start > runtime_.options.suspend_timeout;
    scan();
    if (std::ranges::none_of(targets_, IsAwaited)) return {};
    if (is_last) return Overdue();
    arrived_.wait_for(lock, nap);
  }
}

void ThreadList::NoteArrivals(TraceFrame* trace, bool is_first_scan) {
  for (HostThread* thread : targets_) {
    Suspension& suspension = thread->suspension;
    if (!suspension.awaited) continue;
    if (thread->IsStopped()) {
      suspension.awaited = false;
      if (trace && !is_first_scan && suspension.arrival == 0) suspension.arrival = TraceNow();
    } else if (trace) {
      if (const MethodRecord* native = thread->PeekAtNative()) suspension.seen_in = native;
      if (is_first_scan) trace->Await(thread->trace_id(), suspension.seen_in != nullptr);
    }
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
  return {message};
}

Result<Pause> ThreadList::Suspend(HostThread& self, const Thread* only, std::string_view reason) {
  if (!self.is_runnable() || !self.may_suspend()) {
    return Error{"only a runnable thread, outside a checkpoint, can suspend others"};
  }
  if (only == &self) return Error{"a thread cannot suspend itself"};
  std::unique_ptr<PauseState> pause(new PauseState{*this, only == nullptr});
  Lock lock(mutex_);
  TakeTurn(self, lock);
  if (pause->is_all && full_pauses_++ == 0 && IsTracing()) {
    pause->trace.emplace("pause", runtime_.options.pause_budget);
  }
  TraceFrame* trace = pause->trace ? &*pause->trace : nullptr;
  const ScopedTrace slice(only ? "Suspend" : "SuspendAll",
                          [&](TraceAnnotations& a) { a.Add("reason", reason); });
  Request(self, only);
  bool is_first_scan = true;
  Status stopped =
      AwaitTargets(lock, [&] { NoteArrivals(trace, std::exchange(is_first_scan, false)); });
  if (trace) TraceArrivals(targets_, *trace);
  if (only && targets_.empty()) stopped = Error{"the thread to suspend is not attached"};

  const std::vector<HostThread*> targets = EndRequest();
  pause->threads.assign(targets.begin(), targets.end());
  if (pause->is_all) {
    pause->threads.push_back(&self);
  } else {
    EndTurn();
  }
  // A thread that never stopped could detach as soon as the lock is free.
  if (!stopped) EndPause(*pause);
  lock.unlock();
  if (!stopped) return stopped.error();
  return Pause(std::move(pause));
}

void ThreadList::Resume(PauseState& pause) {
  const Lock lock(mutex_);
  EndPause(pause);
}

void ThreadList::EndPause(const PauseState& pause) {
  std::vector<HostThread*> threads;
  if (pause.is_all) {
    // Threads that attached during the pause are held by it too.
    threads = threads_;
    std::erase(threads, requester_);
    --full_pauses_;
    EndTurn();
  } else {
    for (Thread* thread : pause.threads) threads.push_back(&HostThread::From(*thread));
  }
  Release(threads);
}

void ThreadList::Park(HostThread& self) {
  const uint64_t now = IsTracing() ? TraceNow() : 0;
  Lock lock(mutex_);
  Suspension& suspension = self.suspension;
  if (suspension.count == 0) return;
  if (suspension.count == 1 && suspension.checkpoint) {
    // The requester has the turn until this ends, so no collector can be running.
    const Checkpoint& checkpoint = *suspension.checkpoint;
    suspension = {};
    self.SetSuspendFlag(false);
    ++running_checkpoints_;
    lock.unlock();
    self.RunWithoutSuspending(checkpoint, self);
    lock.lock();
    --running_checkpoints_;
    arrived_.notify_all();
    return;
  }
  if (suspension.awaited && now != 0) {
    suspension.arrival = std::max(now, request_time_);
    if (MethodRecord** frame = self.top_frame()) suspension.seen_in = *frame;
  }
  suspension.parked = true;
  self.BecomeNative();
  arrived_.notify_all();
  released_.wait(lock, [&] { return !suspension.parked; });
}

// Runs the checkpoint for the threads that are not runnable, which stay suspended meanwhile.
void ThreadList::ServeCheckpoints(Lock& lock) {
  std::vector<HostThread*> claimed;
  const Checkpoint* checkpoint = nullptr;
  for (HostThread* thread : targets_) {
    if (!thread->suspension.checkpoint || !thread->IsStopped()) continue;
    checkpoint = std::exchange(thread->suspension.checkpoint, nullptr);
    thread->suspension.awaited = false;
    claimed.push_back(thread);
  }
  if (claimed.empty()) return;
  HostThread& self = *requester_;
  lock.unlock();
  for (HostThread* thread : claimed) self.RunWithoutSuspending(*checkpoint, *thread);
  lock.lock();
  Release(claimed);
}

Status ThreadList::RunCheckpoint(HostThread& self, const Checkpoint& checkpoint) {
  if (!self.is_runnable() || !self.may_suspend()) {
    return Error{"only a runnable thread, outside a checkpoint, can run a checkpoint"};
  }
  const ScopedTrace slice("RunCheckpoint");
  Lock lock(mutex_);
  TakeTurn(self, lock);
  Request(self, nullptr);
  for (HostThread* thread : targets_) thread->suspension.checkpoint = &checkpoint;
  lock.unlock();
  self.RunWithoutSuspending(checkpoint, self);
  lock.lock();
  Status served = AwaitTargets(lock, [&] { ServeCheckpoints(lock); });
  std::erase_if(targets_, std::not_fn(IsAwaited));
  Release(EndRequest());
  arrived_.wait(lock, [&] { return running_checkpoints_ == 0; });
  EndTurn();
  return served;
}

Pause::Pause(std::unique_ptr<PauseState> state) : state_(std::move(state)) {}
Pause::Pause(Pause&& other) noexcept = default;

Pause::~Pause() {
  if (state_) state_->list.Resume(*state_);
}

std::span<Thread* const> Pause::threads() const { return state_->threads; }

void Pause::VisitRoots(const RootVisitor& visit) const {
  for (Thread* thread : state_->threads) HostThread::From(*thread).VisitRoots(visit);
  if (state_->is_all) state_->list.runtime().VisitSharedRoots(visit);
}

void Pause::VisitWeakRoots(const RootVisitor& visit) const {
  if (state_->is_all) state_->list.runtime().weaks.Visit(visit);
}

}  // namespace gangway::host
