#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "frame_record.h"
#include "packet_writer.h"
#include "thread_buffer.h"

namespace gangway::trace_internal {

// One thread's slices: those that it recorded, and one for each frame that it was late for. Times
// on it never run back, so they all nest. Without memory, an event is counted as lost.
class ThreadTrack {
 public:
  ThreadTrack(PacketWriter& out, int32_t thread_id)
      : out_(out), thread_id_(thread_id), uuid_(out.NewTrackUuid()) {}

  int32_t thread_id() const { return thread_id_; }
  const std::string& name() const { return name_; }
  void SetName(std::string name);

  // Its slice is written once the thread's own records have caught up with it, or by Flush.
  void AddLateness(const FrameRecord& frame, const ThreadRecord& thread);

  // `records` came from a ThreadBuffer.
  void AddRecords(std::string_view records);
  void CountLosses(uint64_t count) { lost_ += count; }

  void Flush();
  // Flushes, and ends the slices that are still open.
  void End(uint64_t time);

 private:
  struct Lateness {
    uint64_t start;
    std::string slice_name;
    std::string culprit;  // The native that is to blame, as Class.method, or empty.
  };
  struct CulpritTrack {
    uint64_t uuid = 0;
    uint64_t last_time = 0;
  };
  // Annotations that came too late to go with their slice's beginning, already encoded. Perfetto
  // merges those of a slice's end into it.
  struct LateAnnotations {
    size_t depth;
    std::string fields;
  };

  void Describe();
  uint64_t AdvanceTo(uint64_t time);
  void WriteLatenessUntil(uint64_t time);
  void WriteLateness(uint64_t track, uint64_t& last_time, const Lateness& late, uint64_t end);
  void BeginSlice(const Record& begin, std::string_view& rest);
  void Annotate(const Record& annotation);
  void EndSlice(uint64_t time, bool is_unfinished);

  PacketWriter& out_;
  const int32_t thread_id_;
  const uint64_t uuid_;
  std::string name_;
  bool is_described_ = false;
  uint64_t last_time_ = 0;
  uint64_t lost_ = 0;
  size_t depth_ = 0;
  std::vector<LateAnnotations> late_annotations_;  // Of open slices, the innermost last.
  std::multimap<uint64_t, Lateness> lateness_;     // By the time of arrival.
  std::map<std::string, CulpritTrack> culprit_tracks_;
};

}  // namespace gangway::trace_internal
