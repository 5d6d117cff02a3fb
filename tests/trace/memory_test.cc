// Tracing under a cap on memory.
#include <atomic>
#include <string>
#include <thread>

#include "decoded_trace.h"
#include "gangway/trace.h"
#include "interference.h"

namespace gangway {
namespace {

std::atomic<int> allocations_left;

bool FailsOnce() { return allocations_left-- != 0; }
bool FailsFromThenOn() { return allocations_left-- > 0; }

class Memory : public TraceTest {
 protected:
  // Whether the trace started. A worker records and exits, and the writer sees it all.
  bool TraceWith(bool (*may_allocate)()) {
    std::atomic<bool> go = false;
    std::thread worker([&] {
      go.wait(false);
      RecordEverything();
    });
    const TraceOptions options = {.path = path_};
    interference.may_allocate = may_allocate;
    const Status started = StartTrace(options);
    go = true;
    go.notify_one();
    worker.join();
    const bool ended_well = FlushTrace() && StopTrace();
    interference.may_allocate = nullptr;
    EXPECT_TRUE(ended_well);
    EXPECT_FALSE(!started && started.error().message.empty());
    return static_cast<bool>(started);
  }

  static bool HasEverything(const DecodedTrace& trace) {
    if (trace.threads.size() != 1 || trace.frames.size() != 1) return false;
    const Track& thread = trace.threads[0];
    return thread.name == kBusyThread && thread.slices.size() == 3 &&
           thread.slices[0].annotations.contains("late") &&
           thread.slices[1].annotations.contains("built") && trace.frames[0].surfaces.size() == 1;
  }

  void FailEachAllocation(bool (*may_allocate)()) {
    int refused_starts = 0;
    int lossy_traces = 0;
    for (int n = 0;; ++n) {
      SCOPED_TRACE(n);
      allocations_left = n;
      if (!TraceWith(may_allocate)) {
        ++refused_starts;
        continue;
      }
      const DecodedTrace trace = Decode(path_);
      ASSERT_TRUE(trace.lost > 0 || HasEverything(trace)) << "a loss was not counted";
      lossy_traces += trace.lost > 0;
      if (allocations_left < 0) continue;
      EXPECT_EQ(trace.lost, 0U);
      break;
    }
    EXPECT_GT(refused_starts, 3);
    EXPECT_GT(lossy_traces, 10);
  }
};

TEST_F(Memory, ThatFailsOnceCostsOnlyCountedEvents) { FailEachAllocation(FailsOnce); }

TEST_F(Memory, ThatRunsOutForGoodStillLeavesAWholeTrace) { FailEachAllocation(FailsFromThenOn); }

TEST_F(Memory, IsNotNeededForSlicesOfAnySize) {
  const std::string text(2000, '\xff');
  Start();
  { const ScopedTrace trace("joins"); }
  ASSERT_TRUE(FlushTrace());
  interference.may_allocate = [] { return false; };
  for (int i = 0; i < 8; ++i) {
    const ScopedTrace trace(text, [&](TraceAnnotations& a) {
      for (int j = 0; j < 12; ++j) a.Add(text, text);
    });
  }
  const Status stopped = StopTrace();
  interference.may_allocate = nullptr;
  EXPECT_TRUE(stopped);
  EXPECT_EQ(Decode(path_).Thread("main").slices.size(), 9U);
}

TEST_F(Memory, IsNotNeededToReportAFailure) {
  ASSERT_TRUE(StartTrace({.path = "/dev/full"}));
  interference.may_allocate = [] { return false; };
  const bool failed = !FlushTrace() && !StopTrace();
  interference.may_allocate = nullptr;
  EXPECT_TRUE(failed);
}

TEST_F(Memory, IsNotNeededInTheChildOfAFork) {
  Start();
  ASSERT_TRUE(StopTrace());
  interference.may_allocate = [] { return false; };
  const pid_t child = StartChild(RecordEverything);
  interference.may_allocate = nullptr;
  EXPECT_EQ(AwaitChild(child), 0);
}

}  // namespace
}  // namespace gangway
