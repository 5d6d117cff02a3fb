// Turns what threads have recorded into a Perfetto trace.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>

#include "frame_record.h"
#include "frame_timeline.h"
#include "packet_writer.h"
#include "thread_track.h"

namespace gangway::trace_internal {

// Only the constructor throws. Without memory, an event is counted as lost.
class TraceEncoder {
 public:
  TraceEncoder(int32_t pid, std::string_view process_name, uint64_t time, PacketWriter::Sink sink);
  TraceEncoder(TraceEncoder&&) = delete;

  // Makes one if the thread has none. Null if there is no memory for it.
  ThreadTrack* TrackOf(int32_t thread_id);
  // The thread has gone, and a later one may have its id.
  void EndTrack(ThreadTrack& track, uint64_t time);

  void AddFrame(const FrameRecord& frame);
  void AddLoss(std::string_view thread_name, uint64_t count) { out_.AddLoss(thread_name, count); }

  // Each hands all that has been added to the sink.
  void Flush();
  void EndTrace(uint64_t time);

 private:
  PacketWriter out_;
  FrameTimeline timeline_{out_};
  std::map<int32_t, ThreadTrack> tracks_;
};

}  // namespace gangway::trace_internal
