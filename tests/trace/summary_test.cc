#include <random>

#include "decoded_trace.h"
#include "trace_encoder.h"
#include "trace_reader.h"

namespace gangway {
namespace {

using trace_internal::FrameRecord;
using trace_internal::ThreadRecord;
using trace_internal::TraceEncoder;
using Ending = TraceDigest::Ending;

constexpr uint64_t kMs = 1'000'000;
constexpr const char* kSlow = "static fast a/B.slow()V";

class Summary : public TraceTest {
 protected:
  // The encoder takes times as they are given, so the whole summary is known.
  template <typename Add>
  static std::string Encoded(Add add) {
    std::string bytes;
    TraceEncoder encoder(1, "app", 0, [&](std::string_view packets) { bytes += packets; });
    add(encoder);
    encoder.Flush();
    return bytes;
  }
  static std::string TraceOf(const std::vector<FrameRecord>& frames) {
    return Encoded([&](TraceEncoder& encoder) {
      encoder.TrackOf(1)->SetName("main");
      for (const FrameRecord& frame : frames) encoder.AddFrame(frame);
      encoder.EndTrace(2000 * kMs);
    });
  }
  static FrameRecord Pause(uint64_t ms, std::vector<ThreadRecord> threads = {}) {
    return {"pause", 0, 5 * kMs, ms * kMs, 0, std::move(threads)};
  }
  static ThreadRecord Late(const std::string& thread, const std::string& native, uint64_t ms) {
    return {thread, native, true, ms * kMs, ms * kMs};
  }

  Result<TraceDigest> Read(const std::string& bytes) {
    WriteFile(path_, bytes);
    return ReadTrace(path_);
  }
  std::string Text(const std::string& bytes) {
    const Result<TraceDigest> digest = Read(bytes);
    return digest ? Summarize(*digest) : digest.error().message;
  }
};

#define EXPECT_HAS(text, part) EXPECT_NE((text).find(part), std::string::npos) << (text)

TEST_F(Summary, RanksCulpritsAndSparesTheInnocent) {
  const ThreadRecord descheduled{"unlucky", "static fast a/B.quick()V", true, 90 * kMs, 1000};
  const ThreadRecord looping{"looper", "static fast a/B.quick()V", false, 9 * kMs, 9 * kMs};
  EXPECT_EQ(Text(TraceOf({
                Pause(1),
                Pause(31, {Late("one", kSlow, 20), Late("two", kSlow, 30)}),
                Pause(11, {Late("one", kSlow, 10), Late("three", "fast a/B.bad()I", 7)}),
                Pause(91, {descheduled}),
                Pause(10, {looping}),
                Pause(8),
                {"game loop", 0, 16 * kMs, 900},
                {"game loop", 0, 8 * kMs, 1500},
            })),
            R"(app: 2.0 s, 1 thread, 0 slices

No thread was attached.

Frames named 'game loop': 0 of 2 over the budget of 8.0 ms to 16.0 ms
  median     90%     99%  longest
  900 ns  1.5 us  1.5 us   1.5 us  in all

Pauses: 5 of 6 over the budget of 5.0 ms
   median      90%      99%  longest
  10.0 ms  91.0 ms  91.0 ms  91.0 ms  in all
   9.0 ms  90.0 ms  90.0 ms  90.0 ms  waiting for threads
  3 late because a thread missed the deadline
  1 late because the work inside did
  1 late for an unknown cause, such as a wait for a processor

Natives that delayed pauses
  times   in all  longest  native
      2  40.0 ms  30.0 ms  static fast a/B.slow()V  (on two)
      1   7.0 ms   7.0 ms  fast a/B.bad()I  (on three)
Make these normal natives: a pause waits for a fast native, but not for a normal one.

Threads that were slow outside any known native
  times  in all  longest  thread
      1  9.0 ms   9.0 ms  looper
Look for a loop with no suspend check, or a long critical native, which has no frame.
)");
}

TEST_F(Summary, GivesPercentilesByNearestRank) {
  std::vector<FrameRecord> pauses;
  for (uint64_t ms = 200; ms > 0; --ms) pauses.push_back(Pause(ms));
  const std::string text = Text(TraceOf(pauses));
  EXPECT_HAS(text, "100.0 ms  180.0 ms  198.0 ms  200.0 ms  in all");
  EXPECT_HAS(text, "No native delayed a pause.");
}

TEST_F(Summary, DoesNotAskForANormalNativeToBeMadeNormal) {
  const std::string text = Text(TraceOf({Pause(9, {Late("t", "static a/B.fast()V", 8)})}));
  EXPECT_HAS(text, "normal already");
  EXPECT_EQ(text.find("Make these"), std::string::npos);
}

TEST_F(Summary, ListsTheWorstTen) {
  std::vector<FrameRecord> pauses;
  for (uint64_t ms = 10; ms < 23; ++ms) {
    pauses.push_back(Pause(ms, {Late("t", "n" + std::to_string(ms), ms)}));
  }
  EXPECT_HAS(Text(TraceOf(pauses)), "n13  (on t)\n  and 3 more\n");
}

TEST_F(Summary, KeepsNamesFromActingOnTheTerminal) {
  const std::string name = "\x1b[2J\n\xc2\x9b\xe2\x80\xae\xff\xc3\xbc";
  const std::string text = Text(TraceOf({Pause(9, {Late("t", name, 8)})}));
  EXPECT_HAS(text, "\\x1b[2J\\x0a\\u009b\\u202e\xef\xbf\xbd\xc3\xbc  (on t)");
}

TEST_F(Summary, GroupsStartUpByPhaseAndCountsLosses) {
  Start();
  for (int i = 0; i < 3; ++i) {
    const ScopedTrace around("around");
    const ScopedTrace attach("Thread::Attach");
    const ScopedTrace init("Thread::Init");
    { const ScopedTrace stack("InitStackHwm"); }
    if (i == 1) const ScopedTrace hook("InitInterpreterTls");
  }
  { const ScopedTrace elsewhere("InitStackHwm"); }
  BeginTraceSlice("Thread::Attach");
  ASSERT_TRUE(StopTrace());
  Result<TraceDigest> digest = ReadTrace(path_);
  ASSERT_TRUE(digest);
  std::vector<std::string> phases;
  for (const StartUpPhase& phase : digest->phases) {
    phases.push_back(phase.name + " " + std::to_string(phase.durations.size()));
  }
  EXPECT_EQ(phases, (std::vector<std::string>{"Thread::Attach 3", "Thread::Init 3",
                                              "InitStackHwm 3", "InitInterpreterTls 1"}));
  EXPECT_HAS(Summarize(*digest), "s      InitInterpreterTls\n\nThere was no pause.\n");

  const std::string lossy = Encoded([](TraceEncoder& encoder) {
    encoder.AddLoss("one", 3);
    encoder.AddLoss("two", 4);
  });
  EXPECT_HAS(Text(lossy), "lost 7 events");
}

TEST_F(Summary, ReadsAFileCutAtAnyByteAsFarAsItGoes) {
  const std::string whole = TraceOf({Pause(9, {Late("t", kSlow, 8)}), Pause(1)});
  const size_t start = Encoded([](TraceEncoder&) {}).size();
  size_t pauses = 0;
  for (size_t size = 0; size < whole.size(); ++size) {
    Result<TraceDigest> digest = Read(whole.substr(0, size));
    ASSERT_EQ(static_cast<bool>(digest), size >= start) << size;
    if (!digest) {
      EXPECT_HAS(digest.error().message, "cut off");
      continue;
    }
    EXPECT_HAS(Summarize(*digest), "The trace is cut off after");
    EXPECT_LE(digest->bytes_read, size);
    EXPECT_GE(digest->frames["pause"].durations.size(), pauses);
    pauses = digest->frames["pause"].durations.size();
  }
  EXPECT_EQ(pauses, 2U);
  EXPECT_EQ(Read(whole)->ending, Ending::kWhole);
  EXPECT_HAS(Text(whole + "junk"), "damaged after " + std::to_string(whole.size()) + " bytes");
  EXPECT_EQ(Read(whole + "\x0a\xff\xff\xff\xff\x0f")->ending, Ending::kDamaged) << "a huge packet";
}

TEST_F(Summary, OfADamagedFileIsStillPlainText) {
  const std::string whole = TraceOf({Pause(9, {Late("t", kSlow, 8)}), Pause(1)});
  std::mt19937 random(7);
  int damaged = 0;
  for (int i = 0; i < 1000; ++i) {
    std::string bytes = whole;
    for (int n = 0; n < 3; ++n) bytes[random() % bytes.size()] = static_cast<char>(random());
    const std::string text = Text(bytes);
    damaged += text.find("damaged") != std::string::npos;
    for (const unsigned char c : text) ASSERT_TRUE(c >= ' ' || c == '\n') << text;
  }
  EXPECT_GT(damaged, 0);
}

TEST_F(Summary, RefusesWhatIsNotATrace) {
  EXPECT_EQ(Text("static fast a/B.c()V\n"), "'" + path_ + "' is not a Gangway trace");
  EXPECT_EQ(ReadTrace(folder_).error().message, "cannot read '" + folder_ + "': Is a directory");
  EXPECT_HAS(ReadTrace(folder_ + "/none").error().message, "No such file");

  std::string later = TraceOf({});
  later[later.find("version") + 8] = 2;
  EXPECT_HAS(Text(later), "is a trace of version 2, and this Gangway reads version 1");
}

}  // namespace
}  // namespace gangway
