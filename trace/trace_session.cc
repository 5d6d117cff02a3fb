#include "trace_session.h"

#include <unistd.h>

#include <bit>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <system_error>
#include <utility>

namespace gangway::trace_internal {
namespace {

// About the most that a crash takes with it.
constexpr std::chrono::milliseconds kDrainPeriod{50};
constexpr size_t kWriteBytes = size_t{64} << 10;
// Without this, threads that come and go while the file is stalled could fill the memory.
constexpr size_t kMostExitedBytes = size_t{64} << 20;

}  // namespace

TraceSession::TraceSession(const TraceOptions& options)
    : buffer_bytes_(std::bit_floor(options.buffer_bytes)),
      file_(options.path),
      encoder_(getpid(), program_invocation_short_name, TraceNow()) {}

// The writer blocks every signal. So it takes none that is meant for the program, and a closed
// pipe or a limit on file size is a failed write and not the end of the process.
Status TraceSession::Start() {
  if (!file_.status()) return file_.status();
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const auto run = [](void* session) -> void* {
    pthread_setname_np(pthread_self(), "gangway-trace");
    static_cast<TraceSession*>(session)->RunWriter();
    return nullptr;
  };
  const int error = pthread_create(&writer_, nullptr, run, this);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (error == 0) return {};
  return Error{"cannot start the trace's writer: " + std::generic_category().message(error)};
}

Status TraceSession::Flush() {
  std::unique_lock lock(mutex_);
  flush_wanted_ = true;
  wake_.notify_one();
  flushed_.wait(lock, [&] { return !flush_wanted_; });
  return flush_status_;
}

Status TraceSession::Stop() {
  {
    const std::lock_guard lock(mutex_);
    stop_wanted_ = true;
    wake_.notify_one();
  }
  pthread_join(writer_, nullptr);
  return file_.status();
}

std::shared_ptr<ThreadBuffer> TraceSession::AddThread(std::string_view name) {
  std::shared_ptr<ThreadBuffer> buffer;
  if (exited_bytes_ < kMostExitedBytes) {
    buffer = ThreadBuffer::Create(buffer_bytes_, [this] { WakeWriter(); });
  }
  if (buffer == nullptr) {
    ++lost_without_buffer_;
    return nullptr;
  }
  buffer->SetName(name);
  Source source{buffer, {.thread_id = TraceThreadId()}};
  const std::lock_guard lock(mutex_);
  if (!stop_wanted_) new_sources_.push_back(std::move(source));
  return buffer;
}

void TraceSession::RemoveThread(ThreadBuffer& buffer) {
  const size_t exited = exited_bytes_ += buffer.Exit();
  if (exited >= buffer_bytes_) WakeWriter();
}

// Takes no lock, so a call can be missed. The next call, or the period, makes up for that.
void TraceSession::WakeWriter() {
  writer_wanted_.store(true, std::memory_order_relaxed);
  wake_.notify_one();
}

void TraceSession::RunWriter() {
  std::unique_lock lock(mutex_);
  for (bool stopping = false; !stopping;) {
    wake_.wait_for(lock, kDrainPeriod, [&] {
      return writer_wanted_.exchange(false, std::memory_order_relaxed) || flush_wanted_ ||
             stop_wanted_;
    });
    stopping = stop_wanted_;
    const bool flushing = flush_wanted_;
    for (Source& source : std::exchange(new_sources_, {})) sources_.push_back(std::move(source));
    lock.unlock();
    Drain();
    if (stopping) Finish();
    lock.lock();
    if (flushing) {
      flush_wanted_ = false;
      flush_status_ = file_.status();
      flushed_.notify_one();
    }
  }
}

void TraceSession::Drain() {
  exited_bytes_ = 0;
  for (Source& source : sources_) {
    source.buffer->Take(batch_);
    if (file_.status()) encoder_.AddBatch(source.track, batch_);
    if (batch_.exit_time) source.buffer = nullptr;
    if (encoder_.output().size() >= kWriteBytes) WriteOutput();
  }
  std::erase_if(sources_, [](const Source& source) { return source.buffer == nullptr; });
  encoder_.AddLoss("threads with no buffer", lost_without_buffer_.exchange(0));
  WriteOutput();
}

// A thread that has not yet seen the trace stop may go on writing to its buffer. Nothing reads it.
void TraceSession::Finish() {
  const uint64_t now = TraceNow();
  for (Source& source : std::exchange(sources_, {})) {
    encoder_.EndOpenSlices(source.track, now);
    source.buffer->Abandon();
  }
  encoder_.AddEndOfTrace(now);
  WriteOutput();
  file_.Close();
  // Idle threads keep the session alive, so it must not stay large.
  std::string().swap(batch_.records);
  batch_.frames.clear();
  encoder_.output().shrink_to_fit();
}

void TraceSession::WriteOutput() {
  file_.Write(encoder_.output());
  encoder_.output().clear();
}

}  // namespace gangway::trace_internal
