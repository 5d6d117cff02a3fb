// Starts and stops the process's trace.
#include "gangway/trace.h"

#include <pthread.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <mutex>
#include <utility>

#include "text.h"
#include "trace_session.h"

namespace gangway {

// Above the flags it holds the trace's serial number, so that one comparison tells a thread
// whether its buffer belongs to the running trace.
std::atomic<uint32_t> trace_internal::state{0};

namespace {

using trace_internal::CurrentSession;
using trace_internal::state;
using trace_internal::TraceSession;

constexpr uint32_t kSerialUnit = 4;
constexpr size_t kSmallestBuffer = size_t{16} << 10;
constexpr size_t kLargestBuffer = size_t{1} << 30;

struct Control {
  std::mutex commands;  // Held through a start, a flush or a stop, which may wait for the file.
  std::mutex mutex;     // For `current`; recording threads take only this.
  CurrentSession current;
  uint32_t serial = 0;
  Control* parent = nullptr;  // What a fork left behind.
};

// Never destroyed, because threads may record while the process exits.
Control*& TheControl() {
  static auto* control = new Control;
  return control;
}

void Report(const Status& status) {
  if (!status) std::fprintf(stderr, "gangway: %s\n", status.error().message.c_str());
}

// The child has no writer, the file is its parent's, and any lock may be held for ever.
void ForgetTraceInChild() {
  state = 0;
  TheControl() = new Control{.serial = TheControl()->serial, .parent = TheControl()};
}

void InstallProcessHandlers() {
  [[maybe_unused]] static const bool installed = [] {
    std::atexit([] { Report(StopTrace()); });
    pthread_atfork(nullptr, nullptr, ForgetTraceInChild);
    return true;
  }();
}

CurrentSession Publish(Control& control, CurrentSession next) {
  const std::lock_guard lock(control.mutex);
  state = next.state;
  return std::exchange(control.current, std::move(next));
}

// A set-user-id program must not write where its caller says.
std::string_view Variable(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr ? value : "";
}

Status StartAsEnvironmentSays() {
  const std::string_view path = Variable("GANGWAY_TRACE");
  if (path.empty() || IsTracing()) return {};
  const std::string_view calls = Variable("GANGWAY_TRACE_CALLS");
  if (!calls.empty() && calls != "0" && calls != "1") {
    Report(Error{"GANGWAY_TRACE_CALLS is " + Quoted(calls) + ", not 0 or 1, and is ignored"});
  }
  return StartTrace({.path = std::string(path), .native_calls = calls == "1"});
}

}  // namespace

CurrentSession trace_internal::GetCurrentSession() {
  Control& control = *TheControl();
  const std::lock_guard lock(control.mutex);
  return control.current;
}

Status StartTrace(const TraceOptions& options) {
  if (options.buffer_bytes < kSmallestBuffer || options.buffer_bytes > kLargestBuffer) {
    return Error{"a trace buffer of " + std::to_string(options.buffer_bytes) +
                 " bytes is outside the range from 16 KiB to 1 GiB"};
  }
  Control& control = *TheControl();
  InstallProcessHandlers();
  const std::lock_guard lock(control.commands);
  if (IsTracing()) return Error{"a trace is already running"};
  auto session = std::make_shared<TraceSession>(options);
  if (Status started = session->Start(); !started) return started;
  control.serial += kSerialUnit;
  const uint32_t calls = options.native_calls ? trace_internal::kNativeCalls : 0;
  Publish(control, {std::move(session), control.serial | calls | trace_internal::kOn});
  return {};
}

void StartTraceFromEnvironment() {
  [[maybe_unused]] static const bool done = [] {
    Report(StartAsEnvironmentSays());
    return true;
  }();
}

Status FlushTrace() {
  const std::lock_guard lock(TheControl()->commands);
  const CurrentSession current = trace_internal::GetCurrentSession();
  return current.session != nullptr ? current.session->Flush() : Status();
}

Status StopTrace() {
  Control& control = *TheControl();
  const std::lock_guard lock(control.commands);
  const CurrentSession stopped = Publish(control, {});
  return stopped.session != nullptr ? stopped.session->Stop() : Status();
}

uint64_t TraceNow() {
  timespec now;
  clock_gettime(CLOCK_BOOTTIME, &now);
  return static_cast<uint64_t>(now.tv_sec) * 1'000'000'000 + now.tv_nsec;
}

int32_t TraceThreadId() { return gettid(); }

}  // namespace gangway
