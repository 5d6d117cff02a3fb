// Reads from a trace what its summary needs. Times are in nanoseconds.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "gangway/result.h"

namespace gangway {

// A slice at or under Thread::Attach, over all threads.
struct StartUpPhase {
  std::string name;
  std::vector<uint64_t> durations;
  std::vector<size_t> children;  // Indices in TraceDigest::phases, in order of first appearance.
};

// All the frames of one name.
struct FrameSeries {
  std::vector<uint64_t> durations;
  std::vector<uint64_t> waits;  // For the last thread.
  uint64_t smallest_budget = UINT64_MAX;
  uint64_t largest_budget = 0;
  uint64_t late = 0;
  // A late frame may have both of the first two causes.
  uint64_t late_by_thread = 0;
  uint64_t late_by_work = 0;
  uint64_t late_by_unknown = 0;
};

// The frames that one native, or one thread, was to blame for.
struct Delays {
  uint64_t frames = 0;
  uint64_t total = 0;  // A frame counts once, with its longest wait.
  uint64_t longest = 0;
  std::string thread;  // That of the longest.
  uint64_t last_token = 0;
  uint64_t last_wait = 0;
};

struct TraceDigest {
  enum class Ending { kWhole, kCutOff, kDamaged };

  Ending ending = Ending::kCutOff;
  uint64_t bytes_read = 0;  // Up to the end of the last good packet.
  std::string process;
  uint64_t first_time = 0;
  uint64_t last_time = 0;
  uint64_t threads = 0;
  uint64_t slices = 0;
  uint64_t lost_events = 0;
  std::vector<StartUpPhase> phases;  // Empty, or Thread::Attach and then the rest.
  std::map<std::string, FrameSeries> frames;
  std::map<std::string, Delays> delays_by_native;
  std::map<std::string, Delays> delays_outside_natives;  // By thread.
};

// Reads the file a packet at a time, as far as it makes sense. Fails only if it cannot be read or
// does not start as a trace of Gangway's does.
Result<TraceDigest> ReadTrace(const std::string& path);

// What `gangway trace` prints. Text from the trace is made safe for a terminal.
std::string Summarize(const TraceDigest& digest);

}  // namespace gangway
