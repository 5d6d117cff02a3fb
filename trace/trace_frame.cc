// Measures a pause or a frame as it happens.
#include <algorithm>
#include <memory>
#include <optional>
#include <unordered_map>
#include <utility>

#include "errno_keeper.h"
#include "frame_record.h"
#include "gangway/trace.h"
#include "thread_buffer.h"
#include "thread_recorder.h"
#include "thread_usage.h"

namespace gangway {

using trace_internal::Clipped;
using trace_internal::ErrnoKeeper;
using trace_internal::Excess;
using trace_internal::ReadQueuedTime;
using trace_internal::ReadThreadUsage;

struct trace_internal::OpenFrame {
  struct Awaited {
    ThreadUsage usage;
    bool in_native;
  };

  uint32_t state_at_start;
  FrameRecord record;
  std::optional<uint64_t> owner_queued;
  std::unordered_map<int32_t, Awaited> awaited;
};

void TraceFrame::Open(std::string_view name, std::chrono::nanoseconds budget) {
  // Perfetto drops times near the top of the range, where "no budget" would put the expected end.
  constexpr std::chrono::nanoseconds kLongestBudget = std::chrono::hours(24);
  const uint32_t state = trace_internal::state.load(std::memory_order_relaxed);
  if (state == 0) return;
  const ErrnoKeeper errno_keeper;
  frame_ = new trace_internal::OpenFrame{state};
  frame_->record.name = Clipped(name);
  frame_->record.budget = std::clamp(budget, {}, kLongestBudget).count();
  frame_->owner_queued = ReadQueuedTime(TraceThreadId());
  frame_->record.start = TraceNow();
}

void TraceFrame::Await(int32_t thread_id, bool in_native) {
  if (frame_ == nullptr) return;
  const ErrnoKeeper errno_keeper;
  const uint64_t entered = TraceNow();
  frame_->awaited[thread_id] = {ReadThreadUsage(thread_id), in_native};
  frame_->record.excused += TraceNow() - entered;
}

void TraceFrame::Arrive(const TraceArrival& arrival) {
  if (frame_ == nullptr) return;
  const ErrnoKeeper errno_keeper;
  const uint64_t entered = TraceNow();
  const uint64_t time = std::min(arrival.time, entered);
  trace_internal::ThreadRecord thread{.name = std::string(Clipped(arrival.thread_name)),
                                      .native = std::string(Clipped(arrival.native)),
                                      .wait = Excess(time, frame_->record.start)};
  if (thread.name.empty()) thread.name = "thread " + std::to_string(arrival.thread_id);
  if (const auto found = frame_->awaited.find(arrival.thread_id); found != frame_->awaited.end()) {
    const auto& [before, in_native] = found->second;
    // A thread that had arrived before it was looked at gave no sign of where it had been.
    if (time > before.time) {
      thread.in_native_from_start = in_native;
      thread.own = OwnTime(before, ReadThreadUsage(arrival.thread_id), time);
    }
  }
  frame_->record.threads.push_back(std::move(thread));
  frame_->record.excused += TraceNow() - entered;
}

void TraceFrame::Close() {
  const ErrnoKeeper errno_keeper;
  const std::unique_ptr<trace_internal::OpenFrame> frame(std::exchange(frame_, nullptr));
  trace_internal::FrameRecord& record = frame->record;
  record.duration = TraceNow() - record.start;
  if (record.duration > record.budget && frame->owner_queued) {
    record.excused += Excess(ReadQueuedTime(TraceThreadId()).value_or(0), *frame->owner_queued);
  }
  RecordFrame(std::move(record), frame->state_at_start);
}

}  // namespace gangway
