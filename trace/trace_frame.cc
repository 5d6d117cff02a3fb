// Measures a pause or a frame as it happens.
#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>

#include "errors.h"
#include "frame_record.h"
#include "gangway/trace.h"
#include "scheduler_counts.h"
#include "this_thread.h"
#include "thread_buffer.h"
#include "thread_usage.h"
#include "trace_session.h"

namespace gangway {

using trace_internal::Clipped;
using trace_internal::Excess;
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

namespace {

using trace_internal::OpenFrame;
using trace_internal::ThreadRecord;

// Without memory the whole frame is lost, as a part of it would put the blame in the wrong place.
template <typename Work>
void AddToFrame(OpenFrame*& frame, Work work) {
  if (frame == nullptr) return;
  const os::ErrnoKeeper errno_keeper;
  const uint64_t entered = TraceNow();
  if (IfMemoryAllows([&] { work(entered); })) {
    frame->record.excused += TraceNow() - entered;
  } else {
    delete std::exchange(frame, nullptr);
    trace_internal::CountLoss();
  }
}

ThreadRecord Measure(const OpenFrame& frame, const TraceArrival& arrival, uint64_t time) {
  ThreadRecord thread{.name = std::string(Clipped(arrival.thread_name)),
                      .native = std::string(Clipped(arrival.native)),
                      .wait = Excess(time, frame.record.start),
                      .id = arrival.thread_id};
  if (thread.name.empty()) thread.name = "thread " + std::to_string(arrival.thread_id);
  if (const auto found = frame.awaited.find(arrival.thread_id); found != frame.awaited.end()) {
    const auto& [before, in_native] = found->second;
    // A thread that had arrived before it was looked at gave no sign of where it had been.
    if (time > before.time) {
      thread.in_native_from_start = in_native;
      thread.own = OwnTime(before, ReadThreadUsage(arrival.thread_id), time);
    }
  }
  return thread;
}

}  // namespace

void TraceFrame::Open(std::string_view name, std::chrono::nanoseconds budget) {
  // Perfetto drops times near the top of the range, where "no budget" would put the expected end.
  constexpr std::chrono::nanoseconds kLongestBudget = std::chrono::hours(24);
  const uint32_t state = trace_internal::state.load(std::memory_order_relaxed);
  if (state == 0) return;
  const os::ErrnoKeeper errno_keeper;
  if (!IfMemoryAllows([&] { frame_ = new OpenFrame{state, {std::string(Clipped(name))}}; })) {
    return trace_internal::CountLoss();
  }
  frame_->record.budget = std::clamp(budget, {}, kLongestBudget).count();
  frame_->owner_queued = os::QueuedTime(TraceThreadId());
  frame_->record.start = TraceNow();
}

void TraceFrame::Await(int32_t thread_id, bool in_native) {
  AddToFrame(frame_, [&](uint64_t) {
    frame_->awaited[thread_id] = {ReadThreadUsage(thread_id), in_native};
  });
}

void TraceFrame::Arrive(const TraceArrival& arrival) {
  AddToFrame(frame_, [&](uint64_t now) {
    frame_->record.threads.push_back(Measure(*frame_, arrival, std::min(arrival.time, now)));
  });
}

void TraceFrame::Close() {
  const os::ErrnoKeeper errno_keeper;
  const std::unique_ptr<OpenFrame> frame(std::exchange(frame_, nullptr));
  trace_internal::FrameRecord& record = frame->record;
  record.duration = TraceNow() - record.start;
  if (record.duration > record.budget && frame->owner_queued) {
    record.excused += Excess(os::QueuedTime(TraceThreadId()).value_or(0), *frame->owner_queued);
  }
  RecordFrame(std::move(record), frame->state_at_start);
}

}  // namespace gangway
