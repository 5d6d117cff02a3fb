#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <vector>

#include <gangway/host/object.h>

#include "waiting.h"

namespace gangway::host {

class HostThread;

// A thread's lock id is from 1 to this.
inline constexpr uint32_t kMaxThreads = 0x7fff;

// Where threads wait for monitors, whose state is otherwise in their objects' lock words.
//
// A stub takes a monitor without telling the runtime, so what a thread held is not known if it
// ended inside one, or was lost in a fork. Its lock id is then an *orphan*: a monitor of that owner
// counts as free, and the id is not given out again until a collection has freed them all.
class Monitors {
 public:
  // How often `thread` has entered the object's monitor.
  static uint32_t EntriesOf(const HostThread& thread, const Object* object);

  // Returns once the owner in `word` has released some contended monitor, or at once if the word
  // has changed. It is a safepoint and a cancellation point.
  void AwaitRelease(HostThread& thread, Object* object, uint32_t word);
  void WakeWaitersOf(uint32_t owner);

  void Orphan(uint32_t lock_id);
  uint32_t orphan_count() const { return orphan_count_; }
  bool ReleaseIfOrphaned(Object* object) const;
  void TakeOrphans(std::vector<uint32_t>& lock_ids);  // In a pause. There is room for them.

  void ForgetWaiters();  // In the child of a fork.

 private:
  // Objects move, so the key is the monitor's owner.
  struct Queue {
    std::mutex mutex;
    os::Condition released;
    uint64_t releases = 0;
  };

  Queue& QueueOf(uint32_t owner) { return queues_[owner % queues_.size()]; }
  bool IsOrphan(uint32_t lock_id) const { return (orphans_[lock_id / 32] >> lock_id % 32) & 1; }

  std::array<Queue, 16> queues_;
  std::array<std::atomic<uint32_t>, (kMaxThreads + 1) / 32> orphans_{};  // A bit for each id.
  std::atomic<uint32_t> orphan_count_ = 0;
};

}  // namespace gangway::host
