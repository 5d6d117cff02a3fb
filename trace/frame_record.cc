#include "frame_record.h"

#include <algorithm>

#include "perfetto_fields.h"
#include "thread_usage.h"

namespace gangway::trace_internal {

uint64_t LongestWait(const FrameRecord& frame) {
  uint64_t longest = 0;
  for (const ThreadRecord& thread : frame.threads) longest = std::max(longest, thread.wait);
  return longest;
}

int32_t Jank(const FrameRecord& frame, const ThreadRecord& thread) {
  if (thread.wait <= frame.budget) return perfetto::kJankNone;
  return thread.own > frame.budget ? perfetto::kJankAppDeadline : perfetto::kJankUnknown;
}

// A cause is named only if it would have made the frame late on an idle machine too.
int32_t Jank(const FrameRecord& frame) {
  if (frame.duration <= frame.budget) return perfetto::kJankNone;
  int32_t jank = 0;
  uint64_t slowest = 0;
  for (const ThreadRecord& thread : frame.threads) {
    jank |= Jank(frame, thread) & perfetto::kJankAppDeadline;
    slowest = std::max(slowest, thread.own);
  }
  // The work has what the threads left of the budget, or all of it if they are to blame as well.
  const uint64_t allowed = jank != 0 ? frame.budget : Excess(frame.budget, slowest);
  const uint64_t work = Excess(frame.duration, LongestWait(frame) + frame.excused);
  if (work > allowed) jank |= perfetto::kJankCompositorCpuDeadline;
  return jank != 0 ? jank : perfetto::kJankUnknown;
}

bool IsNativeToBlame(const FrameRecord& frame, const ThreadRecord& thread) {
  return Jank(frame, thread) == perfetto::kJankAppDeadline && thread.in_native_from_start &&
         !thread.native.empty();
}

size_t SizeInMemory(const FrameRecord& frame) {
  size_t size = sizeof(frame) + frame.name.size();
  for (const ThreadRecord& thread : frame.threads) {
    size += sizeof(thread) + thread.name.size() + thread.native.size();
  }
  return size;
}

}  // namespace gangway::trace_internal
