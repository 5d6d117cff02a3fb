#include "trace_session.h"

#include <bit>
#include <chrono>
#include <iterator>
#include <type_traits>
#include <utility>

#include "errors.h"
#include "this_process.h"

namespace gangway::trace_internal {
namespace {

// About the most that a crash takes with it.
constexpr std::chrono::milliseconds kDrainPeriod{50};
constexpr size_t kRecordBytesAtOnce = size_t{64} << 10;
constexpr int kMostFramePasses = 4;  // So that a stream of frames cannot starve the slices.
// Without this, threads that come and go while the file is stalled could fill the memory.
constexpr size_t kMostExitedBytes = size_t{64} << 20;
// An exit waits for 5 s with no progress. It counts naps, so that being stopped does not use it up.
constexpr std::chrono::milliseconds kExitNap{500};
constexpr int kExitNaps = 10;
constexpr unsigned kOwnThreads = 2;  // The writer, and the file's keeper.

}  // namespace

TraceSession::TraceSession(const TraceOptions& options)
    : buffer_bytes_(std::bit_floor(options.buffer_bytes)), file_(options.path) {
  records_.reserve(kRecordBytesAtOnce);
  encoder_.emplace(os::ProcessId(), os::ProcessName(), TraceNow(), [this](std::string_view bytes) {
    file_.Write(bytes);
    ++writes_;
  });
}

Status TraceSession::Start() {
  file_.Open();
  if (Status opened = file_.status(); !opened) return opened;
  const auto run = [](void* session) { static_cast<TraceSession*>(session)->RunWriter(); };
  const int failure = writer_.Start("gangway-trace", run, this);
  if (failure == 0) return {};
  return ErrorIfNoMemory(
      [&]() -> Status { return ErrnoError("cannot start the trace's writer", failure); });
}

Status TraceSession::Flush() {
  const size_t ticket = ++flushes_wanted_;
  WakeWriter();
  progress_.Await([&] {
    return static_cast<std::make_signed_t<size_t>>(flushes_done_ - ticket) >= 0 || IsOver();
  });
  return file_.status();
}

Status TraceSession::Stop() {
  AskToStop();
  progress_.Await([&] { return IsOver(); });
  if (finished_) writer_.Join();
  return file_.status();
}

// The file may be a pipe that nobody reads. Or the exit may come from a signal handler, whose
// thread holds a lock that the writer needs, such as the allocator's.
Status TraceSession::StopAtExit() {
  AskToStop();
  for (int idle_naps = 0; !IsOver();) {
    const size_t before = writes_;
    progress_.AwaitFor(kExitNap, [&] { return IsOver(); });
    idle_naps = writes_ == before ? idle_naps + 1 : 0;
    if (idle_naps < kExitNaps) continue;
    file_.GiveUp();
    given_up_ = true;
    progress_.Announce();
  }
  return Stop();
}

std::shared_ptr<ThreadBuffer> TraceSession::AddThread(std::string_view name) {
  if (exited_bytes_ >= kMostExitedBytes) return nullptr;
  std::shared_ptr<ThreadBuffer> buffer;
  std::list<Source> added;
  const bool allocated = IfMemoryAllows([&] {
    buffer = std::make_shared<ThreadBuffer>(buffer_bytes_, name, [this] { WakeWriter(); });
    added.push_back({buffer, os::ThreadId()});
  });
  if (!allocated) return nullptr;
  const std::lock_guard lock(mutex_);
  new_sources_.splice(new_sources_.end(), added);
  return buffer;
}

void TraceSession::RemoveThread(ThreadBuffer& buffer) {
  const size_t exited = exited_bytes_ += buffer.Exit();
  if (exited >= buffer_bytes_) WakeWriter();
}

void TraceSession::WakeWriter() {
  if (!drain_wanted_.exchange(true)) wanted_.Announce();
}

void TraceSession::AskToStop() {
  stop_wanted_ = true;
  WakeWriter();
}

// A process ends with its last thread, so the writer must not outlive the program's own.
void TraceSession::RunWriter() {
  for (bool stopping = false; !stopping;) {
    const bool asked =
        wanted_.AwaitFor(kDrainPeriod, [&] { return drain_wanted_.exchange(false); });
    stopping = stop_wanted_ || (!asked && os::BackgroundThread::AreAllThatIsLeft(kOwnThreads));
    const size_t flushes = flushes_wanted_;
    Drain();
    flushes_done_ = flushes;
    progress_.Announce();
  }
  Finish();
  finished_ = true;
  progress_.Announce();
}

// Notes which records are due, and takes the frames. False if there were none.
bool TraceSession::TakeFrames() {
  for (Source& source : sources_) {
    source.exit_time = source.buffer->exit_time();
    source.due_bytes = source.buffer->WaitingBytes();
  }
  bool has_any = false;
  for (const Source& source : sources_) {
    const std::vector<FrameRecord> frames = source.buffer->TakeFrames();
    for (const FrameRecord& frame : frames) encoder_->AddFrame(frame);
    has_any |= !frames.empty();
  }
  return has_any;
}

// Frames put slices among those of the threads that were late for them, so both must be as of one
// moment. They are, once a pass finds no more frames.
void TraceSession::Drain() {
  {
    const std::lock_guard lock(mutex_);
    sources_.splice(sources_.end(), new_sources_);
  }
  exited_bytes_ = 0;
  for (int pass = 0; pass < kMostFramePasses; ++pass) {
    if (!TakeFrames()) break;
  }
  for (auto source = sources_.begin(); source != sources_.end();) {
    source->has_track = DrainSlices(*source);
    source = source->has_track && source->exit_time ? sources_.erase(source) : std::next(source);
  }
  encoder_->AddLoss("threads with no buffer", lost_without_buffer_.exchange(0));
  encoder_->Flush();
}

// False if there is no memory for the thread's track. Its slices then wait for the next drain.
bool TraceSession::DrainSlices(const Source& source) {
  ThreadTrack* track = encoder_->TrackOf(source.thread_id);
  if (track == nullptr) return false;
  ThreadBuffer& buffer = *source.buffer;
  if (std::optional<std::string> name = buffer.TakeName()) track->SetName(*std::move(name));
  for (size_t left = source.due_bytes; left > 0; left -= records_.size()) {
    buffer.TakeRecords(records_, left);
    track->AddRecords(records_);
  }
  track->CountLosses(buffer.TakeLosses());
  if (source.exit_time) encoder_->EndTrack(*track, *source.exit_time);
  return true;
}

// A thread that has not yet seen the trace stop may go on writing to its buffer. Nothing reads it.
void TraceSession::Finish() {
  for (const Source& source : std::exchange(sources_, {})) {
    if (!source.has_track) encoder_->AddLoss("a thread with no track", 1);
    source.buffer->Abandon();
  }
  encoder_->EndTrace(TraceNow());
  file_.Close();
  // Idle threads keep the session alive, so it must not stay large.
  encoder_.reset();
  std::string().swap(records_);
}

}  // namespace gangway::trace_internal
