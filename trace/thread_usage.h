// What the scheduler knows of a thread, which tells a slow thread from one that was kept waiting.
#pragma once

#include <cstdint>
#include <optional>

namespace gangway::trace_internal {

// A part is missing if the thread has gone or the kernel does not keep it.
struct ThreadUsage {
  uint64_t time = 0;                 // TraceNow() just after the rest was read.
  std::optional<uint64_t> running;   // Nanoseconds on a processor.
  std::optional<uint64_t> queued;    // Nanoseconds ready to run, but waiting for a processor.
  std::optional<uint64_t> wake_ups;  // How many times it has slept and woken.
  bool asleep = false;
};

ThreadUsage ReadThreadUsage(int32_t thread_id);

// How much of the time from `before` until `arrival` the thread spent running or sleeping. `after`
// was read some time after `arrival`. Where the figures leave doubt, the result is too small.
uint64_t OwnTime(const ThreadUsage& before, const ThreadUsage& after, uint64_t arrival);

constexpr uint64_t Excess(uint64_t a, uint64_t b) { return a > b ? a - b : 0; }

}  // namespace gangway::trace_internal
