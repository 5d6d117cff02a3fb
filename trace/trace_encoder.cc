#include "trace_encoder.h"

#include <utf8cpp/utf8.h>

#include <bit>
#include <iterator>
#include <protozero/pbf_builder.hpp>

#include "perfetto_fields.h"

namespace gangway::trace_internal {
namespace {

namespace pf = perfetto;
using protozero::pbf_builder;

constexpr uint64_t kProcessTrack = 1;
constexpr uint64_t kMarkTrack = 2;
// No packet depends on an earlier one's state, so one sequence serves all threads.
constexpr uint32_t kSequence = 1;
constexpr size_t kMostAnnotationBytes = size_t{64} << 10;  // At each end of a slice.

// Appends one packet to `output`.
class PacketBuilder {
 public:
  explicit PacketBuilder(std::string& output)
      : trace_(output), packet_(trace_, pf::Trace::kPacket) {
    packet_.add_uint32(pf::Packet::kSequenceId, kSequence);
  }
  PacketBuilder(std::string& output, uint64_t time) : PacketBuilder(output) {
    packet_.add_uint64(pf::Packet::kTimestamp, time);
  }
  pbf_builder<pf::Packet>& operator*() { return packet_; }

 private:
  pbf_builder<pf::Trace> trace_;
  pbf_builder<pf::Packet> packet_;
};

// Protocol buffers' strings must be UTF-8.
template <typename Field>
void AddText(pbf_builder<Field>& message, Field field, std::string_view text) {
  if (utf8::is_valid(text.begin(), text.end())) {
    message.add_string(field, text.data(), text.size());
    return;
  }
  std::string valid;
  utf8::replace_invalid(text.begin(), text.end(), std::back_inserter(valid));
  message.add_string(field, valid);
}

bool IsAnnotation(const Record& record) {
  return record.kind != RecordKind::kBegin && record.kind != RecordKind::kEnd;
}

void AddAnnotation(pbf_builder<pf::Event>& event, const Record& record) {
  using enum pf::Annotation;
  pbf_builder<pf::Annotation> annotation(event, pf::Event::kAnnotation);
  AddText(annotation, kName, record.name);
  switch (record.kind) {
    case RecordKind::kBool: return annotation.add_bool(kBool, record.value != 0);
    case RecordKind::kSigned:
      return annotation.add_int64(kSigned, static_cast<int64_t>(record.value));
    case RecordKind::kDouble:
      return annotation.add_double(kDouble, std::bit_cast<double>(record.value));
    case RecordKind::kString: return AddText(annotation, kString, record.text);
    case RecordKind::kPointer: return annotation.add_uint64(kPointer, record.value);
    default: return annotation.add_uint64(kUnsigned, record.value);
  }
}

Record Number(std::string_view key, uint64_t value) { return {RecordKind::kUnsigned, value, key}; }
Record Flag(std::string_view key, bool value) { return {RecordKind::kBool, value, key}; }
Record Text(std::string_view key, std::string_view text) {
  return {RecordKind::kString, 0, key, text};
}

// Display and surface frames have the same fields under different numbers.
template <typename Field>
void AddVerdict(pbf_builder<Field>& frame, int32_t jank) {
  const bool on_time = jank == pf::kJankNone;
  frame.add_enum(Field::kPresentType, on_time ? pf::kPresentOnTime : pf::kPresentLate);
  frame.add_bool(Field::kOnTimeFinish, on_time);
  frame.add_bool(Field::kGpuComposition, false);
  frame.add_int32(Field::kJankType, jank);
  frame.add_enum(Field::kPredictionType, pf::kPredictionValid);
}

void DescribeProcess(std::string& output, int32_t pid, std::string_view name) {
  PacketBuilder packet(output);
  (*packet).add_uint32(pf::Packet::kSequenceFlags, pf::kIncrementalStateCleared);
  pbf_builder<pf::Track> track(*packet, pf::Packet::kTrackDescriptor);
  track.add_uint64(pf::Track::kUuid, kProcessTrack);
  pbf_builder<pf::Process> process(track, pf::Track::kProcess);
  process.add_int32(pf::Process::kPid, pid);
  AddText(process, pf::Process::kName, name);
}

void DescribeMarkTrack(std::string& output) {
  PacketBuilder packet(output);
  pbf_builder<pf::Track> track(*packet, pf::Packet::kTrackDescriptor);
  track.add_uint64(pf::Track::kUuid, kMarkTrack);
  track.add_uint64(pf::Track::kParentUuid, kProcessTrack);
  track.add_string(pf::Track::kName, "Gangway");
}

}  // namespace

TraceEncoder::TraceEncoder(int32_t pid, std::string_view process_name, uint64_t time)
    : pid_(pid), last_uuid_(kMarkTrack) {
  DescribeProcess(output_, pid, process_name);
  DescribeMarkTrack(output_);
  AddMark(trace_marks::kStart, "Trace started", time, {Number("version", trace_marks::kVersion)});
}

void TraceEncoder::AddBatch(ThreadTrack& track, const Batch& batch) {
  if (batch.new_name) {
    if (track.uuid == 0) track.uuid = ++last_uuid_;
    track.name = *batch.new_name;
    DescribeThread(track);
  }
  AddLoss(track.name, batch.lost + AddRecords(track, batch.records));
  for (const FrameRecord& frame : batch.frames) AddFrame(frame);
  if (batch.exit_time) EndOpenSlices(track, *batch.exit_time);
}

void TraceEncoder::EndOpenSlices(ThreadTrack& track, uint64_t time) {
  while (!track.open_slices.empty()) {
    pbf_builder<pf::Event> annotations(track.open_slices.back());
    AddAnnotation(annotations, Flag("unfinished", true));
    EndSlice(track, time);
  }
}

void TraceEncoder::AddLoss(std::string_view thread_name, uint64_t count) {
  if (count == 0) return;
  AddMark(trace_marks::kLost, "Lost events", TraceNow(),
          {Text("thread", thread_name), Number("count", count)});
}

void TraceEncoder::AddEndOfTrace(uint64_t time) {
  AddMark(trace_marks::kEnd, "Trace ended", time, {});
}

void TraceEncoder::DescribeThread(const ThreadTrack& track) {
  PacketBuilder packet(output_);
  pbf_builder<pf::Track> descriptor(*packet, pf::Packet::kTrackDescriptor);
  descriptor.add_uint64(pf::Track::kUuid, track.uuid);
  pbf_builder<pf::Thread> thread(descriptor, pf::Track::kThread);
  thread.add_int32(pf::Thread::kPid, pid_);
  thread.add_int32(pf::Thread::kTid, track.thread_id);
  AddText(thread, pf::Thread::kName, track.name);
}

uint64_t TraceEncoder::AddRecords(ThreadTrack& track, std::string_view records) {
  uint64_t lost = 0;
  while (!records.empty()) {
    const Record record = PopRecord(records);
    if (record.kind == RecordKind::kBegin) {
      BeginSlice(track, record, records);
    } else if (record.kind == RecordKind::kEnd) {
      EndSlice(track, record.value);
    } else if (track.open_slices.back().size() < kMostAnnotationBytes) {
      pbf_builder<pf::Event> annotations(track.open_slices.back());
      AddAnnotation(annotations, record);
    } else {
      ++lost;
    }
  }
  return lost;
}

// Takes along the annotations that follow, so that a slice that a crash cuts short has them.
void TraceEncoder::BeginSlice(ThreadTrack& track, const Record& begin, std::string_view& rest) {
  track.open_slices.emplace_back();
  const size_t limit = output_.size() + kMostAnnotationBytes;
  PacketBuilder packet(output_, begin.value);
  pbf_builder<pf::Event> event(*packet, pf::Packet::kTrackEvent);
  event.add_enum(pf::Event::kType, pf::kSliceBegin);
  event.add_uint64(pf::Event::kTrackUuid, track.uuid);
  AddText(event, pf::Event::kName, begin.name);
  for (std::string_view ahead = rest; !ahead.empty() && output_.size() < limit; rest = ahead) {
    const Record record = PopRecord(ahead);
    if (!IsAnnotation(record)) break;
    AddAnnotation(event, record);
  }
}

void TraceEncoder::EndSlice(ThreadTrack& track, uint64_t time) {
  PacketBuilder packet(output_, time);
  pbf_builder<pf::Event> event(*packet, pf::Packet::kTrackEvent);
  event.add_enum(pf::Event::kType, pf::kSliceEnd);
  event.add_uint64(pf::Event::kTrackUuid, track.uuid);
  output_ += track.open_slices.back();  // More fields of `event`, which is still open.
  track.open_slices.pop_back();
}

void TraceEncoder::AddMark(std::string_view category, std::string_view name, uint64_t time,
                           std::initializer_list<Record> annotations) {
  PacketBuilder packet(output_, time);
  pbf_builder<pf::Event> event(*packet, pf::Packet::kTrackEvent);
  event.add_enum(pf::Event::kType, pf::kInstant);
  event.add_uint64(pf::Event::kTrackUuid, kMarkTrack);
  AddText(event, pf::Event::kCategory, category);
  AddText(event, pf::Event::kName, name);
  for (const Record& annotation : annotations) AddAnnotation(event, annotation);
}

// Perfetto links a display frame only to the surface frames that it has already seen, and keeps
// the file's order among equal times, so those go first. It also keeps just one expected surface
// frame for a token, so each thread has its own.
void TraceEncoder::AddFrame(const FrameRecord& frame) {
  const int64_t display_token = ++last_token_;
  for (const ThreadRecord& thread : frame.threads) {
    const int64_t token = ++last_token_;
    for (const bool actual : {false, true}) {
      AddSurfaceFrame(frame, thread, display_token, actual, token);
      EndFrame(last_cookie_, frame.start + (actual ? thread.wait : frame.budget));
    }
  }
  for (const bool actual : {false, true}) {
    AddDisplayFrame(frame, display_token, actual);
    EndFrame(last_cookie_, frame.start + (actual ? frame.duration : frame.budget));
  }
  AddFrameMarks(frame, display_token);
}

void TraceEncoder::AddSurfaceFrame(const FrameRecord& frame, const ThreadRecord& thread,
                                   int64_t display_token, bool actual, int64_t token) {
  PacketBuilder packet(output_, frame.start);
  pbf_builder<pf::Timeline> event(*packet, pf::Packet::kFrameTimelineEvent);
  pbf_builder<pf::Surface> surface(
      event, actual ? pf::Timeline::kActualSurface : pf::Timeline::kExpectedSurface);
  surface.add_int64(pf::Surface::kCookie, ++last_cookie_);
  surface.add_int64(pf::Surface::kToken, token);
  surface.add_int64(pf::Surface::kDisplayToken, display_token);
  surface.add_int32(pf::Surface::kPid, pid_);
  AddText(surface, pf::Surface::kLayerName, LayerName(thread));
  if (actual) AddVerdict(surface, Jank(frame, thread));
}

void TraceEncoder::AddDisplayFrame(const FrameRecord& frame, int64_t token, bool actual) {
  PacketBuilder packet(output_, frame.start);
  pbf_builder<pf::Timeline> event(*packet, pf::Packet::kFrameTimelineEvent);
  pbf_builder<pf::Display> display(
      event, actual ? pf::Timeline::kActualDisplay : pf::Timeline::kExpectedDisplay);
  display.add_int64(pf::Display::kCookie, ++last_cookie_);
  display.add_int64(pf::Display::kToken, token);
  display.add_int32(pf::Display::kPid, pid_);
  if (actual) AddVerdict(display, Jank(frame));
}

void TraceEncoder::EndFrame(int64_t cookie, uint64_t time) {
  PacketBuilder packet(output_, time);
  pbf_builder<pf::Timeline> event(*packet, pf::Packet::kFrameTimelineEvent);
  pbf_builder<pf::FrameEnd> end(event, pf::Timeline::kEnd);
  end.add_int64(pf::FrameEnd::kCookie, cookie);
}

void TraceEncoder::AddFrameMarks(const FrameRecord& frame, int64_t token) {
  AddMark(trace_marks::kFrame, frame.name, frame.start,
          {Number("token", token), Number("budget_ns", frame.budget),
           Number("duration_ns", frame.duration), Number("wait_ns", LongestWait(frame)),
           Number("jank", Jank(frame))});
  for (const ThreadRecord& thread : frame.threads) {
    const int32_t jank = Jank(frame, thread);
    if (jank == pf::kJankNone) continue;
    AddMark(trace_marks::kLate, "Late thread", frame.start + thread.wait,
            {Number("token", token), Text("thread", thread.name), Text("native", thread.native),
             Flag("in_native_from_start", thread.in_native_from_start),
             Number("wait_ns", thread.wait), Number("own_ns", thread.own), Number("jank", jank)});
  }
}

}  // namespace gangway::trace_internal
