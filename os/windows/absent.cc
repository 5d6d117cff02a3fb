// What Windows does not have: forks, cancellation, perf, and exact counts from its scheduler.
#include "fork_hooks.h"
#include "no_cancellation.h"
#include "profiler_log.h"
#include "scheduler_counts.h"

namespace gangway::os {

bool AddForkHooks(const ForkHooks& /*hooks*/) { return true; }

NoCancellation::NoCancellation() = default;
NoCancellation::~NoCancellation() = default;

Result<std::unique_ptr<ProfilerLog>> ProfilerLog::Create() {
  return Error{"the code cache's `perf_map` option needs Linux", ErrorCode::kUnsupported};
}

std::optional<uint64_t> RunningTime(int32_t /*thread_id*/) { return std::nullopt; }
std::optional<uint64_t> QueuedTime(int32_t /*thread_id*/) { return std::nullopt; }
std::optional<Sleeps> CountSleeps(int32_t /*thread_id*/) { return std::nullopt; }

}  // namespace gangway::os
