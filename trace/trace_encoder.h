// Turns what threads have recorded into Perfetto packets.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "frame_record.h"
#include "thread_buffer.h"

namespace gangway::trace_internal {

// What the encoder remembers of a thread from one batch to the next.
struct ThreadTrack {
  int32_t thread_id = 0;
  uint64_t uuid = 0;
  std::string name;
  // For each open slice, the encoded annotations that came too late to go with its beginning.
  // Perfetto merges those of a slice's end into it.
  std::vector<std::string> open_slices;
};

class TraceEncoder {
 public:
  // Starts the output with the process's track.
  TraceEncoder(int32_t pid, std::string_view process_name, uint64_t time);

  void AddBatch(ThreadTrack& track, const Batch& batch);
  void EndOpenSlices(ThreadTrack& track, uint64_t time);
  void AddLoss(std::string_view thread_name, uint64_t count);
  void AddEndOfTrace(uint64_t time);

  // Whole packets. The caller empties it as it writes them.
  std::string& output() { return output_; }

 private:
  void DescribeThread(const ThreadTrack& track);
  // Returns how many annotations were lost.
  uint64_t AddRecords(ThreadTrack& track, std::string_view records);
  void BeginSlice(ThreadTrack& track, const Record& begin, std::string_view& rest);
  void EndSlice(ThreadTrack& track, uint64_t time);
  void AddMark(std::string_view category, std::string_view name, uint64_t time,
               std::initializer_list<Record> annotations);

  void AddFrame(const FrameRecord& frame);
  void AddSurfaceFrame(const FrameRecord& frame, const ThreadRecord& thread, int64_t display_token,
                       bool actual, int64_t token);
  void AddDisplayFrame(const FrameRecord& frame, int64_t token, bool actual);
  void EndFrame(int64_t cookie, uint64_t time);
  void AddFrameMarks(const FrameRecord& frame, int64_t token);

  const int32_t pid_;
  uint64_t last_uuid_;
  int64_t last_token_ = 0;
  int64_t last_cookie_ = 0;
  std::string output_;
};

}  // namespace gangway::trace_internal
