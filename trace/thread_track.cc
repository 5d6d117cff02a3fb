#include "thread_track.h"

#include <algorithm>
#include <protozero/pbf_builder.hpp>
#include <utility>

#include "errors.h"

namespace gangway::trace_internal {
namespace {

bool IsAnnotation(const Record& record) {
  return record.kind != RecordKind::kBegin && record.kind != RecordKind::kEnd;
}

// Of a line in the list format, what lies between the last of `separators` and the descriptor.
std::string NameAfter(std::string_view separators, std::string_view native) {
  const std::string_view head = native.substr(0, native.find('('));
  const std::string_view name = head.substr(head.find_last_of(separators) + 1);
  return std::string(name.empty() ? native : name);
}

// Perfetto cuts a label to the width of its bar, so the method's own name goes first.
std::string LateSliceName(const FrameRecord& frame, const ThreadRecord& thread) {
  if (IsNativeToBlame(frame, thread)) {
    const std::string method = NameAfter(" /.", thread.native);
    return method == thread.native ? method : method + ": " + thread.native;
  }
  if (Jank(frame, thread) == perfetto::kJankAppDeadline) return "Late outside any known native";
  const bool in_native = thread.in_native_from_start && !thread.native.empty();
  return "Late for an unknown cause" + (in_native ? ", in " + thread.native : "");
}

}  // namespace

void ThreadTrack::SetName(std::string name) {
  name_ = std::move(name);
  Describe();
}

void ThreadTrack::AddLateness(const FrameRecord& frame, const ThreadRecord& thread) {
  lost_ += !IfMemoryAllows([&] {
    if (!is_described_) name_ = thread.name;
    const bool has_culprit = IsNativeToBlame(frame, thread);
    lateness_.emplace(frame.start + thread.wait,
                      Lateness{frame.start, LateSliceName(frame, thread),
                               has_culprit ? NameAfter(" /", thread.native) : ""});
  });
}

void ThreadTrack::AddRecords(std::string_view records) {
  while (!records.empty()) {
    const Record record = PopRecord(records);
    if (record.kind == RecordKind::kBegin) {
      BeginSlice(record, records);
    } else if (record.kind == RecordKind::kEnd) {
      if (depth_ > 0) EndSlice(record.value, false);
    } else {
      Annotate(record);
    }
  }
}

void ThreadTrack::Flush() {
  WriteLatenessUntil(UINT64_MAX);
  out_.AddLoss(name_, std::exchange(lost_, 0));
}

void ThreadTrack::End(uint64_t time) {
  Flush();
  while (depth_ > 0) EndSlice(time, true);
}

void ThreadTrack::Describe() {
  is_described_ = true;
  Packet packet(out_);
  protozero::pbf_builder<perfetto::Track> track(*packet, perfetto::Packet::kTrackDescriptor);
  track.add_uint64(perfetto::Track::kUuid, uuid_);
  protozero::pbf_builder<perfetto::Thread> thread(track, perfetto::Track::kThread);
  thread.add_int32(perfetto::Thread::kPid, out_.pid());
  thread.add_int32(perfetto::Thread::kTid, thread_id_);
  AddText(thread, perfetto::Thread::kName, {name_});
}

// Returns the time to give an event of the thread's own.
uint64_t ThreadTrack::AdvanceTo(uint64_t time) {
  if (!is_described_) Describe();
  WriteLatenessUntil(time);
  return last_time_ = std::max(last_time_, time);
}

// A track's title can be read at any zoom, where a slice's name cannot. So a native that is to
// blame also gets a track under the thread's, which has the whole of each wait.
void ThreadTrack::WriteLatenessUntil(uint64_t time) {
  while (!lateness_.empty() && lateness_.begin()->first <= time) {
    const auto node = lateness_.extract(lateness_.begin());
    const Lateness& late = node.mapped();
    if (!is_described_) Describe();
    WriteLateness(uuid_, last_time_, late, node.key());
    if (late.culprit.empty()) continue;
    lost_ += !IfMemoryAllows([&] {
      CulpritTrack& track = culprit_tracks_[late.culprit];
      if (track.uuid == 0) {
        track.uuid = out_.NewTrackUuid();
        out_.DescribeChildTrack(track.uuid, uuid_, {"Late in ", late.culprit});
      }
      WriteLateness(track.uuid, track.last_time, late, node.key());
    });
  }
}

// It begins no sooner than the track's last event, so that it crosses no other slice.
void ThreadTrack::WriteLateness(uint64_t track, uint64_t& last_time, const Lateness& late,
                                uint64_t end) {
  if (end <= last_time) return;
  {
    TrackEvent begin(out_, track, perfetto::kSliceBegin, std::max(late.start, last_time));
    AddText(begin.fields, perfetto::Event::kName, {late.slice_name});
  }
  const TrackEvent ending(out_, track, perfetto::kSliceEnd, end);
  last_time = end;
}

// Takes along the annotations that follow, so that a slice that a crash cuts short has them.
void ThreadTrack::BeginSlice(const Record& begin, std::string_view& rest) {
  ++depth_;
  TrackEvent event(out_, uuid_, perfetto::kSliceBegin, AdvanceTo(begin.value));
  AddText(event.fields, perfetto::Event::kName, {begin.name});
  for (std::string_view ahead = rest; !ahead.empty() && event.packet.size() < kMostAnnotationBytes;
       rest = ahead) {
    const Record record = PopRecord(ahead);
    if (!IsAnnotation(record)) break;
    AddAnnotation(event.fields, record);
  }
}

void ThreadTrack::Annotate(const Record& annotation) {
  bool is_kept = false;
  IfMemoryAllows([&] {
    if (late_annotations_.empty() || late_annotations_.back().depth != depth_) {
      late_annotations_.push_back({depth_});
    }
    std::string& fields = late_annotations_.back().fields;
    if (fields.size() >= kMostAnnotationBytes) return;
    // With the room taken first, a failure leaves no half of an annotation.
    fields.reserve(fields.size() + 64 + 3 * (annotation.name.size() + annotation.text.size()));
    protozero::pbf_builder<perfetto::Event> event(fields);
    AddAnnotation(event, annotation);
    is_kept = true;
  });
  lost_ += !is_kept;
}

void ThreadTrack::EndSlice(uint64_t time, bool is_unfinished) {
  TrackEvent event(out_, uuid_, perfetto::kSliceEnd, AdvanceTo(time));
  if (!late_annotations_.empty() && late_annotations_.back().depth == depth_) {
    event.packet.AddEncoded(late_annotations_.back().fields);
    late_annotations_.pop_back();
  }
  if (is_unfinished) AddAnnotation(event.fields, FlagAnnotation("unfinished", true));
  --depth_;
}

}  // namespace gangway::trace_internal
