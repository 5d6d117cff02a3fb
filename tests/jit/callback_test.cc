// Stubs of C functions from the cache, and callbacks.
#include <gtest/gtest.h>

#include <csignal>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <set>

#include <gangway/cached_callback.h>

#include "cache_fixture.h"
#include "callback_fixture.h"
#include "process_fixture.h"
#include "spy.h"

namespace gangway::test {
namespace {

Shape CShapeOf(std::string_view signature, Modifiers modifiers = {}) {
  return Must(Shape::Of({"", "f", std::string(signature), modifiers}));
}

TEST(CStubs, CallTheCLibraryThroughABinder) {
  CodeCache cache = Must(CodeCache::Create());
  const Shape shape = CShapeOf("(i32, i32) -> {i32, i32}");
  const Code stub = Must(cache.Stub(Host(), shape));
  const Code binder = Must(cache.Binder(Host(), shape));
  EXPECT_TRUE(std::ranges::equal(stub.bytes(), Must(Host().Stub(shape)).code));
  using Divide = div_t(int, int);
  const struct {
    void* declaring_class;
    Divide* native;
    Divide* (*resolve)(void*);
  } method = {nullptr, binder.As<Divide>(), [](void*) -> Divide* { return div; }};
  std::array<void*, 32> thread{};
  const div_t result = stub.As<div_t(void*, const void*, int, int)>()(&thread, &method, 17, 5);
  EXPECT_EQ(std::pair(result.quot, result.rem), std::pair(3, 2));
}

TEST(CStubs, AreSharedByShape) {
  CodeCache cache = Must(CodeCache::Create());
  auto entry = [&](std::string_view signature, Modifiers modifiers = {}) {
    return Must(cache.Stub(Host(), CShapeOf(signature, modifiers))).entry();
  };
  EXPECT_EQ(entry("(ptr,{f64, i8})"), entry("( ptr, {f64,i8} )"));
  const std::set<uintptr_t> all = {entry("(ptr, {f64, i8})"),
                                   entry("(ptr, union {f64, i8})"),
                                   entry("(ptr, ..., {f64, i8})"),
                                   entry("()"),
                                   entry("()", {.kind = Kind::kFast}),
                                   entry("()", {.captures_errno = true}),
                                   entry("()", {.is_upcall = true}),
                                   Must(cache.Binder(Host(), CShapeOf("()"))).entry(),
                                   Must(cache.Binder(Host(), Must(Shape::Of("()V", {})))).entry(),
                                   Must(cache.Stub(Host(), Must(Shape::Of("()V", {})))).entry()};
  EXPECT_EQ(all.size(), 10U);
  EXPECT_FALSE(cache.Binder(Host(), CShapeOf("()", {.is_upcall = true})));
}

TEST(CStubs, AHitTakesNoLockAndAllocatesNothing) {
  CodeCache cache = Must(CodeCache::Create());
  constexpr std::string_view kSignature = "({f32[3], {ptr, u8}}, i64) -> {f64, f64}";
  const Shape first = CShapeOf(kSignature);
  const Shape equal = CShapeOf(kSignature);
  Must(cache.Stub(Host(), first));
  Must(cache.Binder(Host(), first));
  ThisThreadsSpy() = {};
  for (const Shape* shape : {&first, &equal}) {
    Must(cache.Stub(Host(), *shape));
    Must(cache.Binder(Host(), *shape));
  }
  EXPECT_EQ(ThisThreadsSpy().locks + ThisThreadsSpy().allocations, 0U);
}

int CompareAndCount(void* thread, void* count, const int* a, const int* b) {
  if (thread == ThisBareThread()) ++*static_cast<int*>(count);
  return *a - *b;
}

TEST(Callbacks, SortForTheCLibrary) {
  CodeCache cache = Must(CodeCache::Create({.enforce_bti = true}));
  const Code stub = Must(cache.Stub(Host(), CShapeOf("(ptr, ptr) -> i32", {.is_upcall = true})));
  int count = 0;
  const CachedCallback compare =
      Must(CachedCallback::Create(cache, stub, TargetOf(CompareAndCount, &count)));
  std::array numbers = {5, 3, 9, 1, 7};
  qsort(numbers.data(), numbers.size(), sizeof(int), compare.As<int(const void*, const void*)>());
  EXPECT_EQ(numbers, (std::array{1, 3, 5, 7, 9}));
  EXPECT_GE(count, 4);
  EXPECT_EQ(compare.record()->data, &count);
}

TEST(Callbacks, EachHasItsOwnDataInAtMost72Bytes) {
  constexpr int kCount = 5000;
  CodeCache cache = Must(CodeCache::Create({.enforce_bti = true}));
  const Code stub = AdderStub(cache);
  std::vector<CachedCallback> adders;
  adders.reserve(kCount);
  const size_t code_before = cache.statistics().code_bytes;
  for (int i = 0; i < kCount; ++i) adders.push_back(Must(NewAdder(cache, stub, i)));
  for (int i = 0; i < kCount; ++i) ASSERT_EQ(CallAdder(adders[i], 7), i + 7);

  const size_t code = cache.statistics().code_bytes - code_before;
  const size_t unwind_index = code / 4;
  const size_t records = reinterpret_cast<uintptr_t>(adders.back().record() + 1) -
                         reinterpret_cast<uintptr_t>(adders.front().record());
  EXPECT_LE(code + unwind_index + records, 72U * kCount);
}

TEST(Callbacks, AreMadeAndFreedWithNoRequestForMemory) {
  CodeCache cache = Must(CodeCache::Create());
  const Code stub = AdderStub(cache);
  Must(NewAdder(cache, stub, 0));
  ThisThreadsSpy() = {};
  int sum = 0;
  for (int i = 0; i < 1000; ++i) sum = CallAdder(Must(NewAdder(cache, stub, i)), sum);
  EXPECT_EQ(ThisThreadsSpy().requests + ThisThreadsSpy().core_syncs, 0U);
  EXPECT_EQ(sum, 999 * 500);
}

TEST(Callbacks, AFreedAddressIsNotSoonUsedAgain) {
  CodeCache cache = Must(CodeCache::Create());
  std::vector<CachedCallback> held;
  for (int i = 0; i < 300; ++i) {
    const uintptr_t freed = Must(CachedCallback::Reserve(cache)).entry();
    for (int j = 0; j < 30; ++j) ASSERT_NE(Must(CachedCallback::Reserve(cache)).entry(), freed);
    held.push_back(Must(CachedCallback::Reserve(cache)));
  }
}

TEST(Callbacks, MayBeAimedAfterTheirAddressIsKnown) {
  CodeCache cache = Must(CodeCache::Create());
  CachedCallback callback = Must(CachedCallback::Reserve(cache));
  auto* const adder = callback.As<int(int)>();
  Must(callback.Aim(AdderStub(cache), TargetOf(AddData, reinterpret_cast<void*>(2))));
  EXPECT_EQ(adder(1), 3);
  const Shape critical = CShapeOf("(i32) -> i32", {.kind = Kind::kCritical, .is_upcall = true});
  Must(callback.Aim(Must(cache.Stub(Host(), critical)),
                    {reinterpret_cast<void (*)()>(AddData), reinterpret_cast<void*>(5)}));
  EXPECT_EQ(adder(1), 6);
}

#ifdef __i386__
// As old or hand-written code does, it calls with `skip` bytes below the words that it passes.
extern "C" uint64_t CallWithWords(void (*function)(), const void* words, int count, int skip);
asm(R"(.pushsection .text
CallWithWords:
  push %ebp; mov %esp, %ebp; and $-16, %esp; sub 20(%ebp), %esp
  mov 12(%ebp), %edx; mov 16(%ebp), %ecx
1: push -4(%edx,%ecx,4); loop 1b
  call *8(%ebp); leave; ret
.popsection)");

struct Words {
  std::array<int, 20> at;
};

bool IsAligned(const void* frame) { return (reinterpret_cast<uintptr_t>(frame) + 8) % 16 == 0; }

int64_t Widen(void*, void*, int number) {
  return IsAligned(__builtin_frame_address(0)) ? int64_t{number} << 32 | 7 : 0;
}

Words Reverse(void*, void*, Words words) {
  if (IsAligned(__builtin_frame_address(0))) std::ranges::reverse(words.at);
  return words;
}

TEST(Callbacks, AlignTheStackForTheirHandlers) {
  CodeCache cache = Must(CodeCache::Create());
  auto make = [&](const char* shape, auto* handler) {
    const Code stub = Must(cache.Stub(Host(), Must(Shape::Parse(shape))));
    return Must(CachedCallback::Create(cache, stub, TargetOf(handler, nullptr)));
  };
  const CachedCallback widen = make("upcall critical (i32) -> i64", Widen);
  const CachedCallback reverse = make("upcall ({i32[20]}) -> {i32[20]}", Reverse);
  for (const int skip : {0, 4, 8, 12}) {
    EXPECT_EQ(CallWithWords(widen.As<void()>(), &skip, 1, skip), uint64_t{1} * skip << 32 | 7);
    Words result{};
    struct {
      Words* result;
      Words argument;
    } passed = {&result, {{1, 2, 3}}};
    const uint64_t returned = CallWithWords(reverse.As<void()>(), &passed, 21, skip);
    EXPECT_EQ(static_cast<uintptr_t>(returned), reinterpret_cast<uintptr_t>(&result));
    std::ranges::reverse(result.at);
    EXPECT_EQ(result.at, passed.argument.at) << skip;
  }
}
#endif

struct SelfFreeing {
  std::optional<CodeCache> cache = Must(CodeCache::Create({.limit = 8 * kKiB}));
  CachedCallback callback;
};

// It frees all that it can, and lets new code take any room that this makes.
int FreeAndChurn(void*, SelfFreeing* self, int number) {
  self->callback = {};
  if (self->cache) self->cache->Trim();
  return !self->cache || Churn(*self->cache, 1) ? number : 0;
}

TEST(Callbacks, MayBeFreedByTheirOwnHandlerEvenAfterTheirCache) {
  for (const bool cache_goes_first : {false, true}) {
    SelfFreeing self;
    self.callback = Must(
        CachedCallback::Create(*self.cache, AdderStub(*self.cache), TargetOf(FreeAndChurn, &self)));
    if (cache_goes_first) self.cache.reset();
    EXPECT_EQ(CallAdder(self.callback, 42), 42);
    EXPECT_FALSE(self.callback);
  }
}

TEST(Callbacks, AFullCacheIsAnErrorUntilOneIsFreed) {
  CodeCache cache = Must(CodeCache::Create({.limit = 4 * kKiB}));
  const Code stub = AdderStub(cache);
  std::vector<CachedCallback> held;
  Result<CachedCallback> next = NewAdder(cache, stub, 0);
  for (; next; next = NewAdder(cache, stub, 0)) held.push_back(*std::move(next));
  EXPECT_EQ(next.error().code, ErrorCode::kCacheFull);
  EXPECT_EQ(held.size(), 128U);
  held.pop_back();
  EXPECT_EQ(CallAdder(Must(NewAdder(cache, stub, 1)), 2), 3);
}

TEST(Callbacks, RefuseWhatWouldCrashWhenCalled) {
  CodeCache cache = Must(CodeCache::Create());
  CodeCache other = Must(CodeCache::Create());
  const CallbackTarget sound = TargetOf(AddData, nullptr);
  auto refusal = [&](const Code& stub, const CallbackTarget& target) {
    return MessageOf(CachedCallback::Create(cache, stub, target));
  };
  for (const Code& not_an_upcall : {Code(), Must(cache.Stub(Host(), CShapeOf("(i32) -> i32"))),
                                    Must(InstallConstant(cache, 1))}) {
    EXPECT_EQ(refusal(not_an_upcall, sound),
              "a callback's stub must be the one that Stub gives for an upcall");
  }
  EXPECT_EQ(refusal(AdderStub(other), sound),
            "a callback's stub must be from the callback's own cache");
  EXPECT_EQ(refusal(AdderStub(cache), {.attach = sound.attach}), "a callback needs a handler");
  EXPECT_EQ(refusal(AdderStub(cache), {.handler = sound.handler}),
            "a callback needs an `attach` function, unless its upcall is critical");
  EXPECT_EQ(MessageOf(CachedCallback().Aim(AdderStub(cache), sound)),
            "an empty callback cannot be aimed");
}

TEST(Threads, MakeCallAndFreeOneAnothersCallbacks) {
  CodeCache cache = Must(CodeCache::Create({.limit = 64 * kKiB}));
  std::mutex mutex;
  std::vector<std::pair<CachedCallback, int>> handed_over(300);
  InThreads(4, [&](int index) {
    for (int i = 0; i < 1500; ++i) {
      std::pair mine(Must(NewAdder(cache, AdderStub(cache), i)), i);
      {
        const std::lock_guard lock(mutex);
        std::swap(mine, handed_over[(i * 7 + index) % handed_over.size()]);
      }
      ASSERT_TRUE(!mine.first || CallAdder(mine.first, index) == mine.second + index);
      if (i % 64 == 0) cache.Trim();
    }
  });
}

TEST(Fork, EachProcessHasItsOwnCallbacks) {
  CodeCache cache = Must(CodeCache::Create());
  const Code stub = AdderStub(cache);
  CachedCallback for_parent = Must(NewAdder(cache, stub, 1));
  CachedCallback for_child = Must(NewAdder(cache, stub, 2));
  auto make_many = [&](int addend) {
    std::vector<CachedCallback> adders(300);
    for (CachedCallback& adder : adders) adder = Must(NewAdder(cache, stub, addend));
    return std::ranges::all_of(adders, [&](auto& adder) { return CallAdder(adder, 0) == addend; });
  };
  EXPECT_TRUE(Fork(
      [&] {
        for_child = {};
        EXPECT_TRUE(make_many(3));
      },
      [&] {
        for_parent = {};
        return make_many(4) && CallAdder(for_child, 0) == 2;
      }));
  EXPECT_EQ(CallAdder(for_parent, 0), 1);
}

TEST(Unsanitized, ACallOfAFreedOrUnaimedCallbackAborts) {
  CodeCache cache = Must(CodeCache::Create());
  const CachedCallback unaimed = Must(CachedCallback::Reserve(cache));
  auto* const freed = Must(NewAdder(cache, AdderStub(cache), 1)).As<int(int)>();
  for (auto* const function : {freed, unaimed.As<int(int)>()}) {
    auto call = [&] {
      std::signal(SIGABRT, [](int) { _exit(SIGABRT); });  // An emulator would dump core.
      function(1);
    };
    EXPECT_EXIT(call(), testing::ExitedWithCode(SIGABRT),
                "a callback was called after it was freed");
  }
}

}  // namespace
}  // namespace gangway::test
