// Who is attached: births, departures, shutting down and forks.
#include "thread_list.h"

#include <algorithm>
#include <bit>
#include <chrono>

#include "host_runtime.h"
#include "host_thread.h"

namespace gangway::host {
namespace {

constexpr size_t kRetiredThreads = 1024;

}  // namespace

ThreadList::ThreadList(HostRuntime& runtime) : runtime_(runtime) {}
ThreadList::~ThreadList() = default;

void ThreadList::MakeRoomFor(size_t thread_count) {
  const size_t room = std::bit_ceil(thread_count);
  threads_.reserve(room);
  free_ids_.reserve(room);
  queue_.reserve(room);
  targets_.reserve(room);
  if (!spare_pause_) spare_pause_ = std::make_unique<PauseState>(*this);
  spare_pause_->threads.reserve(room);
}

Result<uint32_t> ThreadList::Admit(bool even_if_closed) {
  const Lock lock(mutex_);
  if (closed_ && !even_if_closed) {
    return Error{"the runtime is shutting down", ErrorCode::kBadState};
  }
  if (free_ids_.empty()) {
    if (next_id_ > kMaxThreads) {
      return Error{"32,767 threads are attached, which is the limit", ErrorCode::kBadState};
    }
    MakeRoomFor(next_id_);
    free_ids_.push_back(next_id_++);
  }
  const uint32_t id = free_ids_.back();
  free_ids_.pop_back();
  ++births_;
  return id;
}

// The count of births is zero already if the thread has forked in the embedder's on_attach.
void ThreadList::Register(HostThread& thread) {
  const Lock lock(mutex_);
  thread.SetWatched(watching_);
  for (int i = 0; i < full_pauses_; ++i) Raise(thread);
  threads_.push_back(&thread);
  births_ = std::max(births_ - 1, 0);
  departed_.NotifyAll();
}

void ThreadList::CancelBirth(uint32_t lock_id) {
  const Lock lock(mutex_);
  free_ids_.push_back(lock_id);
  births_ = std::max(births_ - 1, 0);
  departed_.NotifyAll();
}

// The thread is runnable, so a request may be waiting for it but none has counted it as stopped.
void ThreadList::Unregister(std::unique_ptr<HostThread> thread) {
  std::list<std::unique_ptr<HostThread>> forgotten;  // It dies outside the lock.
  const Lock lock(mutex_);
  EndPausesOf(*thread);
  while (requester_ == thread.get()) EndTurn();
  std::erase(threads_, thread.get());
  std::erase(targets_, thread.get());
  if (thread->may_hold_unknown_monitors) {
    runtime_.monitors.Orphan(thread->lock_id());
  } else {
    free_ids_.push_back(thread->lock_id());
  }
  if (thread->checked()) IfMemoryAllows([&] { retired_.push_back(std::move(thread)); });
  if (retired_.size() > kRetiredThreads) {
    forgotten.splice(forgotten.end(), retired_, retired_.begin());
  }
  arrived_.NotifyAll();
  departed_.NotifyAll();
}

bool ThreadList::HasOthersThan(const HostThread* self) {
  const Lock lock(mutex_);
  return births_ + threads_.size() > (self ? 1U : 0U);
}

void ThreadList::ReuseOrphanedIds() {
  const Lock lock(mutex_);
  runtime_.monitors.TakeOrphans(free_ids_);
}

void ThreadList::SetWatching(bool watching) {
  const Lock lock(mutex_);
  watching_ = watching;
  for (HostThread* thread : threads_) thread->SetWatched(watching);
}

bool ThreadList::BeginShutdown() {
  Lock lock(mutex_);
  closed_ = true;
  departed_.Wait(lock, [&] { return shutdown_ != Shutdown::kUnderWay || halted_; });
  if (shutdown_ == Shutdown::kDone || halted_) return false;
  shutdown_ = Shutdown::kUnderWay;
  return true;
}

void ThreadList::EndShutdown() {
  const Lock lock(mutex_);
  shutdown_ = Shutdown::kDone;
  departed_.NotifyAll();
}

bool ThreadList::HasShutDown() {
  const Lock lock(mutex_);
  return shutdown_ == Shutdown::kDone || halted_;
}

bool ThreadList::Drain() {
  Lock lock(mutex_);
  departed_.Wait(lock,
                 [&] { return births_ == 0 && std::ranges::all_of(threads_, &Thread::is_daemon); });
  if (!threads_.empty()) HaltLocked(nullptr);
  return halted_;
}

void ThreadList::Halt(const HostThread* self) {
  const Lock lock(mutex_);
  HaltLocked(self);
}

void ThreadList::HaltLocked(const HostThread* self) {
  closed_ = true;
  halted_ = true;
  for (HostThread* thread : threads_) {
    if (thread != self) Raise(*thread);
  }
  Barrier();
  released_.NotifyAll();
  departed_.NotifyAll();
}

bool ThreadList::IsPausedByAnother(const HostThread* self) const {
  for (const PauseState* pause = pauses_; pause; pause = pause->next) {
    if (pause->is_all && !pause->is_stopping && pause->owner != self) return true;
  }
  return false;
}

// The default heap's lock keeps a fork out of a collection. Of another heap, all that is known is
// that it collects in a pause. The wait has an end, since the pause may be waiting for the fork.
void ThreadList::LockForFork(const HostThread* self) {
  Lock lock(mutex_);
  if (!dynamic_cast<const DefaultHeap*>(&runtime_.heap())) {
    const auto start = std::chrono::steady_clock::now();
    fork_waits_ = true;
    while (IsPausedByAnother(self) &&
           std::chrono::steady_clock::now() - start < runtime_.options.suspend_timeout) {
      turns_.WaitFor(lock, std::chrono::milliseconds(1));
    }
    fork_waits_ = false;
    turns_.NotifyAll();
  }
  lock.release();
}

// The other threads stopped anywhere, so their records are not touched again, even to free them.
void ThreadList::KeepOnly(HostThread* self) {
  for (os::Condition* condition : {&arrived_, &released_, &turns_, &departed_}) {
    condition->ForgetWaiters();
  }
  auto is_other = [&](const Thread* thread) { return thread != self; };
  for (const HostThread* thread : threads_) {
    if (is_other(thread)) runtime_.monitors.Orphan(thread->lock_id());
  }
  std::erase_if(threads_, is_other);
  queue_.clear();
  targets_.clear();
  births_ = 0;
  if (shutdown_ == Shutdown::kUnderWay) shutdown_ = Shutdown::kNotBegun;

  for (PauseState** link = &pauses_; *link;) {
    PauseState& pause = **link;
    if (is_other(pause.owner)) {
      *link = pause.next;
    } else {
      std::erase_if(pause.threads, is_other);
      link = &pause.next;
    }
  }
  if (is_other(requester_)) {
    requester_ = nullptr;
    turn_depth_ = 0;
    full_pauses_ = 0;
  }
  if (self) self->ResumeInChild();
}

}  // namespace gangway::host
