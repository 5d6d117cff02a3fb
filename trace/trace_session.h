// One trace from start to stop: the threads' buffers, and the thread that writes them out.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "background_thread.h"
#include "gangway/trace.h"
#include "thread_buffer.h"
#include "trace_encoder.h"
#include "trace_file.h"
#include "waiting.h"

namespace gangway::trace_internal {

// Only the constructor throws. It takes all the memory that the writer needs to end the trace.
class TraceSession {
 public:
  explicit TraceSession(const TraceOptions& options);

  // A session that has started must be stopped.
  Status Start();

  // Any number of threads may call these at once. They hold no lock while they wait, so a signal
  // handler that exits from inside one can call another.
  Status Flush();
  Status Stop();
  // Gives up on a writer that has stalled, and then the session must never be destroyed.
  Status StopAtExit();

  // A buffer for the calling thread, which must keep the session alive while it has it. Null if
  // memory is short.
  std::shared_ptr<ThreadBuffer> AddThread(std::string_view name);
  void RemoveThread(ThreadBuffer& buffer);
  void CountLossWithoutBuffer() { ++lost_without_buffer_; }

 private:
  struct Source {
    std::shared_ptr<ThreadBuffer> buffer;
    int32_t thread_id = 0;
    std::optional<uint64_t> exit_time;
    size_t due_bytes = 0;  // Of the records that this drain takes.
    bool has_track = false;
  };

  void WakeWriter();
  void AskToStop();
  bool IsOver() const { return finished_ || given_up_; }

  void RunWriter();
  bool TakeFrames();
  void Drain();
  bool DrainSlices(const Source& source);
  void Finish();

  const size_t buffer_bytes_;
  os::BackgroundThread writer_;
  std::atomic<size_t> exited_bytes_ = 0;  // Left by threads that exited since the last drain.
  std::atomic<size_t> lost_without_buffer_ = 0;

  os::EventCount wanted_;  // To the writer.
  std::atomic<bool> drain_wanted_ = true;
  std::atomic<bool> stop_wanted_ = false;
  std::atomic<size_t> flushes_wanted_ = 0;

  os::EventCount progress_;  // From the writer.
  std::atomic<size_t> flushes_done_ = 0;
  std::atomic<size_t> writes_ = 0;
  std::atomic<bool> finished_ = false;
  std::atomic<bool> given_up_ = false;

  std::mutex mutex_;  // Held only to move a node of `new_sources_`.
  std::list<Source> new_sources_;

  // The writer's alone while it runs.
  TraceFile file_;
  std::optional<TraceEncoder> encoder_;
  std::list<Source> sources_;
  std::string records_;
};

// The latest trace until it has stopped, and the value of `state` that goes with it, which is 0
// once it is stopping.
struct CurrentSession {
  std::shared_ptr<TraceSession> session;
  uint32_t state = 0;
};
CurrentSession GetCurrentSession();

// Queues the frame on the calling thread's buffer, unless the trace that was running at its start,
// when `state` had the value `state_at_start`, has stopped.
void RecordFrame(FrameRecord frame, uint32_t state_at_start);

}  // namespace gangway::trace_internal
