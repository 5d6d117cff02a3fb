// Monitors live in the lock word alone: nested entries : contended : owner's lock id. Stubs swap
// between zero and a bare id, so either of the other two sends them here.
#include <algorithm>

#include "host_runtime.h"
#include "host_thread.h"

namespace gangway::host {
namespace {

constexpr uint32_t kOwnerMask = ThreadList::kMaxThreads;
constexpr uint32_t kContended = kOwnerMask + 1;
constexpr uint32_t kOneEntry = kContended << 1;
constexpr uint32_t kMaxNested = UINT32_MAX / kOneEntry;

MonitorQueue& QueueOf(HostRuntime& runtime, uint32_t word) {
  return runtime.monitor_queues[(word & kOwnerMask) % runtime.monitor_queues.size()];
}

// Returns once the owner has released some contended monitor, or at once if the word has changed.
void AwaitRelease(HostThread& thread, Object* object, uint32_t word) {
  MonitorQueue& queue = QueueOf(thread.host(), word);
  std::unique_lock marking(queue.mutex);
  if (!object->lock_word.compare_exchange_strong(word, word | kContended)) return;
  const uint64_t releases = queue.releases;
  marking.unlock();

  const ScopedNative blocked(thread);
  std::unique_lock waiting(queue.mutex);
  queue.released.wait(waiting, [&] { return queue.releases != releases; });
}

}  // namespace

bool HostThread::EnterMonitor(Object* const* slot) {
  for (;;) {
    std::atomic<uint32_t>& lock_word = (*slot)->lock_word;
    uint32_t word = 0;
    if (lock_word.compare_exchange_strong(word, lock_id_, std::memory_order_acquire)) return true;
    if ((word & kOwnerMask) != lock_id_) {
      AwaitRelease(*this, *slot, word);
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
    MonitorQueue& queue = QueueOf(runtime_, word);
    const std::lock_guard lock(queue.mutex);
    ++queue.releases;
    queue.released.notify_all();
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
  Rooted root(*this, object);
  if (!self.EnterMonitor(&root.slot())) return false;
  self.held_monitors.push_back(root.get());
  return true;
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
