// What Windows does not have: forks, cancellation, perf, and exact counts from its scheduler.
#include "profiler_log.h"
#include "scheduler_counts.h"
#include "this_process.h"
#include "this_thread.h"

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
