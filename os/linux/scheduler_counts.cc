#include "scheduler_counts.h"

#include <fcntl.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <cstdio>
#include <ctime>
#include <span>
#include <string_view>

#include "this_thread.h"

namespace gangway::os {
namespace {

bool IsInProc(int descriptor) {
  constexpr unsigned kProcMagic = 0x9fa0;
  struct statfs system;
  return fstatfs(descriptor, &system) == 0 && system.f_type == kProcMagic;
}

// Empty if the file cannot be read. Another thread may close the descriptor and reuse its number.
// So the read is of a kind that takes nothing from a pipe and moves no offset, and a file that has
// turned out to be another is left open.
std::string_view ReadTaskFile(int32_t thread_id, const char* name, std::span<char> room) {
  const NoCancellation no_cancellation;
  std::array<char, 64> path;
  std::snprintf(path.data(), path.size(), "/proc/self/task/%d/%s", thread_id, name);
  const int file = open(path.data(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  const ssize_t size = pread(file, room.data(), room.size(), 0);
  if (!IsInProc(file)) return {};
  close(file);
  return {room.data(), size > 0 ? static_cast<size_t>(size) : 0};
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

}  // namespace

std::optional<uint64_t> RunningTime(int32_t thread_id) {
  // Linux's id for the scheduler's clock of one thread, as pthread_getcpuclockid would give it.
  constexpr uint32_t kPerThreadSchedulerClock = 6;
  const auto clock =
      static_cast<clockid_t>(~static_cast<uint32_t>(thread_id) << 3 | kPerThreadSchedulerClock);
  timespec time{};
  if (thread_id <= 0 || clock_gettime(clock, &time) != 0) return std::nullopt;
  return static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec;
}

std::optional<uint64_t> QueuedTime(int32_t thread_id) {
  // The fields are time running, time queued and turns taken. They are all 0 if none is kept.
  std::array<char, 128> room;
  const std::string_view fields = ReadTaskFile(thread_id, "schedstat", room);
  if (fields.starts_with("0 0 0")) return std::nullopt;
  return NumberAfter(fields, " ");
}

std::optional<Sleeps> CountSleeps(int32_t thread_id) {
  std::array<char, 4096> room;
  const std::string_view status = ReadTaskFile(thread_id, "status", room);
  const std::optional<uint64_t> begun = NumberAfter(status, "\nvoluntary_ctxt_switches:\t");
  if (!begun) return std::nullopt;
  return Sleeps{*begun, status.find("\nState:\tR") == std::string_view::npos};
}

}  // namespace gangway::os
