// Running a function once for each thread.
#include <algorithm>

#include "host_runtime.h"
#include "host_thread.h"
#include "this_thread.h"
#include "thread_list.h"

namespace gangway::host {

// The requester has the turn until this ends, so no collector can be running.
void ThreadList::RunOwnCheckpoint(HostThread& self, Lock& lock) {
  const os::NoCancellation no_cancellation;
  const Checkpoint& checkpoint = *self.suspension.checkpoint;
  self.suspension = {.runs_checkpoint = true};
  self.SetSuspendFlag(false);
  lock.unlock();
  const ScopeExit end([&] {
    lock.lock();
    self.suspension.runs_checkpoint = false;
    arrived_.NotifyAll();
  });
  self.RunWithoutSuspending(checkpoint, self);
}

// Runs the checkpoint for the threads that are not runnable, which stay suspended meanwhile.
void ThreadList::ServeCheckpoints(Lock& lock, std::vector<HostThread*>& claimed) {
  claimed.clear();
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
  const ScopeExit end([&] {
    lock.lock();
    Release(claimed);
  });
  for (HostThread* thread : claimed) self.RunWithoutSuspending(*checkpoint, *thread);
}

// Other threads run a function that lies in the caller's frame, so the caller cannot be cancelled.
Status ThreadList::RunCheckpoint(HostThread& self, const Checkpoint& checkpoint) {
  if (!self.is_runnable() || !self.may_suspend()) {
    return Error{"only a runnable thread, outside a checkpoint, can run a checkpoint",
                 ErrorCode::kBadState};
  }
  const os::NoCancellation no_cancellation;
  const ScopedTrace slice("RunCheckpoint");
  const Turn turn(*this, self);
  Lock lock(mutex_);
  std::vector<HostThread*> claimed;
  claimed.reserve(threads_.size());
  Request(self, nullptr);
  for (HostThread* thread : targets_) thread->suspension.checkpoint = &checkpoint;
  const ScopeExit end([&] {
    if (!lock) lock.lock();
    std::erase_if(targets_, [](const HostThread* t) { return !t->suspension.awaited; });
    Release(targets_);
    EndRequest();
    arrived_.Wait(lock, [&] {
      return std::ranges::none_of(threads_, [](auto* t) { return t->suspension.runs_checkpoint; });
    });
  });
  lock.unlock();
  self.RunWithoutSuspending(checkpoint, self);
  lock.lock();
  return AwaitTargets(lock, [&] { ServeCheckpoints(lock, claimed); });
}

}  // namespace gangway::host
