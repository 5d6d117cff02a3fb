// One trace from start to stop: the threads' buffers, and the thread that writes them out.
#pragma once

#include <pthread.h>

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "gangway/trace.h"
#include "thread_buffer.h"
#include "trace_encoder.h"
#include "trace_file.h"

namespace gangway::trace_internal {

class TraceSession {
 public:
  explicit TraceSession(const TraceOptions& options);

  // One thread at a time calls these. A session that has started must be stopped.
  Status Start();
  Status Flush();
  Status Stop();

  // A buffer for the calling thread, which must keep the session alive while it has it. Null if
  // memory is short, and then the event that needed it is counted as lost.
  std::shared_ptr<ThreadBuffer> AddThread(std::string_view name);
  void RemoveThread(ThreadBuffer& buffer);

 private:
  struct Source {
    std::shared_ptr<ThreadBuffer> buffer;
    ThreadTrack track;
  };

  void WakeWriter();
  void RunWriter();
  void Drain();
  void Finish();
  void WriteOutput();

  const size_t buffer_bytes_;
  pthread_t writer_{};
  std::atomic<bool> writer_wanted_ = true;
  std::atomic<size_t> exited_bytes_ = 0;  // Left by threads that exited since the last drain.
  std::atomic<size_t> lost_without_buffer_ = 0;

  std::mutex mutex_;  // Never held across a write to the file.
  std::condition_variable wake_;
  std::condition_variable flushed_;
  std::vector<Source> new_sources_;
  bool flush_wanted_ = false;
  bool stop_wanted_ = false;
  Status flush_status_;

  // The writer's alone while it runs.
  TraceFile file_;
  TraceEncoder encoder_;
  std::vector<Source> sources_;
  Batch batch_;
};

// The running trace, or null, and the value of `state` that goes with it.
struct CurrentSession {
  std::shared_ptr<TraceSession> session;
  uint32_t state = 0;
};
CurrentSession GetCurrentSession();

}  // namespace gangway::trace_internal
