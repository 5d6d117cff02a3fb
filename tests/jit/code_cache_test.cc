#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>

#include "cache_fixture.h"
#include "code_record.h"
#include "jit_arrays.h"
#include "jit_art.h"
#include "jit_plain.h"
#include "spy.h"

namespace gangway::test {
namespace {

void ExpectBytes(const Code& code, gangway_code ahead_of_time, size_t size) {
  const uintptr_t start = reinterpret_cast<uintptr_t>(ahead_of_time) - IsThumb(kHostTarget);
  const std::span expected(reinterpret_cast<const uint8_t*>(start), size);
  EXPECT_TRUE(std::ranges::equal(code.bytes(), expected));
}

TEST(Cache, HasTheBytesThatGangwayGenWrites) {
  Profile arrays = *BundledProfile("host");
  arrays.entry = Entry::kArray;
  arrays.policy.transition = Transition::kCas;
  CodeCache cache = Must(CodeCache::Create());
  for (const auto& [table, profile] : {std::pair{&jit_plain_table, *BundledProfile("host")},
                                       {&jit_art_table, *BundledProfile("art-like")},
                                       {&jit_arrays_table, arrays}}) {
    const Generator generator = Must(Generator::Create(profile, kHostTarget));
    ASSERT_GE(table->method_count, 10U);
    for (const gangway_method& row : std::span(table->methods, table->method_count)) {
      SCOPED_TRACE(profile.name + ' ' + (table->strings + row.name));
      const Shape shape =
          Must(Shape::Of(table->strings + row.descriptor,
                         {static_cast<Kind>(row.kind), (row.flags & GANGWAY_STATIC) != 0,
                          (row.flags & GANGWAY_SYNCHRONIZED) != 0}));
      const gangway_stub& written = table->stubs[row.stub];
      const Code stub = Must(cache.Stub(generator, shape));
      ExpectBytes(stub, written.code, written.code_size);
      EXPECT_EQ(stub.safepoints().size(), written.safepoint_count);
      EXPECT_EQ(stub.frame().result_offset, written.result_offset);
      const Code binder = Must(cache.Binder(generator, shape));
      ExpectBytes(binder, written.binder, binder.bytes().size());
    }
  }
}

TEST(Cache, SharesCodeByShapeAndGenerator) {
  CodeCache cache = Must(CodeCache::Create());
  auto entry = [&](const Generator& generator, const char* descriptor, Modifiers modifiers) {
    return Must(cache.Stub(generator, Must(Shape::Of(descriptor, modifiers)))).entry();
  };
  const uintptr_t first = entry(Host(), "([I)I", {});
  EXPECT_EQ(entry(Generator(Host()), "(Ljava/lang/String;)I", {}), first);
  const std::set<uintptr_t> all = {
      first,
      entry(Must(Generator::Create(*BundledProfile("host-jit"), kHostTarget)), "([I)I", {}),
      entry(Host(), "([I)J", {}),
      entry(Host(), "(I)I", {}),
      entry(Host(), "([I)I", {.kind = Kind::kFast}),
      entry(Host(), "([I)I", {.is_static = true}),
      entry(Host(), "([I)I", {.is_synchronized = true}),
      entry(Host(), "([I)I", {.captures_errno = true})};
  EXPECT_EQ(all.size(), 8U);
  EXPECT_EQ(cache.statistics().compilations, 8U);
}

TEST(Cache, TellsApartShapesWithOneHash) {
  CodeCache cache = Must(CodeCache::Create());
  std::map<uint32_t, std::string> seen;
  std::mt19937 random(5);
  for (;;) {
    std::string descriptor = "(";
    for (int i = 0; i < 12; ++i) descriptor += "ZBCSIJFD"[random() % 8];
    const Shape shape = Must(Shape::Of(descriptor += ")V", {}));
    const auto [other, is_new] =
        seen.emplace(jit_internal::Key::OfStub(Host(), shape).hash, descriptor);
    if (is_new || other->second == descriptor) continue;
    const Code rival = Must(cache.Stub(Host(), Must(Shape::Of(other->second, {}))));
    const Code stub = Must(cache.Stub(Host(), shape));
    EXPECT_NE(stub.entry(), rival.entry());
    EXPECT_EQ(Must(cache.Stub(Host(), shape)).entry(), stub.entry());
    return;
  }
}

TEST(Cache, OneBinderServesEverySignature) {
  CodeCache cache = Must(CodeCache::Create());
  const Code binder = Must(cache.Binder(Host(), NthShape(0)));
  for (size_t i = 0; i < 3000; i += 37) {
    EXPECT_EQ(Must(cache.Binder(Host(), NthShape(i))).entry(), binder.entry());
    EXPECT_TRUE(std::ranges::equal(binder.bytes(), Must(Host().Binder(NthShape(i))).code));
  }
  const Code stub = Must(cache.Stub(Host(), NthShape(0)));
  EXPECT_EQ(CallStub(stub, 2, 3, {nullptr, binder.As<Native>(), [](BareMethod*) { return Add; }}),
            5);
}

TEST(Cache, AHitTakesNoLockAndAllocatesNothing) {
  CodeCache cache = Must(CodeCache::Create());
  std::vector<Shape> shapes = {Must(Shape::Of("(" + std::string(254, 'I') + ")V", {}))};
  for (size_t i = 0; i < 200; ++i) shapes.push_back(NthShape(i));
  auto ask_for_all = [&] {
    ThisThreadsSpy() = {};
    for (const Shape& shape : shapes) {
      Must(cache.Stub(Host(), shape));
      Must(cache.Binder(Host(), shape));
    }
    return ThisThreadsSpy();
  };
  const Spy misses = ask_for_all();
  EXPECT_GE(std::min(misses.locks, misses.allocations), shapes.size());
  const Spy hits = ask_for_all();
  EXPECT_EQ(hits.locks, 0U);
  EXPECT_EQ(hits.allocations, 0U);
}

TEST(Cache, PacksStubs) {
  CodeCache cache = Must(CodeCache::Create());
  const Code first = Must(cache.Stub(Host(), NthShape(0)));
  const uint8_t* end = first.bytes().data() + first.bytes().size();
  for (size_t i = 1; i < 1000; ++i) {
    const Code stub = Must(cache.Stub(Host(), NthShape(i)));
    ASSERT_LT(static_cast<size_t>(stub.bytes().data() - end), 64U) << i;
    end = stub.bytes().data() + stub.bytes().size();
  }
  EXPECT_LT(cache.statistics().code_bytes / 1000, kHostTarget == Target::kX86_64 ? 256U : 320U);
}

TEST(Cache, TrimFreesOnlyWhatNobodyHolds) {
  CodeCache cache = Must(CodeCache::Create());
  std::vector<Code> held;
  for (size_t i = 0; i < 300; ++i) {
    Code stub = Must(cache.Stub(Host(), NthShape(i)));
    if (i % 3 == 0) held.push_back(std::move(stub));
  }
  EXPECT_EQ(cache.Trim(), 200U);
  for (size_t i = 0; i < held.size(); ++i) {
    EXPECT_EQ(Must(cache.Stub(Host(), NthShape(3 * i))).entry(), held[i].entry());
    EXPECT_EQ(CallStub(held[i], 40, 2), 42);
  }
  held.clear();
  EXPECT_EQ(cache.Trim(), 100U);
  EXPECT_EQ(cache.statistics().functions, 0U);
  EXPECT_EQ(cache.statistics().code_bytes, 0U);
}

TEST(Cache, AFullCacheIsAnErrorUntilCodeIsReleased) {
  CodeCache cache = Must(CodeCache::Create({.limit = 8 * kKiB}));
  std::vector<Code> held;
  Result<Code> next = cache.Stub(Host(), NthShape(0));
  for (; next; next = cache.Stub(Host(), NthShape(held.size()))) held.push_back(*std::move(next));
  EXPECT_TRUE(next.error().message.starts_with("the code cache is full: its limit of 8192 bytes"));
  EXPECT_EQ(next.error().code, ErrorCode::kCacheFull);
  EXPECT_GT(cache.statistics().code_bytes, 7 * kKiB);
  EXPECT_LE(cache.statistics().code_bytes, 8 * kKiB);
  held.resize(1);
  for (int i = 1; i < 1000; ++i)
    ASSERT_EQ(CallStub(Must(cache.Stub(Host(), NthShape(i))), i, 1), i + 1);
  EXPECT_EQ(CallStub(held[0], 1, 2), 3);
}

TEST(Cache, NewCodeRunsWhereOldCodeRan) {
  CodeCache cache = Must(CodeCache::Create({.limit = 32 * kKiB}));
  std::array<std::pair<Code, int>, 12> live;
  std::set<uintptr_t> addresses;
  std::mt19937 random(1);
  for (int i = 0; i < 3000; ++i) {
    auto& [code, value] = live[random() % live.size()];
    ASSERT_TRUE(!code || ValueOf(code) == value) << i;
    code = Must(InstallConstant(cache, value = i, random() % 700));
    ASSERT_EQ(ValueOf(code), i);
    addresses.insert(code.entry());
  }
  EXPECT_LT(addresses.size(), 2000U);
}

TEST(Cache, ReusesMemoryLongBeforeItsLimit) {
  CodeCache cache = Must(CodeCache::Create());
  for (int i = 0; i < 1000; ++i) Must(InstallConstant(cache, i, 2 * kKiB));
  EXPECT_LE(cache.statistics().committed_bytes, 128 * kKiB);
}

TEST(Cache, AFunctionCanFillTheWholeLimit) {
  CodeCache cache = Must(CodeCache::Create({.limit = 256 * kKiB}));
  for (int i = 0; i < 3; ++i) {
    Must(cache.Stub(Host(), NthShape(i)));
    EXPECT_EQ(ValueOf(Must(InstallConstant(cache, i, 256 * kKiB))), i);
  }
  for (const size_t size : {256 * kKiB + 1, SIZE_MAX}) {
    EXPECT_TRUE(MessageOf(InstallConstant(cache, 0, size)).starts_with("the code cache is full"));
  }
}

TEST(Cache, CodeOutlivesItsCache) {
  Code stub;
  Code own;
  {
    CodeCache cache = Must(CodeCache::Create());
    Must(cache.Stub(Host(), NthShape(1)));
    stub = Must(cache.Stub(Host(), NthShape(0)));
    own = Must(InstallConstant(cache, 7));
  }
  EXPECT_EQ(CallStub(Code(stub), 1, 2), 3);
  stub = {};
  EXPECT_EQ(ValueOf(own), 7);
}

TEST(Cache, AWriterKnowsItsAlignedAddressAndMayUseTheCache) {
  CodeCache cache = Must(CodeCache::Create());
  for (size_t alignment = 1; alignment <= 64; alignment *= 2) {
    uintptr_t told = 0;
    const Code code =
        Must(cache.Install({.size = 3, .alignment = alignment},
                           [&](std::span<uint8_t> bytes, uintptr_t address) -> Status {
                             Must(cache.Stub(Host(), NthShape(alignment)));
                             told = address;
                             bytes[2] = 9;
                             return {};
                           }));
    EXPECT_EQ(told % alignment, 0U);
    EXPECT_EQ(code.entry(), told + IsThumb(kHostTarget));
    EXPECT_TRUE(std::ranges::equal(code.bytes(), std::array{0, 0, 9}));
  }
}

TEST(Cache, AWriterThatFailsLeavesNothingBehind) {
  CodeCache cache = Must(CodeCache::Create());
  EXPECT_EQ(MessageOf(cache.Install({.size = 8}, [](auto, auto) -> Status { return Error{"no"}; })),
            "no");
  EXPECT_THROW(static_cast<void>(cache.Install({.size = 8}, [](auto, auto) -> Status { throw 1; })),
               int);
  EXPECT_EQ(cache.statistics().functions, 0U);
}

TEST(Cache, RefusesBadRequests) {
  EXPECT_EQ(MessageOf(CodeCache::Create({.limit = 100})),
            "a code cache's limit is 4 KiB to 512 MiB, not 100 bytes");
  EXPECT_FALSE(CodeCache::Create({.limit = SIZE_MAX}));
  CodeCache cache = Must(CodeCache::Create());
  auto refusal = [&](const CodeDescription& description) {
    return MessageOf(InstallBytes(cache, description, {}));
  };
  EXPECT_EQ(refusal({}), "a function cannot be empty");
  for (const size_t alignment : {0, 24, 128}) {
    EXPECT_TRUE(refusal({.size = 8, .alignment = alignment}).starts_with("a function's alignment"));
  }
  using Event = UnwindEvent;
  for (const std::vector<Event>& events : {std::vector<Event>{{.code_offset = 9}},
                                           {{.code_offset = 4}, {.code_offset = 2}},
                                           {{.value = -16}},
                                           {{.kind = Event::Kind::kReturnSigned, .value = 0}},
                                           {{.kind = Event::Kind::kSaved, .value = 8}}}) {
    EXPECT_TRUE(refusal({.size = 8, .unwind = events}).starts_with("unwind events must"));
  }
  const Generator art = Must(Generator::Create(*BundledProfile("art-like"), kHostTarget));
  EXPECT_NE(
      MessageOf(cache.Stub(art, Must(Shape::Of("()V", {.captures_errno = true})))).find("errno"),
      std::string::npos);
  for (const Target target : kTargets) {
    const Result<Generator> foreign = Generator::Create(*BundledProfile("host"), target);
    if (!foreign || target == kHostTarget) continue;
    EXPECT_NE(MessageOf(cache.Stub(*foreign, NthShape(0))).find("cannot run in this process"),
              std::string::npos);
  }
  EXPECT_EQ(cache.statistics().functions, 0U);
}

int AddAndMark(void*, void*, int a, int b) { return (a + b) | 1 << 30; }
int Throw(void*, void*, int a, int) { throw a; }

// The cache is so small that it keeps freeing and reusing lines beside the code that is running.
TEST(Threads, CompileCallRebindAndFreeAtOnce) {
  constexpr int kShapes = 600;
  CodeCache cache = Must(CodeCache::Create({.limit = 48 * kKiB}));
  BareMethod shared;
  InThreads(8, [&](int index) {
    std::mt19937 random(index);
    std::array<Code, 3> held;
    for (int i = 0; i < 1500; ++i) {
      const Shape shape = NthShape(random() % (i % 2 == 0 ? 8 : kShapes));
      const Code& stub = held[i % held.size()] = Must(cache.Stub(Host(), shape));
      ASSERT_EQ(stub.frame().root_count, static_cast<uint32_t>(shape.root_count()));
      ASSERT_EQ(CallStub(stub, i, index, shared) & ~(1 << 30), i + index);
      switch (random() % 16) {
        case 0: cache.Trim(); break;
        case 1: shared.native = i % 2 == 0 ? Add : AddAndMark; break;
        case 2: ASSERT_EQ(ValueOf(Must(InstallConstant(cache, i))), i); break;
        case 3: ASSERT_THROW(CallStub(stub, 1, 2, {.native = Throw}), int); break;
        default: break;
      }
    }
  });
  EXPECT_GT(cache.statistics().compilations, 2U * kShapes);
  cache.Trim();
  EXPECT_EQ(cache.statistics().functions, 0U);
}

// With the `gdb` option each install replaces the pages that the other threads are running in.
TEST(Threads, RunOnWhileTheirPagesAreReplaced) {
  CodeCache cache = Must(CodeCache::Create({.limit = 16 * kKiB, .gdb = true}));
  const Code stub = Must(cache.Stub(Host(), NthShape(0)));
  std::atomic<bool> done = false;
  InThreads(3, [&](int index) {
    if (index == 0) {
      EXPECT_TRUE(Churn(cache, 7));
      done = true;
    }
    for (int i = 0; !done; ++i) ASSERT_EQ(CallStub(stub, i & 0xff, 1), (i & 0xff) + 1);
  });
}

TEST(Threads, ThatRaceForAShapeGetOneStub) {
  CodeCache cache = Must(CodeCache::Create());
  std::array<std::vector<uintptr_t>, 8> entries;
  InThreads(entries.size(), [&](int index) {
    for (size_t i = 0; i < 300; ++i)
      entries[index].push_back(Must(cache.Stub(Host(), NthShape(i))).entry());
  });
  EXPECT_EQ(std::ranges::count(entries, entries[0]), 8);
  EXPECT_EQ(cache.statistics().compilations, 300U);
}

}  // namespace
}  // namespace gangway::test
