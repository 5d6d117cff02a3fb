// What the scheduler has counted for one thread of this process. Each gives nothing if the thread
// has gone, or the system does not say. None allocates, or is a cancellation point.
#pragma once

#include <cstdint>
#include <optional>

namespace gangway::os {

// Nanoseconds on a processor.
std::optional<uint64_t> RunningTime(int32_t thread_id);

// Nanoseconds ready to run, but waiting for a processor.
std::optional<uint64_t> QueuedTime(int32_t thread_id);

struct Sleeps {
  uint64_t begun;
  bool is_asleep;
};
std::optional<Sleeps> CountSleeps(int32_t thread_id);

}  // namespace gangway::os
