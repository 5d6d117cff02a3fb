#include "trace_encoder.h"

#include <protozero/pbf_builder.hpp>
#include <utility>

#include "errors.h"

namespace gangway::trace_internal {
namespace {

void DescribeProcess(PacketWriter& out, std::string_view name) {
  Packet packet(out);
  (*packet).add_uint32(perfetto::Packet::kSequenceFlags, perfetto::kIncrementalStateCleared);
  protozero::pbf_builder<perfetto::Track> track(*packet, perfetto::Packet::kTrackDescriptor);
  track.add_uint64(perfetto::Track::kUuid, kProcessTrack);
  protozero::pbf_builder<perfetto::Process> process(track, perfetto::Track::kProcess);
  process.add_int32(perfetto::Process::kPid, out.pid());
  AddText(process, perfetto::Process::kName, {name});
}

}  // namespace

TraceEncoder::TraceEncoder(int32_t pid, std::string_view process_name, uint64_t time,
                           PacketWriter::Sink sink)
    : out_(pid, std::move(sink)) {
  DescribeProcess(out_, process_name);
  out_.DescribeChildTrack(kMarkTrack, kProcessTrack, {"Gangway"});
  out_.AddMark(trace_marks::kStart, "Trace started", time,
               {NumberAnnotation("version", trace_marks::kVersion)});
}

ThreadTrack* TraceEncoder::TrackOf(int32_t thread_id) {
  ThreadTrack* track = nullptr;
  IfMemoryAllows([&] { track = &tracks_.try_emplace(thread_id, out_, thread_id).first->second; });
  return track;
}

void TraceEncoder::EndTrack(ThreadTrack& track, uint64_t time) {
  track.End(time);
  tracks_.erase(track.thread_id());
}

void TraceEncoder::AddFrame(const FrameRecord& frame) {
  timeline_.Add(frame);
  for (const ThreadRecord& thread : frame.threads) {
    if (thread.id <= 0 || Jank(frame, thread) == perfetto::kJankNone) continue;
    if (ThreadTrack* track = TrackOf(thread.id)) {
      track->AddLateness(frame, thread);
    } else {
      AddLoss(thread.name, 1);
    }
  }
}

void TraceEncoder::Flush() {
  for (auto& [thread_id, track] : tracks_) track.Flush();
  out_.Flush();
}

void TraceEncoder::EndTrace(uint64_t time) {
  for (auto& [thread_id, track] : tracks_) track.End(time);
  out_.AddMark(trace_marks::kEnd, "Trace ended", time, {});
  out_.Flush();
}

}  // namespace gangway::trace_internal
