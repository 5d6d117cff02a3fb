// Starts and stops the process's trace.
#include "gangway/trace.h"

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <utility>

#include "errors.h"
#include "slice_hook.h"
#include "text.h"
#include "this_process.h"
#include "this_thread.h"
#include "trace_session.h"
#include "waiting.h"

namespace gangway {

// Above the flags it holds the trace's serial number, so that one comparison tells a thread
// whether its buffer belongs to the running trace.
std::atomic<uint32_t> trace_internal::state{0};

namespace {

using trace_internal::CurrentSession;
using trace_internal::GetCurrentSession;
using trace_internal::state;
using trace_internal::TraceSession;

constexpr uint32_t kSerialUnit = 4;
constexpr size_t kSmallestBuffer = size_t{16} << 10;
constexpr size_t kLargestBuffer = size_t{1} << 30;

struct Control {
  os::StaticMutex starting;
  os::StaticMutex mutex;  // For `current`. Never held across a wait or an allocation.
  CurrentSession current;
  std::shared_ptr<TraceSession> stopped_at_exit;  // Its writer may still be running.
  const TraceSession* parents = nullptr;          // So that no tool takes it for a leak.
};

// It needs no construction, which a fork could interrupt, and is never destroyed, because threads
// may record while the process exits.
union LastingControl {
  constexpr LastingControl() : control() {}
  ~LastingControl() {}
  Control control;
};
constinit LastingControl lasting;
constinit Control& control = lasting.control;

// The child of a fork keeps these.
uint32_t last_serial = 0;  // Under `starting`.
std::atomic<bool> has_read_environment = false;
std::atomic<int32_t> tracing_process = 0;
std::atomic<bool> has_process_hooks = false;

void BeginHookedSlice(std::string_view name, SliceHook::Annotations annotations) {
  trace_internal::Begin(name);
  for (const auto& [key, text] : annotations) TraceAnnotations().Add(key, text);
}

constexpr SliceHook kSliceHook = {BeginHookedSlice, trace_internal::End};

void Report(const Status& status) {
  if (status) return;
  const os::NoCancellation no_cancellation;
  std::fprintf(stderr, "gangway: %s\n", status.error().message.c_str());
}

// The child has no writer, the file is its parent's, and any lock may be held for ever.
void ForgetTraceInChild() {
  state = 0;
  slice_hook = nullptr;
  const TraceSession* session = control.current.session.get();
  new (&control) Control{.parents = session != nullptr ? session : control.parents};
}

// With `control.mutex` held.
std::shared_ptr<TraceSession> StopRecording() {
  state = control.current.state = 0;
  slice_hook = nullptr;
  return control.current.session;
}

void Forget(const std::shared_ptr<TraceSession>& stopped) {
  const std::lock_guard lock(control.mutex);
  if (control.current.session == stopped) control.current.session = nullptr;
}

// If the exit comes from a signal handler, this very thread may hold the lock.
bool LockAtExit() {
  os::EventCount never;
  for (int naps = 0; naps < 500; ++naps) {
    if (never.AwaitFor(std::chrono::milliseconds(10), [] { return control.mutex.try_lock(); })) {
      return true;
    }
  }
  return false;
}

void StopTraceAtExit() {
  // Not every way to make a child runs the fork hooks.
  if (tracing_process != os::ProcessId() || !LockAtExit()) return;
  const std::shared_ptr<TraceSession> session = StopRecording();
  control.mutex.unlock();
  if (session == nullptr) return;
  control.stopped_at_exit = session;
  Report(session->StopAtExit());
  Forget(session);
}

// It comes before any lock is first taken, and so has none. A race adds the hooks twice, which does
// no harm.
bool AddProcessHooks() {
  if (has_process_hooks) return true;
  if (!os::AddForkHooks({.in_child = ForgetTraceInChild})) return false;
  if (std::atexit(StopTraceAtExit) != 0) return false;
  return has_process_hooks = true;
}

// With `control.starting` held. It throws only before the writer has started.
Status StartSession(const TraceOptions& options) {
  if (options.buffer_bytes < kSmallestBuffer || options.buffer_bytes > kLargestBuffer) {
    return Error{"a trace buffer of " + std::to_string(options.buffer_bytes) +
                 " bytes is outside the range from 16 KiB to 1 GiB"};
  }
  const CurrentSession previous = GetCurrentSession();
  if (previous.state != 0) return Error{"a trace is already running", ErrorCode::kBadState};
  // Another thread is stopping it, and hears how that went. It may have the same file.
  if (previous.session != nullptr) static_cast<void>(previous.session->Stop());

  auto session = std::make_shared<TraceSession>(options);
  if (Status started = session->Start(); !started) return started;
  tracing_process = os::ProcessId();
  last_serial += kSerialUnit;
  const uint32_t calls = options.native_calls ? trace_internal::kNativeCalls : 0;
  const std::lock_guard lock(control.mutex);
  control.current = {std::move(session), last_serial | calls | trace_internal::kOn};
  state = control.current.state;
  slice_hook = &kSliceHook;
  return {};
}

Status StartAsEnvironmentSays(std::string_view path) {
  if (has_read_environment.exchange(true) || IsTracing()) return {};
  const std::string_view calls = os::TrustedVariable("GANGWAY_TRACE_CALLS");
  if (!calls.empty() && calls != "0" && calls != "1") {
    Report(Error{"GANGWAY_TRACE_CALLS is " + Quoted(calls) + ", not 0 or 1, and is ignored"});
  }
  return StartSession({.path = std::string(path), .native_calls = calls == "1"});
}

template <typename Start>
Status StartAlone(Start start) {
  if (!AddProcessHooks()) return OutOfMemoryError();
  const std::lock_guard lock(control.starting);
  return ErrorIfNoMemory(start);
}

}  // namespace

CurrentSession trace_internal::GetCurrentSession() {
  if (!has_process_hooks) return {};
  const std::lock_guard lock(control.mutex);
  return control.current;
}

Status StartTrace(const TraceOptions& options) {
  return StartAlone([&] { return StartSession(options); });
}

void StartTraceFromEnvironment() {
  const std::string_view path = os::TrustedVariable("GANGWAY_TRACE");
  if (path.empty()) {
    has_read_environment = true;
  } else {
    Report(StartAlone([&] { return StartAsEnvironmentSays(path); }));
  }
}

Status FlushTrace() {
  const CurrentSession current = GetCurrentSession();
  return current.session != nullptr ? current.session->Flush() : Status();
}

Status StopTrace() {
  if (!has_process_hooks) return {};
  std::unique_lock lock(control.mutex);
  const std::shared_ptr<TraceSession> session = StopRecording();
  lock.unlock();
  if (session == nullptr) return {};
  Status status = session->Stop();
  Forget(session);
  return status;
}

uint64_t TraceNow() { return os::TimeSinceBoot(); }

int32_t TraceThreadId() { return os::ThreadId(); }

}  // namespace gangway
