#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <random>
#include <thread>

#include "decoded_trace.h"
#include "gangway/trace.h"

namespace gangway {
namespace {

using Slices = TraceTest;
using Threads = TraceTest;
using Names = std::vector<std::string>;

constexpr size_t kSmallBuffer = 16 << 10;

TEST_F(Slices, NestAndLieBetweenReadingsOfTheClock) {
  Start();
  const uint64_t before = TraceNow();
  uint64_t inside = 0;
  {
    const ScopedTrace outer("outer");
    BeginTraceSlice("first");
    inside = TraceNow();
    EndTraceSlice();
    const ScopedTrace second("second");
  }
  const uint64_t after = TraceNow();
  const Track main = StopAndDecode().Thread("main");
  ASSERT_EQ(main.Paths(), (Names{"outer", "outer/first", "outer/second"}));
  EXPECT_EQ(main.thread_id, TraceThreadId());
  EXPECT_LE(before, main.slices[0].start);
  EXPECT_LE(main.slices[1].start, inside);
  EXPECT_LE(inside, main.slices[1].end);
  EXPECT_LE(main.slices[0].end, after);
}

TEST_F(Slices, KeepAnnotationsOfEveryTypeWheneverTheyAreAdded) {
  Start();
  {
    const ScopedTrace trace("slice", [](TraceAnnotations& a) {
      a.Add("bool", true);
      a.Add("int", INT64_MIN);
      a.Add("uint", UINT64_MAX);
      a.Add("double", 0.25);
      a.Add("pointer", reinterpret_cast<void*>(0x80000000U));
      a.Add("literal", "text");
      a.Add("string", std::string("more"));
      a.Add("null", static_cast<const char*>(nullptr));
    });
    { const ScopedTrace inner("inner"); }
    ASSERT_TRUE(FlushTrace());
    trace.Annotate([](TraceAnnotations& a) { a.Add("late", int8_t{-1}); });
  }
  const Track main = StopAndDecode().Thread("main");
  EXPECT_EQ(main.slices.at(0).annotations, (Fields{{"bool", "bool true"},
                                                   {"int", "int -9223372036854775808"},
                                                   {"uint", "uint 18446744073709551615"},
                                                   {"double", "double 0.25"},
                                                   {"pointer", "pointer 2147483648"},
                                                   {"literal", "string text"},
                                                   {"string", "string more"},
                                                   {"null", "string "},
                                                   {"late", "int -1"}}));
  EXPECT_EQ(main.slices.at(1).annotations, Fields());
}

TEST_F(Slices, BuildNoAnnotationWhenOff) {
  int calls = 0;
  const ScopedTrace trace("off", [&](TraceAnnotations&) { ++calls; });
  Start();
  trace.Annotate([&](TraceAnnotations&) { ++calls; });
  EXPECT_EQ(calls, 0);
}

TEST_F(Slices, SurviveTracesThatStartAndStopInsideThem) {
  BeginTraceSlice("before any");
  Start();
  {
    const ScopedTrace first("first");
    const Track main = StopAndDecode().Thread("main");
    ASSERT_EQ(main.Paths(), Names{"first"});
    EXPECT_EQ(main.slices[0].annotations, (Fields{{"unfinished", "bool true"}}));
    Start();
    { const ScopedTrace inner("inner"); }
    first.Annotate([](TraceAnnotations& a) { a.Add("stale", 1); });
  }
  EndTraceSlice();
  { const ScopedTrace last("last"); }
  const Track main = StopAndDecode().Thread("main");
  ASSERT_EQ(main.Paths(), (Names{"inner", "last"}));
  EXPECT_EQ(main.slices[0].annotations, Fields());
}

TEST_F(Slices, TakeAnyBytesAsText) {
  const std::string bad = "\xef\xbf\xbd";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", ""},
      {"\"'\\ {}%s", "\"'\\ {}%s"},
      {std::string("\0\n\r\t\x1b[2J\x7f", 9), std::string("\0\n\r\t\x1b[2J\x7f", 9)},
      {"gr\xc3\xbc\xc3\x9f \xf0\x9f\x9a\xa2", "gr\xc3\xbc\xc3\x9f \xf0\x9f\x9a\xa2"},
      {"x\xffy\x80z", "x" + bad + "y" + bad + "z"},
      {"overlong \xc0\x80", "overlong " + bad},
      {"surrogate \xed\xa0\x80", "surrogate " + bad},
      {"short \xe2\x82", "short " + bad},
      {std::string(100'000, 'x'), std::string(1024, 'x')},
      {std::string(1023, 'x') + "\xc3\xbc", std::string(1023, 'x') + bad},
  };
  Start();
  for (const auto& test : cases) {
    const std::string& text = test.first;
    std::thread([&] {
      SetTraceThreadName(text);
      const ScopedTrace trace(text, [&](TraceAnnotations& a) { a.Add(text, text); });
      TraceFrame frame(text, {});
      frame.Arrive({.thread_name = "t", .time = TraceNow(), .native = text});
    }).join();
  }
  const DecodedTrace trace = StopAndDecode();
  ASSERT_EQ(trace.threads.size(), cases.size());
  for (size_t i = 0; i < cases.size(); ++i) {
    const std::string& text = cases[i].second;
    EXPECT_EQ(trace.threads[i].slices.at(0).name, text);
    EXPECT_EQ(trace.threads[i].slices[0].annotations, (Fields{{text, "string " + text}}));
    if (text.empty()) continue;
    EXPECT_EQ(trace.threads[i].name, text);
    EXPECT_EQ(trace.frames.at(i).surfaces.at(0).layer(), "t in " + text);
  }
}

TEST_F(Slices, PassWholeThroughARingThatWraps) {
  ASSERT_TRUE(StartTrace({.path = path_, .buffer_bytes = kSmallBuffer + 1000}));
  std::mt19937 random(7);
  Names names;
  for (int i = 0; i < 600; ++i) {
    std::string& name = names.emplace_back(random() % 700, ' ');
    for (char& c : name) c = static_cast<char>('a' + random() % 26);
    { const ScopedTrace trace(name); }
    if (i % 16 == 0) {
      ASSERT_TRUE(FlushTrace());
    }
  }
  const DecodedTrace trace = StopAndDecode();
  EXPECT_EQ(trace.lost, 0U);
  EXPECT_EQ(trace.Thread("main").Paths(), names);
}

// Nothing reads the pipe until all is recorded, so the writer stalls and the buffer must overflow.
TEST_F(Slices, ThatDoNotFitAreCountedAndNeverWaitForTheFile) {
  const std::string pipe = folder_ + "/pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  const int reader = open(pipe.c_str(), O_RDONLY | O_NONBLOCK);
  ASSERT_TRUE(StartTrace({.path = pipe, .buffer_bytes = kSmallBuffer}));
  constexpr size_t kRounds = 30'000;
  constexpr size_t kFrames = 3'000;
  {
    const ScopedTrace all("all");
    for (size_t i = 0; i < kRounds; ++i) {
      const ScopedTrace outer("outer");
      const ScopedTrace inner("inner");
    }
    for (size_t i = 0; i < kFrames; ++i) TraceFrame("frame", std::chrono::hours(1)).End();
  }
  std::thread copier([&] {
    fcntl(reader, F_SETFL, 0);
    std::string bytes;
    std::array<char, 4096> block;
    for (ssize_t n; (n = read(reader, block.data(), block.size())) > 0;) {
      bytes.append(block.data(), n);
    }
    WriteFile(path_, bytes);
  });
  EXPECT_TRUE(StopTrace());
  copier.join();
  close(reader);

  const DecodedTrace trace = Decode(path_);
  const Track& main = trace.Thread("main");
  EXPECT_LT(main.slices.size(), 2 * kRounds);
  EXPECT_LT(trace.frames.size(), kFrames);
  EXPECT_EQ(main.slices.size() + trace.frames.size() + trace.lost, 1 + 2 * kRounds + kFrames);
  EXPECT_EQ(main.slices.at(0).annotations, Fields()) << "its end was lost";
  for (const Slice& slice : main.slices) {
    ASSERT_TRUE(slice.path == "all" || slice.path == "all/outer" ||
                slice.path == "all/outer/inner");
  }
}

TEST_F(Slices, NestedDeeperThanTheBufferStillAllEnd) {
  ASSERT_TRUE(StartTrace({.path = path_, .buffer_bytes = kSmallBuffer}));
  constexpr size_t kDepth = 3000;
  for (size_t i = 0; i < kDepth; ++i) BeginTraceSlice("");
  for (size_t i = 0; i < kDepth; ++i) EndTraceSlice();
  ASSERT_TRUE(FlushTrace());
  { const ScopedTrace after("after"); }
  const DecodedTrace trace = StopAndDecode();
  EXPECT_GT(trace.lost, 0U);
  EXPECT_EQ(trace.Thread("main").slices.size() + trace.lost, kDepth + 1);
  EXPECT_EQ(trace.Thread("main").slices.back().path, "after");
}

TEST_F(Slices, OfAThreadThatHasGoneAreAllWrittenHoweverMany) {
  constexpr size_t kSlices = 300;
  Start();
  std::thread([] {
    for (size_t i = 0; i < kSlices; ++i) const ScopedTrace trace(std::string(700 + i, 'x'));
  }).join();
  const Track thread = StopAndDecode().threads.at(0);
  ASSERT_EQ(thread.slices.size(), kSlices);
  for (size_t i = 0; i < kSlices; ++i) EXPECT_EQ(thread.slices[i].name.size(), 700 + i);
}

TEST_F(Slices, LeaveErrnoAlone) {
  Start();
  errno = EDOM;
  {
    const ScopedTrace trace("first on this thread");
    TraceFrame frame("frame", {});
    frame.Await(-1);  // There is no such thread, so each look at it fails.
    frame.Arrive({.thread_id = -1, .time = TraceNow()});
  }
  EXPECT_EQ(errno, EDOM);
}

TEST_F(Threads, AreNamedByTheirLastNameOrByTheKernel) {
  Start();
  std::thread([] {
    pthread_setname_np(pthread_self(), "kernel's");
    const ScopedTrace trace("a");
  }).join();
  std::thread([] {
    const ScopedTrace trace("b");
    EXPECT_TRUE(FlushTrace());
    SetTraceThreadName("named late");
  }).join();
  const DecodedTrace trace = StopAndDecode();
  EXPECT_EQ(trace.threads.size(), 2U);
  EXPECT_EQ(trace.Thread("kernel's").Paths(), Names{"a"});
  EXPECT_EQ(trace.Thread("named late").Paths(), Names{"b"});
}

TEST_F(Threads, RecordUntilTheyAreGone) {
  pthread_key_t key;
  ASSERT_EQ(pthread_key_create(&key, [](void*) { const ScopedTrace trace("detach"); }), 0);
  Start();
  std::thread([&] {
    SetTraceThreadName("leaver");
    pthread_setspecific(key, &key);
    BeginTraceSlice("never ended");
  }).join();
  const uint64_t joined = TraceNow();
  pthread_key_delete(key);
  const Track leaver = StopAndDecode().Thread("leaver");
  ASSERT_EQ(leaver.Paths(), (Names{"never ended", "never ended/detach"}));
  EXPECT_LE(leaver.slices[0].end, joined);
}

TEST_F(Threads, ThatComeAndGoLoseNothing) {
  Start();
  for (int i = 0; i < 300; ++i) std::thread([] { const ScopedTrace trace("brief"); }).join();
  const DecodedTrace trace = StopAndDecode();
  ASSERT_EQ(trace.threads.size(), 300U);
  for (const Track& thread : trace.threads) EXPECT_EQ(thread.Paths(), Names{"brief"});
}

void RecordRound(int round) {
  const ScopedTrace outer("outer", [&](TraceAnnotations& a) { a.Add("round", round); });
  const ScopedTrace inner("inner");
  if (round % 50 != 0) return;
  TraceFrame frame("frame", std::chrono::microseconds(1));
  frame.Await(TraceThreadId());
  frame.Arrive({TraceThreadId(), "self", TraceNow()});
}

TEST_F(Threads, EightAtOnceKeepEverythingInOrder) {
  constexpr int kRounds = 100;
  Start();
  std::array<std::thread, 8> threads;
  for (std::thread& thread : threads) {
    thread = std::thread([] {
      for (int round = 0; round < kRounds; ++round) {
        RecordRound(round);
        if (round % 40 == 39) {
          EXPECT_TRUE(FlushTrace());
        }
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  const DecodedTrace trace = StopAndDecode();
  EXPECT_EQ(trace.frames.size(), 8U * kRounds / 50);
  ASSERT_EQ(trace.threads.size(), 8U);
  for (Track thread : trace.threads) {
    std::erase_if(thread.slices, [](const Slice& slice) { return slice.name.starts_with("Late"); });
    ASSERT_EQ(thread.slices.size(), 2U * kRounds);
    for (int round = 0; round < kRounds; ++round) {
      EXPECT_EQ(thread.slices[2 * round].annotations.at("round"), "int " + std::to_string(round));
      EXPECT_EQ(thread.slices[2 * round + 1].path, "outer/inner");
    }
  }
}

TEST_F(Threads, EightRecordAndExitWhileTracesStartAndStop) {
  constexpr int kTraces = 8;
  std::atomic<bool> done = false;
  std::atomic<int> lives = 0;
  const auto live = [&] {
    for (int round = 0; round < 10; ++round) {
      RecordRound(round);
      SetTraceThreadName("racer");
      std::this_thread::yield();
    }
  };
  std::array<std::thread, 8> threads;
  for (size_t i = 0; i < threads.size(); ++i) {
    threads[i] = std::thread([&, i] {
      for (; !done; ++lives) i % 2 == 0 ? live() : std::thread(live).join();
    });
  }
  for (int i = 0; i < kTraces; ++i) {
    EXPECT_TRUE(StartTrace({.path = path_ + std::to_string(i), .buffer_bytes = kSmallBuffer}));
    // More lives than threads, so at least one lies wholly in this trace.
    for (const int goal = lives + 12; lives < goal;) std::this_thread::yield();
    EXPECT_TRUE(StopTrace());
  }
  done = true;
  for (std::thread& thread : threads) thread.join();
  for (int i = 0; i < kTraces; ++i) EXPECT_FALSE(Decode(path_ + std::to_string(i)).threads.empty());
}

}  // namespace
}  // namespace gangway
