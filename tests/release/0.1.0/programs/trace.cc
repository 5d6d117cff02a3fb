// Package gangway-trace.
#include <gangway/trace.h>
#include <stdlib.h>
#include <unistd.h>

#include <chrono>
#include <fstream>
#include <sstream>
#include <string>
#include <thread>

#include "check.h"

using namespace gangway;
using namespace std::chrono_literals;

namespace {

bool FileHas(const std::string& path, std::string_view text) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str().find(text) != std::string::npos;
}

void RecordSlices() {
  SetTraceThreadName("the thread");
  const ScopedTrace plain("plain slice");
  const ScopedTrace annotated("annotated slice", [](TraceAnnotations& a) {
    a.Add("view key", std::string_view("a view"));
    a.Add("text key", "some text");
    a.Add("address key", &a);
    a.Add("real key", 0.5);
    a.Add("flag key", true);
    a.Add("signed key", -1);
  });
  annotated.Annotate([](TraceAnnotations& a) { a.Add("unsigned key", 1U); });
  BeginTraceSlice("split slice");
  EndTraceSlice();
}

void RecordFrame() {
  TraceFrame frame("the frame", 1ms);
  CHECK(frame);
  frame.Await(TraceThreadId());
  frame.Await(TraceThreadId(), true);
  const uint64_t before = TraceNow();
  std::this_thread::sleep_for(2ms);
  const TraceArrival arrival = {TraceThreadId(), "worker", TraceNow(), "a/B.f()V"};
  CHECK(arrival.thread_id == getpid() && arrival.thread_name == "worker");
  CHECK(arrival.time > before && arrival.native == "a/B.f()V");
  frame.Arrive(arrival);
  frame.End();
  CHECK(!frame);
}

}  // namespace

int main() {
  const std::string path = "release-0.1.0-" + std::to_string(getpid()) + ".pftrace";
  const TraceOptions options = {path, false, 16 << 10};
  CHECK(options.path == path && !options.native_calls && options.buffer_bytes == 16 << 10);
  CHECK(TraceOptions().buffer_bytes == 1 << 20);
  CHECK(!IsTracing() && !TraceFrame("idle", 1ms) && !StartTrace({path, false, 1}));

  MUST(StartTrace(options));
  CHECK(IsTracing() && !IsTracingNativeCalls() && !StartTrace(options));
  RecordSlices();
  RecordFrame();
  MUST(FlushTrace());
  for (const char* text : {"the thread", "plain slice", "annotated slice", "a view", "some text",
                           "address key", "real key", "flag key", "signed key", "unsigned key",
                           "split slice", "the frame", "worker in a/B.f()V"}) {
    CheckAt(FileHas(path, text), text, __FILE__, __LINE__);
  }
  MUST(StopTrace());
  CHECK(!IsTracing() && FileHas(path, "gangway.end"));

  setenv("GANGWAY_TRACE", path.c_str(), 1);
  setenv("GANGWAY_TRACE_CALLS", "1", 1);
  StartTraceFromEnvironment();
  CHECK(IsTracingNativeCalls());
  MUST(StopTrace());
  CHECK(!FileHas(path, "plain slice") && unlink(path.c_str()) == 0);
}
