#pragma once

#include <cstdint>

#include "frame_record.h"
#include "packet_writer.h"

namespace gangway::trace_internal {

// Puts frames on Perfetto's expected and actual timelines, with the marks that the summary reads.
// It allocates nothing.
class FrameTimeline {
 public:
  explicit FrameTimeline(PacketWriter& out) : out_(out) {}

  void Add(const FrameRecord& frame);

 private:
  void AddSurfaceFrame(const FrameRecord& frame, const ThreadRecord& thread, int64_t display_token,
                       bool actual, int64_t token);
  void AddDisplayFrame(const FrameRecord& frame, int64_t token, bool actual);
  void EndLastFrame(uint64_t time);
  void AddMarks(const FrameRecord& frame, int64_t token);

  PacketWriter& out_;
  int64_t last_token_ = 0;
  int64_t last_cookie_ = 0;
};

}  // namespace gangway::trace_internal
