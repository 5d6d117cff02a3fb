// Traces that open in Perfetto: slices on thread tracks, and a timeline of pauses and frames.
//
// Any thread may call anything here, whether a trace is running or not, but a signal handler may
// not. Nothing here throws, or is a cancellation point. Text is copied, may hold any bytes, and is
// cut at 1,024 of them. Recording never waits for the file: each thread fills a bounded buffer of
// its own, and what does not fit, or finds no memory, is counted in the trace as lost.
#pragma once

#include <atomic>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <new>
#include <string>
#include <string_view>
#include <type_traits>

#include "gangway/result.h"

namespace gangway {

// Not for use outside this header.
namespace trace_internal {
struct OpenFrame;
inline constexpr uint32_t kOn = 1;
inline constexpr uint32_t kNativeCalls = 2;
extern std::atomic<uint32_t> state;
void Begin(std::string_view name);
void End();
void CountLoss();
}  // namespace trace_internal

struct TraceOptions {
  std::string path;
  bool native_calls = false;              // A slice for every native call, which slows each one.
  size_t buffer_bytes = size_t{1} << 20;  // For each thread that records; 16 KiB to 1 GiB.
};

// Starts the process's one trace, which runs until StopTrace or an ordinary exit. Fails if a trace
// is running or the file cannot be written.
Status StartTrace(const TraceOptions& options);

// Starts a trace if GANGWAY_TRACE names a file and none is running; GANGWAY_TRACE_CALLS=1 sets
// `native_calls`. Only the first call acts. A failure goes to standard error and the program goes
// on. A runtime calls this as it starts, before it attaches a thread.
void StartTraceFromEnvironment();

// Waits until all that has been recorded is in the file. Fails if a write has failed.
Status FlushTrace();

// Ends the slices that are still open and closes the file. Fails if a write has failed, and does
// nothing if no trace is running.
Status StopTrace();

inline bool IsTracing() { return trace_internal::state.load(std::memory_order_relaxed) != 0; }

// Whether a runtime should turn its method hooks on and record a slice for each native call.
inline bool IsTracingNativeCalls() {
  return (trace_internal::state.load(std::memory_order_relaxed) & trace_internal::kNativeCalls) !=
         0;
}

// The trace's clock, in nanoseconds.
uint64_t TraceNow();

// The kernel's id of the calling thread.
int32_t TraceThreadId();

// Names the calling thread's track. Call it even when no trace is running: it is cheap, and the
// name is kept for later traces. It may come after the thread's first slices. Without it a track
// has the kernel's name for the thread.
void SetTraceThreadName(std::string_view name);

// Adds named values to the slice that has just begun.
class TraceAnnotations {
 public:
  void Add(std::string_view key, std::string_view text);
  void Add(std::string_view key, const char* text) { Add(key, std::string_view(text ? text : "")); }
  void Add(std::string_view key, const void* address);
  void Add(std::string_view key, double number);
  template <std::integral T>
  void Add(std::string_view key, T number) {
    if constexpr (std::is_same_v<T, bool>) {
      AddBool(key, number);
    } else if constexpr (std::is_signed_v<T>) {
      AddSigned(key, number);
    } else {
      AddUnsigned(key, number);
    }
  }

 private:
  void AddBool(std::string_view key, bool value);
  void AddSigned(std::string_view key, int64_t number);
  void AddUnsigned(std::string_view key, uint64_t number);
};

// A slice on the calling thread's track, from here to the end of the scope. With no trace running
// it costs a load and a predictable branch, and `annotate` is not called:
//
//   ScopedTrace trace("Thread::Init");
//   ScopedTrace trace("LoadLibrary", [&](TraceAnnotations& a) { a.Add("path", path); });
//   trace.Annotate([&](TraceAnnotations& a) { a.Add("moved", count); });  // Known only later.
class ScopedTrace {
 public:
  [[nodiscard]] explicit ScopedTrace(std::string_view name) : begun_(IsTracing()) {
    if (begun_) [[unlikely]] {
      trace_internal::Begin(name);
    }
  }
  template <std::invocable<TraceAnnotations&> F>
  [[nodiscard]] ScopedTrace(std::string_view name, F&& annotate) : ScopedTrace(name) {
    Annotate(annotate);
  }
  ScopedTrace(ScopedTrace&&) = delete;
  ~ScopedTrace() {
    if (begun_) [[unlikely]] {
      trace_internal::End();
    }
  }

  // Call it while this is the thread's innermost slice. If `annotate` runs out of memory, what it
  // had yet to add is lost.
  template <std::invocable<TraceAnnotations&> F>
  void Annotate(F&& annotate) const {
    if (begun_) [[unlikely]] {
      TraceAnnotations annotations;
#ifdef __cpp_exceptions
      try {
        annotate(annotations);
      } catch (const std::bad_alloc&) {
        trace_internal::CountLoss();
      }
#else
      annotate(annotations);
#endif
    }
  }

 private:
  const bool begun_;
};

// For a slice that begins in one function and ends in another, as with method hooks. Such slices
// nest with each other and with scoped ones. It is safe for a trace to start or stop in between.
// Test IsTracing() first if the name costs something to build.
inline void BeginTraceSlice(std::string_view name) {
  if (IsTracing()) [[unlikely]] {
    trace_internal::Begin(name);
  }
}
inline void EndTraceSlice() {
  if (IsTracing()) [[unlikely]] {
    trace_internal::End();
  }
}

// How one thread reached a safepoint, or finished its share of a frame.
struct TraceArrival {
  int32_t thread_id = 0;  // Its TraceThreadId().
  std::string_view thread_name;
  uint64_t time = 0;        // Its TraceNow() on arrival, before it took any lock; 0 if not awaited.
  std::string_view native;  // The native method that it was in, in the list format, or empty.
};

// A pause, or one of the embedder's own frames, from here to End or the end of the scope. One
// thread owns it. With no trace running, or once memory has run out, it does nothing and tests
// false.
//
//   TraceFrame pause("pause", budget);  // Then raise the suspend flags.
//   if (pause) for (each thread that is still runnable) pause.Await(id);
//   ... wait for them ...
//   if (pause) for (each thread, before any is resumed) pause.Arrive({id, name, time, native});
//   ... collect, and resume the threads ...
//   pause.End();
//
// A thread that arrives after the budget is blamed only if, between Await and its arrival, it ran
// or slept for longer than the budget. Time spent waiting for a processor is not its fault, so the
// cause of such lateness is "unknown".
class TraceFrame {
 public:
  // `gangway trace` groups frames by name. A runtime's pauses are named "pause".
  [[nodiscard]] TraceFrame(std::string_view name, std::chrono::nanoseconds budget) {
    if (IsTracing()) [[unlikely]] {
      Open(name, budget);
    }
  }
  TraceFrame(TraceFrame&&) = delete;
  ~TraceFrame() { End(); }

  explicit operator bool() const { return frame_ != nullptr; }

  // Notes what the thread has used of the processor so far, which takes some microseconds. Pass
  // `in_native` as false if the thread is known not to be in a native now: a native that it calls
  // on its way is then shown, but not blamed for the time that went before it.
  void Await(int32_t thread_id, bool in_native = true);

  // Call it before the thread is resumed, and the sooner after its arrival the better.
  void Arrive(const TraceArrival& arrival);

  void End() {
    if (frame_ != nullptr) [[unlikely]] {
      Close();
    }
  }

 private:
  void Open(std::string_view name, std::chrono::nanoseconds budget);
  void Close();

  trace_internal::OpenFrame* frame_ = nullptr;
};

}  // namespace gangway
