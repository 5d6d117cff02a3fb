// The code cache on Windows, with real callers, natives and threads.
#include "windows_test.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdlib>
#include <numeric>
#include <stdexcept>
#include <thread>
#include <vector>

namespace gangway {
namespace {

struct TestThread {
  uint32_t flags = 0;
  uint32_t state = 1;
  void* exception = nullptr;
  void* top_frame = nullptr;
  void* top_upcall = nullptr;
  void* entry_point = nullptr;  // For every one, as none is called.
};

struct TestMethod {
  template <typename Function>
  explicit TestMethod(Function* function) : native(reinterpret_cast<void*>(function)) {}

  void* native;
};

// Its stubs push every preserved register, so an unwinder has them all to restore.
Generator NewGenerator(Entry entry) {
  Layout layout{.thread = {.flags = offsetof(TestThread, flags),
                           .state = offsetof(TestThread, state),
                           .exception = offsetof(TestThread, exception),
                           .top_frame = offsetof(TestThread, top_frame)},
                .method = {.native = 0},
                .native_state = 1};
  layout.upcalls.top_upcall = offsetof(TestThread, top_upcall);
  layout.Set(LayoutField::kSuspend, {FieldPath::Start::kThread, offsetof(TestThread, entry_point)});
  const Profile profile{.name = "test",
                        .entry = entry,
                        .policy = {.transition = Transition::kFence,
                                   .local_frames = LocalFrames::kNone,
                                   .spill_preserved = true},
                        .layout64 = layout};
  return *Generator::Create(profile, kHostTarget);
}

const DWORD thread_slot = TlsAlloc();
std::atomic<int> attachments = 0;

void* Attach(const gangway_callback* /*callback*/) {
  thread_local TestThread thread;
  ++attachments;
  TlsSetValue(thread_slot, &thread);
  return &thread;
}

class Cache : public testing::Test {
 protected:
  Code Stub(const char* signature, Modifiers modifiers = {}) {
    return *cache_.Stub(generator_, *Shape::Of({"", "f", std::string(signature), modifiers}));
  }
  template <typename Handler>
  CachedCallback Callback(const char* signature, Handler* handler) {
    return *CachedCallback::Create(cache_, Stub(signature, {.is_upcall = true}),
                                   {reinterpret_cast<void (*)()>(handler), nullptr, Attach,
                                    gangway_tls_slot_offset(thread_slot)});
  }
  template <typename Result, typename Function, typename... Arguments>
  Result Call(const char* signature, Function* native, Arguments... arguments) {
    const TestMethod method(native);
    const Code stub = Stub(signature);
    return stub.As<Result(TestThread*, const TestMethod*, Arguments...)>()(&thread_, &method,
                                                                           arguments...);
  }

  Generator generator_ = NewGenerator(Entry::kC);
  CodeCache cache_ = *CodeCache::Create();
  TestThread thread_{.state = 0};
};

TEST_F(Cache, TheSystemsVariadicFunctionFindsItsFloats) {
  std::array<char, 64> text{};
  const auto print = GetProcAddress(GetModuleHandleA("msvcrt"), "sprintf");
  Call<int>("(ptr, ptr, ..., f64, f64, f64) -> i32", print, text.data(), "%.1f %.2f %.3f", 1.5,
            2.25, -3.125);
  EXPECT_STREQ(text.data(), "1.5 2.25 -3.125");
}

TEST_F(Cache, MingwsLongDoubleGoesAsSixteenBytes) {
  const auto scale = +[](int factor, long double value) { return factor * value; };
  EXPECT_EQ(Call<long double>("(i32, {u64, u64}) -> {u64, u64}", scale, 3, 1e4000L), 3 * 1e4000L);
}

TEST_F(Cache, AnExceptionPassesThroughAnUpcallAndADowncall) {
  const CachedCallback thrower = Callback(
      "(i32)", +[](TestThread*, void*, int code) { throw std::range_error(std::to_string(code)); });
  const auto native = +[](void (*callback)(int)) { callback(7); };
  try {
    Call<void>("(ptr)", native, thrower.As<void(int)>());
    ADD_FAILURE() << "nothing was thrown";
  } catch (const std::range_error& thrown) {
    EXPECT_STREQ(thrown.what(), "7");
  }
}

TEST_F(Cache, AnUpcallFindsItsThreadInATlsSlot) {
  const CachedCallback compare = Callback(
      "(ptr, ptr) -> i32", +[](TestThread* thread, void*, const int* a, const int* b) {
        return thread == TlsGetValue(thread_slot) && thread->state == 0 ? *a - *b : 0;
      });
  attachments = 0;
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      std::vector<int> numbers(100);
      std::iota(numbers.rbegin(), numbers.rend(), 0);
      std::qsort(numbers.data(), numbers.size(), sizeof(int),
                 compare.As<int(const void*, const void*)>());
      EXPECT_TRUE(std::ranges::is_sorted(numbers));
    });
  }
  threads.clear();
  EXPECT_EQ(attachments, 4);
  EXPECT_EQ(gangway_tls_slot_offset(TLS_MINIMUM_AVAILABLE), 0);
}

// Windows grows a stack by one guard page at a time. The stub stops at its first read of the
// argument, and by then it must have written to every page of its frame.
constexpr size_t kPage = 4096;
constexpr uint64_t kPaint = 0x5a5a5a5a5a5a5a5a;
int untouched_pages = -1;

[[gnu::noinline]] void PaintTheStack() {
  std::array<volatile uint64_t, 32 * kPage / 8> paint;
  for (volatile uint64_t& word : paint) word = kPaint;
}

LONG CountUntouchedPages(EXCEPTION_POINTERS* exception) {
  const auto* frame = reinterpret_cast<const uint64_t*>(exception->ContextRecord->Rsp & -kPage);
  untouched_pages = 0;
  for (size_t page = 1; page < 24; ++page) {
    const std::span words(frame + page * kPage / 8, kPage / 8);
    untouched_pages += std::ranges::count(words, kPaint) == kPage / 8 ? 1 : 0;
  }
  DWORD before = 0;
  VirtualProtect(reinterpret_cast<void*>(exception->ExceptionRecord->ExceptionInformation[1]),
                 24 * kPage, PAGE_READWRITE, &before);
  return EXCEPTION_CONTINUE_EXECUTION;
}

TEST_F(Cache, AFrameOfAPageOrMoreIsProbed) {
  generator_ = NewGenerator(Entry::kPointers);
  const Code stub = Stub("({u8[98304]}) -> i32");
  const TestMethod method(+[](const uint8_t* copy) { return copy[24 * kPage - 1] + 5; });
  void* argument = VirtualAlloc(nullptr, 24 * kPage, MEM_RESERVE | MEM_COMMIT, PAGE_NOACCESS);
  void* const handler = AddVectoredExceptionHandler(1, CountUntouchedPages);
  int64_t result = 0;
  PaintTheStack();
  stub.As<void(TestThread*, const TestMethod*, void*, void**)>()(&thread_, &method, &result,
                                                                 &argument);
  RemoveVectoredExceptionHandler(handler);
  EXPECT_EQ(untouched_pages, 0);
  EXPECT_EQ(result, 5);
}

TEST_F(Cache, CodeCannotBeWrittenWhereItRuns) {
  MEMORY_BASIC_INFORMATION region;
  ASSERT_NE(VirtualQuery(Stub("()").bytes().data(), &region, sizeof(region)), 0U);
  EXPECT_EQ(region.Protect, DWORD{PAGE_EXECUTE_READ});
}

TEST_F(Cache, UnwindRulesGoWithTheCodeAndAddressesWithTheCache) {
  const uintptr_t address = Stub("()").entry();
  DWORD64 base = 0;
  EXPECT_NE(RtlLookupFunctionEntry(address, &base, nullptr), nullptr);
  EXPECT_EQ(cache_.Trim(), 1U);
  EXPECT_EQ(RtlLookupFunctionEntry(address, &base, nullptr), nullptr);
  EXPECT_EQ(RtlLookupFunctionEntry(address + (32 << 20), &base, nullptr), nullptr);
  cache_ = *CodeCache::Create();
  EXPECT_EQ(RtlLookupFunctionEntry(address, &base, nullptr), nullptr);
  MEMORY_BASIC_INFORMATION region;
  ASSERT_NE(VirtualQuery(reinterpret_cast<void*>(address), &region, sizeof(region)), 0U);
  EXPECT_EQ(region.State, DWORD{MEM_FREE});
}

TEST_F(Cache, ItLiesNearWhatItIsToldOf) {
  const CodeCacheOptions options = {.near_address = reinterpret_cast<void*>(Attach)};
  for (int i = 0; i < 2; ++i) {
    cache_ = *CodeCache::Create(options);
    const auto distance = static_cast<int64_t>(Stub("()").entry() - uintptr_t(Attach));
    EXPECT_EQ(distance, static_cast<int32_t>(distance));
  }
}

TEST(CacheOptions, ThoseForLinuxsToolsAreRefused) {
  EXPECT_EQ(CodeCache::Create({.gdb = true}).error().code, ErrorCode::kUnsupported);
  EXPECT_EQ(CodeCache::Create({.perf_map = true}).error().code, ErrorCode::kUnsupported);
}

}  // namespace
}  // namespace gangway
