// Fails the nth request for memory, for every n of a small scenario.
#include <gtest/gtest.h>

#include <optional>

#include <gangway/value_profile.h>

#include "cache_fixture.h"
#include "callback_fixture.h"
#include "process_fixture.h"
#include "spy.h"

namespace gangway::test {
namespace {

// Runs `scenario` with one failure, and then with all from that one on. It calls `relent` when it
// wants memory again. Returns how many requests it makes.
size_t ForEachFailure(const std::function<void(const std::function<void()>& relent)>& scenario) {
  for (size_t n = 1;; ++n) {
    for (const size_t last : {n, SIZE_MAX}) {
      SCOPED_TRACE(testing::Message() << "requests " << n << " to " << last << " fail");
      size_t requests = 0;
      const std::function<void()> relent = [&] {
        requests = std::exchange(ThisThreadsSpy(), {}).requests;
      };
      ThisThreadsSpy() = {.first_failure = n, .last_failure = last};
      scenario(relent);
      if (requests < n || testing::Test::HasFailure()) return requests;
    }
  }
}

template <typename T>
bool IsSuccessOrOutOfMemory(const Result<T>& result) {
  return result || result.error().code == ErrorCode::kOutOfMemory;
}

void FailEachRequestOfACache(const CodeCacheOptions& options) {
  const Generator& generator = Host();
  const Shape shape = NthShape(1234567);
  tiny::Machine seven;
  seven.Enter(16);
  seven.Constant(tiny::kValue, 7);
  seven.Leave(16);
  const CodeDescription large = {.size = options.limit * 3 / 4, .unwind = seven.unwind};

  const size_t requests = ForEachFailure([&](const auto& relent) {
    Result<CodeCache> cache = CodeCache::Create(options);
    if (!cache) {
      relent();
      EXPECT_TRUE(IsSuccessOrOutOfMemory(cache)) << MessageOf(cache);
      return;
    }
    {
      const Result<Code> stub = cache->Stub(generator, shape);
      const bool grew_or_said_why = IsSuccessOrOutOfMemory(InstallBytes(*cache, large, seven.code));
      const Result<Code> in_reused_lines = InstallBytes(*cache, large, seven.code);
      cache->Trim();
      relent();
      EXPECT_TRUE(grew_or_said_why);
      EXPECT_TRUE(IsSuccessOrOutOfMemory(stub)) << MessageOf(stub);
      EXPECT_TRUE(IsSuccessOrOutOfMemory(in_reused_lines)) << MessageOf(in_reused_lines);
      EXPECT_EQ(cache->statistics().functions, size_t{!!stub} + size_t{!!in_reused_lines});
      EXPECT_TRUE(!in_reused_lines || ValueOf(*in_reused_lines) == 7);
      EXPECT_EQ(CallStub(Must(cache->Stub(generator, shape)), 2, 3), 5);
    }
    cache->Trim();
    EXPECT_EQ(ValueOf(Must(InstallConstant(*cache, 9, options.limit))), 9);
  });
  EXPECT_GT(requests, 30U);
}

TEST(OutOfMemory, IsAnErrorThatLeavesTheCacheWhole) {
  FailEachRequestOfACache({.limit = 128 * kKiB});
}

TEST(OutOfMemory, IsTheSameWhileToolsAreTold) {
  FailEachRequestOfACache({.limit = 8 * kKiB, .gdb = true, .perf_map = true});
  RemovePerfFiles();
}

TEST(OutOfMemory, LeavesTheTableWholeWhenItWouldGrow) {
  CodeCache cache = Must(CodeCache::Create());
  for (size_t i = 0; i < 40; ++i) {
    const Shape shape = NthShape(i);
    for (size_t n = 1; n < 1000; ++n) {
      ThisThreadsSpy() = {.first_failure = n, .last_failure = SIZE_MAX};
      const bool installed = static_cast<bool>(cache.Stub(Host(), shape));
      ThisThreadsSpy() = {};
      if (installed) break;
    }
  }
  for (size_t i = 0; i < 40; ++i)
    EXPECT_EQ(CallStub(Must(cache.Stub(Host(), NthShape(i))), 1, 2), 3);
  EXPECT_EQ(cache.statistics().compilations, 40U);
  EXPECT_EQ(cache.Trim(), 40U);
}

TEST(OutOfMemory, IsAnErrorForACallbackToo) {
  const Generator& generator = Host();
  const Shape& shape = AdderShape();
  CodeCache cache = Must(CodeCache::Create());
  const size_t requests = ForEachFailure([&](const auto& relent) {
    const Spy failing = std::exchange(ThisThreadsSpy(), {});
    cache = Must(CodeCache::Create({.limit = 8 * kKiB, .gdb = true}));
    ThisThreadsSpy() = failing;
    const Result<Code> stub = cache.Stub(generator, shape);
    const Result<CachedCallback> adder =
        stub ? NewAdder(cache, *stub, 1) : CachedCallback::Reserve(cache);
    relent();
    EXPECT_TRUE(IsSuccessOrOutOfMemory(stub)) << MessageOf(stub);
    EXPECT_TRUE(IsSuccessOrOutOfMemory(adder)) << MessageOf(adder);
    EXPECT_EQ(cache.statistics().functions, size_t{!!stub} + size_t{!!adder});
    EXPECT_EQ(CallAdder(Must(NewAdder(cache, AdderStub(cache), 2)), 3), 5);
  });
  EXPECT_GT(requests, 20U);
}

TEST(OutOfMemory, FreeingNeedsNone) {
  std::optional<CodeCache> cache = Must(CodeCache::Create({.gdb = true}));
  Code held = Must(cache->Stub(Host(), NthShape(0)));
  Must(cache->Stub(Host(), NthShape(1)));
  ThisThreadsSpy() = {};
  const size_t trimmed = cache->Trim();
  cache.reset();
  held = {};
  EXPECT_EQ(ThisThreadsSpy().allocations, 0U);
  EXPECT_EQ(trimmed, 1U);
}

TEST(OutOfMemory, MakesAValueProfileGeneric) {
  int object = 0;
  const size_t requests = ForEachFailure([&](const auto& relent) {
    const auto profile = ValueProfile::CreateIdentityProfile(
        [](void* seen) { return std::make_shared<void* const>(seen); });
    profile->RecordAddress(&object);
    const bool failed = ThisThreadsSpy().requests >= ThisThreadsSpy().first_failure;
    relent();
    EXPECT_EQ(profile->state(),
              failed ? ValueProfile::State::kGeneric : ValueProfile::State::kSpecialized);
  });
  EXPECT_GE(requests, 4U);
}

}  // namespace
}  // namespace gangway::test
