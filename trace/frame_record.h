// A finished pause or frame, and the rules that say why it was late. Times are in nanoseconds.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace gangway::trace_internal {

struct ThreadRecord {
  std::string name;
  std::string native;
  bool in_native_from_start = true;
  uint64_t wait = 0;  // From the frame's start until the thread arrived.
  uint64_t own = 0;   // The part of `wait` in which it is known to have run or slept.
  int32_t id = 0;
};

struct FrameRecord {
  std::string name;
  uint64_t start = 0;
  uint64_t budget = 0;
  uint64_t duration = 0;
  uint64_t excused = 0;  // What the frame's owner spent queued for a processor, or on tracing.
  std::vector<ThreadRecord> threads;
};

// Until the last thread arrived.
uint64_t LongestWait(const FrameRecord& frame);

// Perfetto's jank bits.
int32_t Jank(const FrameRecord& frame);
int32_t Jank(const FrameRecord& frame, const ThreadRecord& thread);

// Whether the native that the thread was in is what made it late.
bool IsNativeToBlame(const FrameRecord& frame, const ThreadRecord& thread);

size_t SizeInMemory(const FrameRecord& frame);

}  // namespace gangway::trace_internal
