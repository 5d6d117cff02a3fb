#include <atomic>
#include <ctime>
#include <functional>
#include <thread>

#include "decoded_trace.h"
#include "frame_record.h"
#include "gangway/trace.h"
#include "thread_usage.h"

namespace gangway {
namespace {

using namespace std::chrono_literals;
using trace_internal::FrameRecord;
using trace_internal::ThreadRecord;
using trace_internal::ThreadUsage;
using Frames = TraceTest;

constexpr int kOnTime = 1;
constexpr int kPredictionError = 4;
constexpr int kWork = 16;
constexpr int kThread = 64;
constexpr int kUnknown = 256;

TEST(Verdict, NamesOnlyCausesThatAnIdleMachineWouldShowToo) {
  const auto jank = [](uint64_t duration, uint64_t excused, std::vector<ThreadRecord> threads) {
    return Jank(FrameRecord{
        .budget = 100, .duration = duration, .excused = excused, .threads = std::move(threads)});
  };
  EXPECT_EQ(jank(100, 0, {{.wait = 100, .own = 100}}), kOnTime);
  EXPECT_EQ(jank(101, 0, {}), kWork);
  EXPECT_EQ(jank(500, 400, {}), kUnknown) << "the collector was descheduled";
  EXPECT_EQ(jank(510, 0, {{.wait = 500, .own = 101}, {.wait = 5, .own = 5}}), kThread);
  EXPECT_EQ(jank(510, 0, {{.wait = 500, .own = 5}}), kUnknown) << "the thread was descheduled";
  EXPECT_EQ(jank(110, 0, {{.wait = 95, .own = 5}}), kUnknown) << "it was, though not for long";
  EXPECT_EQ(jank(140, 0, {{.wait = 70, .own = 70}}), kWork) << "70 were too many for what was left";
  EXPECT_EQ(jank(700, 0, {{.wait = 500, .own = 5}}), kWork);
  EXPECT_EQ(jank(700, 0, {{.wait = 500, .own = 500}}), kThread | kWork);
}

TEST(OwnTime, IsRunningOrSleepingButNotWaitingForAProcessor) {
  const ThreadUsage before{.time = 1000, .running = 50, .queued = 20, .wake_ups = 3};
  const auto own = [&](const ThreadUsage& after) { return OwnTime(before, after, 1500); };
  EXPECT_EQ(own({.running = 450, .queued = 120, .wake_ups = 3}), 400U) << "ran";
  EXPECT_EQ(own({.running = 55, .queued = 515, .wake_ups = 3}), 5U) << "was queued";
  EXPECT_EQ(own({.running = 55, .queued = 120, .wake_ups = 4}), 400U) << "slept";
  EXPECT_EQ(own({.running = 55, .queued = 20, .wake_ups = 3}), 5U) << "lost its virtual processor";
  EXPECT_EQ(own({.running = 55, .queued = 900, .wake_ups = 4}), 5U) << "was queued from before";
  EXPECT_EQ(own({.time = 1900, .running = 455}), 5U) << "ran on after arriving";
  EXPECT_EQ(own({.time = 1900, .running = 455, .asleep = true}), 405U) << "ran and then parked";
  EXPECT_EQ(own({.running = 950}), 500U) << "cannot have run for longer than it took";
  EXPECT_EQ(own({.running = 55, .wake_ups = 4}), 5U) << "the kernel keeps no queue times";
  EXPECT_EQ(own({}), 0U) << "has gone";
}

TEST_F(Frames, HaveAnExpectedAndAnActualTimelineForEachThread) {
  Start();
  const uint64_t before = TraceNow();
  TraceFrame pause("pause", 1h);
  ASSERT_TRUE(pause);
  pause.Await(TraceThreadId(), false);
  const uint64_t arrival = TraceNow();
  pause.Arrive({1, "worker", arrival, "static fast a/B.c()V"});
  pause.Arrive({2, "sleeper", 0, "static a/B.sleep()V"});
  pause.Arrive({TraceThreadId(), "main", TraceNow(), "static fast a/B.d()V"});
  pause.Arrive({.thread_id = 4, .time = UINT64_MAX});
  pause.End();
  const uint64_t after = TraceNow();

  const DecodedTrace trace = StopAndDecode();
  ASSERT_EQ(trace.frames.size(), 1U);
  const DisplayFrame& frame = trace.frames[0];
  EXPECT_EQ(frame.expected.length(), 3'600'000'000'000U);
  EXPECT_LE(before, frame.actual.start);
  EXPECT_LE(frame.actual.end, after);
  ASSERT_EQ(frame.surfaces.size(), 4U);
  EXPECT_EQ(frame.surfaces[0].layer(), "worker in static fast a/B.c()V");
  EXPECT_EQ(frame.surfaces[0].actual.end, arrival);
  EXPECT_EQ(frame.surfaces[0].expected.end, frame.expected.end);
  EXPECT_EQ(frame.surfaces[1].actual.length(), 0U);
  EXPECT_EQ(frame.surfaces[2].layer(), "main before static fast a/B.d()V");
  EXPECT_EQ(frame.surfaces[3].layer(), "thread 4");
}

TEST_F(Frames, BelongToTheTraceThatSawThemStart) {
  TraceFrame off("off", 1h);
  EXPECT_FALSE(off);
  Start();
  off.Await(1);
  off.Arrive({});
  off.End();
  TraceFrame stale("stale", 1h);
  EXPECT_TRUE(StopAndDecode().frames.empty());
  Start();
  stale.End();
  EXPECT_TRUE(StopAndDecode().frames.empty());
}

TEST_F(Frames, KeepTheirBudgetsInRange) {
  Start();
  TraceFrame("negative", -1s).End();
  TraceFrame("endless", std::chrono::nanoseconds::max()).End();
  const DecodedTrace trace = StopAndDecode();
  EXPECT_EQ(trace.frames.at(0).expected.length(), 0U);
  EXPECT_EQ(trace.frames.at(1).expected.length(), 24U * 3'600'000'000'000);
}

void Compute(std::chrono::nanoseconds length) {
  const auto used = [] {
    timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
  };
  for (const auto end = used() + length; used() < end;) continue;
}

// A pause in which one thread does `on_its_way` between being awaited and arriving.
void PauseFor(const std::function<void()>& on_its_way, bool await = true,
              std::string_view native = {}) {
  enum Stage { kStarting, kRunning, kAsked, kArrived, kResumed };
  std::atomic<Stage> stage = kStarting;
  TraceArrival arrival{.thread_name = "worker", .native = native};
  const auto wait_for = [&](Stage wanted) {
    while (stage != wanted) std::this_thread::yield();
  };
  std::thread worker([&] {
    arrival.thread_id = TraceThreadId();
    stage = kRunning;
    wait_for(kAsked);
    on_its_way();
    arrival.time = TraceNow();
    stage = kArrived;
    stage.wait(kArrived);
  });
  wait_for(kRunning);
  TraceFrame pause("pause", 1ms);
  if (await) pause.Await(arrival.thread_id);
  stage = kAsked;
  while (stage != kArrived) std::this_thread::sleep_for(1ms);
  pause.Arrive(arrival);
  stage = kResumed;
  stage.notify_one();
  pause.End();
  worker.join();
}

// Each takes many budgets of its own time, however fast or busy the machine is.
TEST_F(Frames, BlameAThreadThatComputesOrSleepsButNotOneOfWhichNothingIsKnown) {
  Start();
  PauseFor([] { Compute(50ms); });
  PauseFor([] { std::this_thread::sleep_for(200ms); });
  PauseFor([] { Compute(5ms); }, false);
  const DecodedTrace trace = StopAndDecode();
  ASSERT_EQ(trace.frames.size(), 3U);
  EXPECT_EQ(trace.frames[0].surfaces.at(0).jank(), kThread);
  EXPECT_EQ(trace.frames[0].jank() & kThread, kThread);
  EXPECT_EQ(trace.frames[1].surfaces.at(0).jank(), kThread);
  EXPECT_EQ(trace.frames[2].surfaces.at(0).jank(), kUnknown);
  EXPECT_EQ(trace.frames[2].jank() & kThread, 0);
}

// Perfetto's importer marks a display frame as janky for these bits alone.
TEST_F(Frames, ThatAreLateLookLateInPerfetto) {
  constexpr int kDrawnRed = 2 | kPredictionError | 8 | kWork | 32;
  Start();
  PauseFor([] { Compute(50ms); });
  PauseFor([] { Compute(5ms); }, false);
  TraceFrame("on time", 1h).End();
  const DecodedTrace trace = StopAndDecode();
  EXPECT_NE(trace.frames.at(0).jank() & kDrawnRed, 0);
  EXPECT_NE(trace.frames.at(1).jank() & kDrawnRed, 0);
  EXPECT_EQ(trace.frames.at(2).jank(), kOnTime);
}

constexpr const char* kSlowNative = "static fast a/B.slow(La/C;)V";
constexpr const char* kSlowSlice = "slow: static fast a/B.slow(La/C;)V";

TEST_F(Frames, PutTheNativeOnTheTrackOfALateThreadThatRecordedNothing) {
  Start();
  PauseFor([] { Compute(50ms); }, true, kSlowNative);
  const DecodedTrace trace = StopAndDecode();
  const Span& wait = trace.frames.at(0).surfaces.at(0).actual;
  ASSERT_EQ(trace.child_tracks.size(), 1U);
  EXPECT_EQ(trace.child_tracks[0].name, "Late in B.slow");
  EXPECT_EQ(trace.child_tracks[0].parent_thread_id, trace.Thread("worker").thread_id);
  for (const Track& track : {trace.Thread("worker"), trace.child_tracks[0]}) {
    ASSERT_EQ(track.Paths(), std::vector<std::string>{kSlowSlice});
    EXPECT_EQ(track.slices[0].start, wait.start);
    EXPECT_EQ(track.slices[0].end, wait.end);
  }
}

TEST_F(Frames, NestTheNativeAmongTheSlicesOfALateThread) {
  Start();
  {
    const ScopedTrace around("around");
    BeginTraceSlice("ends during the wait");
    TraceFrame pause("pause", 1ms);
    pause.Await(TraceThreadId());
    EndTraceSlice();
    ASSERT_TRUE(FlushTrace());
    Compute(50ms);
    pause.Arrive({TraceThreadId(), "another name", TraceNow(), kSlowNative});
  }
  const DecodedTrace trace = StopAndDecode();
  const Span& wait = trace.frames.at(0).surfaces.at(0).actual;
  const Track& main = trace.Thread("main");
  ASSERT_EQ(main.Paths(), (std::vector<std::string>{"around", "around/ends during the wait",
                                                    std::string("around/") + kSlowSlice}));
  EXPECT_EQ(main.slices[2].start, main.slices[1].end);
  EXPECT_EQ(main.slices[2].end, wait.end);
  EXPECT_EQ(trace.child_tracks.at(0).slices.at(0).start, wait.start);
}

TEST_F(Frames, NameNoCulpritWhereTheNativeIsNotToBlame) {
  Start();
  PauseFor([] { Compute(50ms); });
  PauseFor([] { Compute(5ms); }, false, kSlowNative);
  const DecodedTrace trace = StopAndDecode();
  std::vector<std::string> names;
  for (const Track& thread : trace.threads) {
    for (const Slice& slice : thread.slices) names.push_back(slice.name);
  }
  EXPECT_EQ(names, (std::vector<std::string>{
                       "Late outside any known native",
                       std::string("Late for an unknown cause, in ") + kSlowNative}));
  EXPECT_TRUE(trace.child_tracks.empty());
}

TEST_F(Frames, BlameTheWorkInside) {
  Start();
  {
    const TraceFrame frame("game loop", 1ms);
    Compute(50ms);
  }
  EXPECT_EQ(StopAndDecode().frames.at(0).jank(), kWork);
}

}  // namespace
}  // namespace gangway
