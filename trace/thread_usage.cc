#include "thread_usage.h"

#include <algorithm>

#include "gangway/trace.h"
#include "scheduler_counts.h"

namespace gangway::trace_internal {

ThreadUsage ReadThreadUsage(int32_t thread_id) {
  ThreadUsage usage;
  // A sleep that is still going on is left out, so that parking at the safepoint does not count and
  // a sleep that began before the pause does.
  if (const std::optional<os::Sleeps> sleeps = os::CountSleeps(thread_id)) {
    usage.asleep = sleeps->is_asleep;
    usage.wake_ups = Excess(sleeps->begun, usage.asleep ? 1 : 0);
  }
  usage.queued = os::QueuedTime(thread_id);
  usage.running = os::RunningTime(thread_id);
  usage.time = TraceNow();
  return usage;
}

uint64_t OwnTime(const ThreadUsage& before, const ThreadUsage& after, uint64_t arrival) {
  const uint64_t elapsed = Excess(arrival, before.time);
  uint64_t own = 0;
  if (before.running && after.running) own = Excess(*after.running, *before.running);
  // A thread that arrives by entering a normal native runs on, and that holds nobody up.
  if (!after.asleep) own = Excess(own, Excess(after.time, arrival));

  // Time that is neither running nor queued may be sleep, or may have been taken by a hypervisor.
  // It counts only against a thread that is known to have slept.
  const bool slept = before.wake_ups && after.wake_ups && *after.wake_ups > *before.wake_ups;
  if (slept && before.queued && after.queued) {
    own = std::max(own, Excess(elapsed, Excess(*after.queued, *before.queued)));
  }
  return std::min(own, elapsed);
}

}  // namespace gangway::trace_internal
