// A cache's memory follows what is held.
#include <gtest/gtest.h>
#include <malloc.h>

#include <fstream>
#include <latch>
#include <optional>
#include <set>

#include "cache_fixture.h"
#include "callback_fixture.h"
#include "process_fixture.h"
#include "spy.h"

namespace gangway::test {
namespace {

// A different shape for each number. All start with an int, and the callee ignores the rest.
Shape NthCShape(std::string text, size_t number) {
  text += " (i32";
  for (; number != 0; number /= 4) {
    text += std::array{", i64", ", f32", ", ptr", ", {f32, i64}"}[number % 4];
  }
  return Must(Shape::Parse(text + ") -> i32"));
}

// An emulator's own pages would count too.
#if defined(__x86_64__) || defined(__i386__)
// The heap's bytes in use, and the resident pages of all else.
ptrdiff_t MemoryInUse() {
  const struct mallinfo2 heap = mallinfo2();
  auto bytes = static_cast<ptrdiff_t>(heap.uordblks);
  std::ifstream maps("/proc/self/smaps");
  bool counts = false;
  for (std::string line; std::getline(maps, line);) {
    if (line.find(' ') < line.find(':')) counts = !line.ends_with("[heap]");
    if (counts && line.starts_with("Rss:")) bytes += std::stol(line.substr(4)) * 1024;
  }
  return bytes;
}

TEST(Unsanitized, AStubTakesAtMost500BytesBesidesItsCodeAndTrimGivesThemBack) {
  constexpr int kCount = 3000;
  for (const bool is_c : {false, true}) {
    CodeCache cache = Must(CodeCache::Create());
    auto nth_stub = [&](size_t n) {
      return Must(cache.Stub(Host(), is_c ? NthCShape("c", 1024 + n) : NthShape(256 + n)));
    };
    nth_stub(kCount);
    cache.Trim();
    const ptrdiff_t before = MemoryInUse();
    const Code held = nth_stub(kCount);
    ptrdiff_t code = 0;
    for (int i = 0; i < kCount; ++i) code += std::ssize(nth_stub(i).bytes());
    EXPECT_LE((MemoryInUse() - before - code) / kCount, 500);

    EXPECT_EQ(cache.Trim(), size_t{kCount});
    EXPECT_LE(MemoryInUse() - before, 200 << 10);
    EXPECT_EQ(cache.statistics().committed_bytes, 64 * kKiB);
  }
}

TEST(Unsanitized, TheLimitBoundsMemoryWhateverTheGenerators) {
  constexpr ptrdiff_t kLimit = 128 * kKiB;
  const Profile profile = *BundledProfile("host");
  CodeCache cache = Must(CodeCache::Create({.limit = kLimit}));
  Must(cache.Stub(Host(), NthCShape("c", 99)));
  const ptrdiff_t before = MemoryInUse();
  for (int i = 0; i < 500; ++i) {
    const Generator generator = Must(Generator::Create(profile, kHostTarget));
    for (int j = 0; j < 4; ++j) Must(cache.Stub(generator, NthCShape("c", 4 * i + j)));
  }
  EXPECT_LE(MemoryInUse() - before, 5 * kLimit);
}
#endif

TEST(Cache, AGeneratorNeverGetsTheStubsOfOneThatHasGone) {
  CodeCache cache = Must(CodeCache::Create());
  for (const char* name : {"host", "art-like", "host", "host-jit"}) {
    const Generator generator = Must(Generator::Create(*BundledProfile(name), kHostTarget));
    Must(cache.Stub(generator, NthShape(0)));
  }
  EXPECT_EQ(cache.statistics().compilations, 4U);
}

int ThrowTheFirst(void*, void*, int a, int) { throw a; }

TEST(Cache, WhatIsHeldRunsAndUnwindsAmongPagesThatHaveGone) {
  CodeCache cache = Must(CodeCache::Create());
  std::vector<Code> stubs;
  for (int round = 0; round < 6; ++round) {
    std::vector<Code> fillers;
    for (int i = 0; i < 3; ++i) {
      fillers.push_back(Must(InstallConstant(cache, i, 150 * kKiB)));
      stubs.push_back(Must(cache.Stub(Host(), NthShape(3 * round + i))));
    }
    const size_t committed = cache.statistics().committed_bytes;
    fillers.clear();
    stubs.resize(stubs.size() - 1 - round % 2);
    cache.Trim();
    EXPECT_LE(cache.statistics().committed_bytes, committed - 128 * kKiB);
    for (const Code& stub : stubs) {
      EXPECT_EQ(CallStub(stub, round, 1), round + 1);
      EXPECT_THROW(CallStub(stub, 1, 2, {.native = ThrowTheFirst}), int);
    }
  }
}

TEST(Callbacks, ThatWereNeverCalledLeaveNothing) {
  CodeCache cache = Must(CodeCache::Create({.limit = 16 * kKiB}));
  for (int i = 0; i < 300; ++i) {
    Must(NewAdder(cache, Must(cache.Stub(Host(), NthCShape("upcall", i))), i));
  }
  cache.Trim();
  EXPECT_EQ(cache.statistics().functions, 0U);
}

TEST(Callbacks, ThatWereCalledLeaveOnlyTheirStubsUntilTrimCallbacks) {
  CodeCache cache = Must(CodeCache::Create());
  const CachedCallback alive = Must(NewAdder(cache, AdderStub(cache), 5));
  {
    std::vector<CachedCallback> adders(900);
    for (int i = 0; CachedCallback & adder : adders) {
      adder = Must(NewAdder(cache, Must(cache.Stub(Host(), NthCShape("upcall", i++ % 3))), 1));
      ASSERT_EQ(CallAdder(adder, 2), 3);
    }
  }
  EXPECT_EQ(cache.Trim(), 7U);  // Batches of trampolines.
  EXPECT_EQ(cache.TrimCallbacks(), 2U);
  EXPECT_EQ(CallAdder(alive, 1), 6);
  EXPECT_EQ(CallAdder(Must(NewAdder(cache, AdderStub(cache), 2)), 2), 4);
}

TEST(Threads, AHandlerReturnsLongAfterItsCallbackHasGoneOrBeenAimedElsewhere) {
  struct Meeting {
    std::latch started{1};
    std::latch may_return{1};
  };
  const auto handler = +[](void*, Meeting* meeting, int number) {
    meeting->started.count_down();
    meeting->may_return.wait();
    return number;
  };
  for (const bool is_aimed_elsewhere : {false, true}) {
    CodeCache cache = Must(CodeCache::Create({.limit = 8 * kKiB}));
    Meeting meeting;
    CachedCallback callback =
        Must(CachedCallback::Create(cache, AdderStub(cache), TargetOf(handler, &meeting)));
    const std::jthread caller([call = callback.As<int(int)>()] { EXPECT_EQ(call(42), 42); });
    meeting.started.wait();
    if (is_aimed_elsewhere) {
      const Code other = Must(cache.Stub(Host(), NthCShape("upcall", 1)));
      Must(callback.Aim(other, TargetOf(AddData, nullptr)));
    }
    callback = {};
    cache.Trim();
    EXPECT_EQ(cache.statistics().functions, 1U);
    EXPECT_TRUE(Churn(cache, 1));
    meeting.may_return.count_down();
  }
}

#ifndef __arm__  // There, functions that cannot throw have no unwind tables.
TEST(Callbacks, AHandlerMayDestroyItsCallbackAndThenItsCache) {
  struct Owner {
    std::optional<CodeCache> cache = Must(CodeCache::Create({.limit = 8 * kKiB}));
    CachedCallback callback;
  } owner;
  const auto handler = +[](void*, Owner* self, int number) {
    self->callback = {};
    self->cache->TrimCallbacks();
    const bool churned = Churn(*self->cache, 1);
    self->cache.reset();
    return churned ? number : 0;
  };
  owner.callback = Must(
      CachedCallback::Create(*owner.cache, AdderStub(*owner.cache), TargetOf(handler, &owner)));
  EXPECT_EQ(CallAdder(owner.callback, 42), 42);
}
#endif

// As on musl. The child keeps the ranges to itself.
TEST(Loader, ThatNeverUnloadsHasItsRangesUsedAgain) {
  EXPECT_TRUE(InChild([] {
    ThisThreadsSpy().never_unloads = true;
    std::set<uintptr_t> addresses;
    for (int i = 0; i < 40; ++i) {
      const CodeCacheOptions options = {.limit = (256 - i / 2 % 4 * 64) * kKiB};
      const std::array stubs = {Must(Must(CodeCache::Create(options)).Stub(Host(), NthShape(i))),
                                Must(Must(CodeCache::Create(options)).Stub(Host(), NthShape(0)))};
      for (const Code& stub : stubs) {
        EXPECT_THROW(CallStub(stub, 1, 2, {.native = ThrowTheFirst}), int);
        addresses.insert(stub.entry());
      }
    }
    return !HasFailure() && addresses.size() == 2 * 4;
  }));
}

}  // namespace
}  // namespace gangway::test
