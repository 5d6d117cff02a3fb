#include "thread_usage.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <ctime>
#include <string>
#include <string_view>

#include "gangway/trace.h"

namespace gangway::trace_internal {
namespace {

// Empty if the file cannot be read.
std::string ReadTaskFile(int32_t thread_id, const char* name) {
  const std::string path = "/proc/self/task/" + std::to_string(thread_id) + "/" + name;
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  std::array<char, 4096> bytes;
  const ssize_t size = read(file, bytes.data(), bytes.size());
  close(file);
  return {bytes.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))};
}

std::optional<uint64_t> NumberAfter(std::string_view text, std::string_view label) {
  const size_t at = text.find(label);
  if (at == std::string_view::npos) return std::nullopt;
  uint64_t number = 0;
  const char* digits = text.data() + at + label.size();
  if (std::from_chars(digits, text.data() + text.size(), number).ec != std::errc()) {
    return std::nullopt;
  }
  return number;
}

std::optional<uint64_t> ReadRunningTime(int32_t thread_id) {
  // Linux's id for the scheduler's clock of one thread, as pthread_getcpuclockid would give it.
  constexpr uint32_t kPerThreadSchedulerClock = 6;
  const auto clock =
      static_cast<clockid_t>(~static_cast<uint32_t>(thread_id) << 3 | kPerThreadSchedulerClock);
  timespec time{};
  if (thread_id <= 0 || clock_gettime(clock, &time) != 0) return std::nullopt;
  return static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec;
}

// A sleep that is still going on is left out, so that parking at the safepoint does not count and
// a sleep that began before the pause does.
void ReadSleeps(int32_t thread_id, ThreadUsage& usage) {
  const std::string status = ReadTaskFile(thread_id, "status");
  const std::optional<uint64_t> sleeps = NumberAfter(status, "\nvoluntary_ctxt_switches:\t");
  if (!sleeps) return;
  usage.asleep = status.find("\nState:\tR") == std::string::npos;
  usage.wake_ups = Excess(*sleeps, usage.asleep ? 1 : 0);
}

}  // namespace

std::optional<uint64_t> ReadQueuedTime(int32_t thread_id) {
  // The fields are time running, time queued and turns taken. They are all 0 if none is kept.
  const std::string fields = ReadTaskFile(thread_id, "schedstat");
  if (fields.starts_with("0 0 0")) return std::nullopt;
  return NumberAfter(fields, " ");
}

ThreadUsage ReadThreadUsage(int32_t thread_id) {
  ThreadUsage usage;
  ReadSleeps(thread_id, usage);
  usage.queued = ReadQueuedTime(thread_id);
  usage.running = ReadRunningTime(thread_id);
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
