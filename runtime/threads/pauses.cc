// Stopping one thread, or all of them, until a Pause is destroyed.

#include "host_runtime.h"
#include "host_thread.h"
#include "this_thread.h"
#include "thread_list.h"

namespace gangway::host {
namespace {

void TraceArrivals(std::span<HostThread* const> threads, TraceFrame& trace) {
  const os::NoCancellation no_cancellation;
  for (const HostThread* thread : threads) {
    const Suspension& s = thread->suspension;
    IfMemoryAllows([&] {
      const std::string native = s.seen_in ? ToString(s.seen_in->method()) : "";
      trace.Arrive(
          {thread->trace_id(), thread->name(), s.awaited ? TraceNow() : s.arrival, native});
    });
  }
}

}  // namespace

// From its return on, ending the pause undoes all that it did.
std::unique_ptr<PauseState> ThreadList::BeginPause(HostThread& self, const Thread* only) {
  const bool is_outermost = !only && full_pauses_ == 0;
  std::unique_ptr<PauseState> pause = is_outermost ? std::move(spare_pause_) : nullptr;
  if (!pause) pause = std::make_unique<PauseState>(*this);
  pause->threads.reserve(only ? 1 : threads_.capacity());
  if (is_outermost && IsTracing()) {
    IfMemoryAllows([&] { pause->trace.emplace("pause", runtime_.options.pause_budget); });
  }
  pause->owner = &self;
  pause->is_all = !only;
  pause->is_stopping = true;
  pause->next = std::exchange(pauses_, pause.get());
  if (pause->is_all) {
    ++full_pauses_;
    ++turn_depth_;
  }
  Request(self, only);
  return pause;
}

void ThreadList::NoteArrivals(TraceFrame* trace, bool is_first_scan) {
  const os::NoCancellation no_cancellation;
  for (HostThread* thread : targets_) {
    Suspension& suspension = thread->suspension;
    if (!suspension.awaited) continue;
    if (thread->IsStopped()) {
      suspension.awaited = false;
      if (trace && !is_first_scan && suspension.arrival == 0) suspension.arrival = TraceNow();
    } else if (trace) {
      if (const MethodRecord* native = thread->PeekAtNative()) suspension.seen_in = native;
      if (!is_first_scan) continue;
      IfMemoryAllows([&] { trace->Await(thread->trace_id(), suspension.seen_in != nullptr); });
    }
  }
}

void ThreadList::TakeTargets(PauseState& pause) {
  pause.threads.assign(targets_.begin(), targets_.end());
  if (pause.is_all) pause.threads.push_back(pause.owner);
  pause.is_stopping = false;
  EndRequest();
}

// A failure, a cancellation and an exception all leave through the Pause's destructor. Until then
// the request is under way, so a target that never stopped can still detach.
Result<Pause> ThreadList::Suspend(HostThread& self, const Thread* only, std::string_view reason) {
  if (!self.is_runnable() || !self.may_suspend()) {
    return Error{"only a runnable thread, outside a checkpoint, can suspend others",
                 ErrorCode::kBadState};
  }
  if (only == &self) return Error{"a thread cannot suspend itself"};
  os::CancellationPoint();
  const Turn turn(*this, self);
  const ScopedTrace slice(only ? "Suspend" : "SuspendAll",
                          [&](TraceAnnotations& a) { a.Add("reason", reason); });
  Pause pause(nullptr);
  Lock lock(mutex_);
  pause.state_ = BeginPause(self, only);
  struct {
    TraceFrame* trace;
    bool is_first = true;
  } scan = {pause.state_->trace ? &*pause.state_->trace : nullptr};
  // Two captures fit inside a std::function, which then allocates nothing.
  const Status stopped = AwaitTargets(
      lock, [this, &scan] { NoteArrivals(scan.trace, std::exchange(scan.is_first, false)); });
  if (scan.trace) TraceArrivals(targets_, *scan.trace);
  if (!stopped) return stopped.error();
  if (only && targets_.empty()) {
    return Error{"the thread to suspend is not attached", ErrorCode::kNotFound};
  }
  TakeTargets(*pause.state_);
  return pause;
}

void ThreadList::EndPause(PauseState& pause) {
  if (pause.is_stopping) TakeTargets(pause);
  PauseState** link = &pauses_;
  while (*link != &pause) link = &(*link)->next;
  *link = pause.next;
  if (pause.is_all) {
    // Threads that attached during the pause are held by it too.
    Release(threads_, pause.owner);
    --full_pauses_;
    EndTurn();
  } else if (!pause.threads.empty()) {
    HostThread* const thread = &HostThread::From(*pause.threads.front());
    Release({&thread, 1});
  }
  pause.owner = nullptr;
  pause.is_all = false;
  pause.threads.clear();
}

void ThreadList::EndPausesOf(const HostThread& owner) {
  for (PauseState* pause = pauses_; pause;) {
    PauseState& visited = *std::exchange(pause, pause->next);
    if (visited.owner == &owner) EndPause(visited);
  }
}

void ThreadList::Resume(std::unique_ptr<PauseState> pause) {
  Lock lock(mutex_);
  const bool was_all = pause->is_all;
  EndPause(*pause);
  if (pause->trace) {
    lock.unlock();
    const os::NoCancellation no_cancellation;
    pause->trace.reset();
    lock.lock();
  }
  if (was_all && !spare_pause_) spare_pause_ = std::move(pause);
}

Pause::Pause(std::unique_ptr<PauseState> state) : state_(std::move(state)) {}
Pause::Pause(Pause&& other) noexcept = default;

Pause::~Pause() {
  if (!state_ || !state_->owner) return;
  ThreadList& list = state_->list;
  list.Resume(std::move(state_));
}

std::span<Thread* const> Pause::threads() const { return state_->threads; }

void Pause::VisitRoots(const RootVisitor& visit) const {
  for (Thread* thread : state_->threads) HostThread::From(*thread).VisitRoots(visit);
  if (state_->is_all) state_->list.runtime().VisitSharedRoots(visit);
}

void Pause::VisitWeakRoots(const RootVisitor& visit) const {
  if (state_->is_all) state_->list.runtime().VisitSharedWeakRoots(visit);
}

}  // namespace gangway::host
