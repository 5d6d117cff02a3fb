#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

namespace gangway::os {

// A way to sleep until something changes, with no lock for a fork or a signal to catch held. No
// call is a cancellation point, or changes errno.
class EventCount {
 public:
  // Call it after the change. It never blocks.
  void Announce();

  template <typename Condition>
  void Await(Condition holds) {
    while (!AwaitFor(std::chrono::hours(1), holds)) continue;
  }

  // False if `quiet` passed with no announcement.
  template <typename Condition>
  bool AwaitFor(std::chrono::milliseconds quiet, Condition holds) {
    for (;;) {
      const uint32_t seen = count_.load();
      if (holds()) return true;
      if (!Sleep(seen, quiet)) return holds();
    }
  }

 private:
  // False if the time ran out.
  bool Sleep(uint32_t seen, std::chrono::milliseconds limit);

  std::atomic<uint32_t> count_ = 0;
};

}  // namespace gangway::os
