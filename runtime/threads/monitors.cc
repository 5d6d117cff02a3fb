// A lock word is nested entries : contended : owner's lock id. Stubs swap between zero and a bare
// id, so either of the other two sends them here.
#include "monitors.h"

#include <algorithm>
#include <bit>
#include <memory>

#include "host_runtime.h"
#include "host_thread.h"

namespace gangway::host {
namespace {

constexpr uint32_t kOwnerMask = kMaxThreads;
constexpr uint32_t kContended = kOwnerMask + 1;
constexpr uint32_t kOneEntry = kContended << 1;
constexpr uint32_t kMaxNested = UINT32_MAX / kOneEntry;

}  // namespace

uint32_t Monitors::EntriesOf(const HostThread& thread, const Object* object) {
  const uint32_t word = object->lock_word.load(std::memory_order_relaxed);
  return (word & kOwnerMask) == thread.lock_id() ? 1 + word / kOneEntry : 0;
}

void Monitors::AwaitRelease(HostThread& thread, Object* object, uint32_t word) {
  Queue& queue = QueueOf(word & kOwnerMask);
  std::unique_lock marking(queue.mutex);
  if (ReleaseIfOrphaned(object)) return;
  if (!object->lock_word.compare_exchange_strong(word, word | kContended)) return;
  const uint64_t releases = queue.releases;
  marking.unlock();

  const ScopedNative blocked(thread);
  std::unique_lock waiting(queue.mutex);
  while (queue.releases == releases) queue.released.WaitOrEnd(waiting);
}

void Monitors::WakeWaitersOf(uint32_t owner) {
  Queue& queue = QueueOf(owner);
  const std::lock_guard lock(queue.mutex);
  ++queue.releases;
  queue.released.NotifyAll();
}

// A waiter looks for the bit under the queue's lock, so it sees the bit or else is woken.
void Monitors::Orphan(uint32_t lock_id) {
  orphans_[lock_id / 32] |= 1U << lock_id % 32;
  ++orphan_count_;
  WakeWaitersOf(lock_id);
}

bool Monitors::ReleaseIfOrphaned(Object* object) const {
  uint32_t word = object->lock_word.load(std::memory_order_relaxed);
  return IsOrphan(word & kOwnerMask) && object->lock_word.compare_exchange_strong(word, 0);
}

void Monitors::TakeOrphans(std::vector<uint32_t>& lock_ids) {
  for (uint32_t i = 0; i < orphans_.size(); ++i) {
    for (uint32_t bits = orphans_[i].exchange(0); bits != 0; bits &= bits - 1) {
      lock_ids.push_back(i * 32 + std::countr_zero(bits));
    }
  }
  orphan_count_ = 0;
}

// A queue holds nothing that the child needs, so the fork does not wait for its lock.
void Monitors::ForgetWaiters() {
  for (Queue& queue : queues_) std::construct_at(&queue);
}

bool HostThread::EnterMonitor(Object* const* slot) {
  for (;;) {
    std::atomic<uint32_t>& lock_word = (*slot)->lock_word;
    uint32_t word = 0;
    if (lock_word.compare_exchange_strong(word, lock_id_, std::memory_order_acquire)) return true;
    if ((word & kOwnerMask) != lock_id_) {
      runtime_.monitors.AwaitRelease(*this, *slot, word);
    } else if (word / kOneEntry == kMaxNested) {
      Raise("java/lang/IllegalMonitorStateException", "a monitor can be entered 65,536 times");
      return false;
    } else {
      lock_word.fetch_add(kOneEntry, std::memory_order_relaxed);
      return true;
    }
  }
}

bool HostThread::ExitMonitor(Object* object) {
  const uint32_t word = object->lock_word.load(std::memory_order_relaxed);
  if ((word & kOwnerMask) != lock_id_) {
    // The caller may be holding a result that is not a root.
    const ScopedNoSuspend no_suspend(*this);
    Raise("java/lang/IllegalMonitorStateException", "this thread does not own the monitor");
    return false;
  }
  if (word >= kOneEntry) {
    object->lock_word.fetch_sub(kOneEntry, std::memory_order_relaxed);
  } else if (object->lock_word.exchange(0, std::memory_order_release) & kContended) {
    runtime_.monitors.WakeWaitersOf(lock_id_);
  }
  return true;
}

void HostThread::ReleaseMonitors() {
  for (Object* object : std::exchange(held_monitors, {})) ExitMonitor(object);
}

bool Thread::Lock(Object* object) {
  if (!object) {
    Raise("java/lang/NullPointerException", "null has no monitor");
    return false;
  }
  HostThread& self = HostThread::From(*this);
  return self.RaiseIfNoMemory([&] {
    std::vector<Object*>& held = self.held_monitors;
    // Before the monitor is taken, so that nothing can fail after.
    if (held.size() == held.capacity()) held.reserve(2 * held.size() + 4);
    Rooted root(*this, object);
    if (!self.EnterMonitor(&root.slot())) return false;
    held.push_back(root.get());
    return true;
  });
}

// JNI does not let MonitorExit release what a synchronized method took.
bool Thread::Unlock(Object* object) {
  HostThread& self = HostThread::From(*this);
  std::vector<Object*>& held = self.held_monitors;
  const auto found = std::find(held.rbegin(), held.rend(), object);
  if (found == held.rend()) {
    const ScopedNoSuspend no_suspend(self);
    Raise(object ? "java/lang/IllegalMonitorStateException" : "java/lang/NullPointerException",
          "this thread has not entered the monitor");
    return false;
  }
  held.erase(std::next(found).base());
  return self.ExitMonitor(object);
}

}  // namespace gangway::host
