// Objects and headers from `gangway gen`, linked into this program.
#include <gtest/gtest.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <set>

#include <gangway/host_target.h>

#include "arrays.h"
#include "catch_with_registers.h"
#include "host_layout.h"
#include "mock_runtime.h"
#include "plain.h"
#include "pointers.h"

#ifdef __arm__
#include "soft.h"
#elif defined(__aarch64__)
#include "c_guarded.h"
#include "guarded.h"
#include "records.h"
#endif

namespace gangway {
namespace {

// Objects that are already built depend on these figures. A change needs a new table version.
TEST(VersionOne, TableLayout) {
  using Sizes = std::vector<size_t>;
  constexpr size_t p = sizeof(void*);
  EXPECT_EQ(GANGWAY_TABLE_VERSION, 1U);
  EXPECT_EQ(std::string_view(reinterpret_cast<const char*>(&plain_table), 8),
            std::string_view("GNWY\1\0\0\0", 8));

  using T = gangway_table;
  EXPECT_EQ(
      (Sizes{offsetof(T, target), offsetof(T, entry), offsetof(T, transition),
             offsetof(T, reference_size), offsetof(T, fingerprint), offsetof(T, profile_name),
             offsetof(T, method_count), offsetof(T, stub_count), offsetof(T, strings_size),
             offsetof(T, strings), offsetof(T, methods), offsetof(T, stubs), offsetof(T, natives),
             sizeof(T)}),
      (Sizes{8, 9, 10, 11, 12, 16, 20, 24, 28, 32, 32 + p, 32 + 2 * p, 32 + 3 * p, 32 + 4 * p}));
  using M = gangway_method;
  EXPECT_EQ((Sizes{offsetof(M, class_name), offsetof(M, name), offsetof(M, descriptor),
                   offsetof(M, jni_short_name), offsetof(M, jni_long_name), offsetof(M, stub),
                   offsetof(M, kind), offsetof(M, flags), sizeof(M)}),
            (Sizes{0, 4, 8, 12, 16, 20, 24, 26, 28}));
  using S = gangway_stub;
  constexpr size_t w = 3 * p;
  EXPECT_EQ(
      (Sizes{offsetof(S, code), offsetof(S, binder), offsetof(S, safepoints),
             offsetof(S, safepoint_count), offsetof(S, code_size), offsetof(S, root_count),
             offsetof(S, result_offset), offsetof(S, caller_offset), offsetof(S, return_offset),
             offsetof(S, spilled_registers), offsetof(S, spill_offset), sizeof(S)}),
      (Sizes{0, p, 2 * p, w, w + 4, w + 8, w + 12, w + 16, w + 20, w + 24, w + 28, w + 32}));
  EXPECT_EQ((Sizes{offsetof(gangway_safepoint, result), sizeof(gangway_safepoint)}), (Sizes{4, 8}));
  EXPECT_EQ((Sizes{GANGWAY_KIND_NORMAL, GANGWAY_KIND_FAST, GANGWAY_KIND_CRITICAL, GANGWAY_STATIC,
                   GANGWAY_SYNCHRONIZED, GANGWAY_CAPTURES_ERRNO, GANGWAY_RESULT_NONE,
                   GANGWAY_RESULT_PRIMITIVE, GANGWAY_RESULT_HANDLE, GANGWAY_RESULT_REFERENCE}),
            (Sizes{0, 1, 2, 1, 2, 4, 0, 1, 2, 3}));
}

TEST(VersionOne, HostFingerprints) {
  constexpr uint32_t kHost32 = 0x7f0430a3, kHost64 = 0xd698761f;
  EXPECT_EQ(Fingerprint(HostLayout(4), kHostPolicy), kHost32);
  EXPECT_EQ(Fingerprint(HostLayout(8), kHostPolicy), kHost64);
  EXPECT_EQ(plain_table.fingerprint, sizeof(void*) == 4 ? kHost32 : kHost64);
  EXPECT_EQ(arrays_table.fingerprint, plain_table.fingerprint);
}

TEST(Table, DescribesItsOptionsAndMethods) {
  const gangway_table& table = arrays_table;
  EXPECT_EQ(table.target, static_cast<int>(kHostTarget));
  EXPECT_EQ(table.entry, 2);
  EXPECT_EQ(table.transition, 2);
  EXPECT_EQ(table.reference_size, sizeof(void*));
  EXPECT_EQ(table.method_count, uint32_t{arrays_method_count});
  EXPECT_EQ(table.natives, nullptr);
  EXPECT_STREQ(table.strings + table.profile_name, "host");
  EXPECT_EQ(table.strings[table.strings_size - 1], 0);

  const gangway_method& method = table.methods[arrays_index_t_Normal_open];
  EXPECT_STREQ(table.strings + method.class_name, "t/Normal");
  EXPECT_STREQ(table.strings + method.name, "open");
  EXPECT_STREQ(table.strings + method.descriptor, "([BI)J");
  EXPECT_STREQ(table.strings + method.jni_short_name, "Java_t_Normal_open");
  EXPECT_STREQ(table.strings + method.jni_long_name, "Java_t_Normal_open___3BI");
  EXPECT_EQ(method.kind, GANGWAY_KIND_NORMAL);
  EXPECT_EQ(method.flags, GANGWAY_STATIC | GANGWAY_CAPTURES_ERRNO);
}

bool StartsWith(gangway_code code, const CodeBlob& blob) {
  return std::memcmp(reinterpret_cast<void*>(StartOf(code)), blob.code.data(), blob.code.size()) ==
         0;
}

void ExpectHolds(const gangway_stub& stub, const CodeBlob& blob) {
  ASSERT_EQ(stub.code_size, blob.code.size());
  EXPECT_TRUE(StartsWith(stub.code, blob));
  EXPECT_EQ(reinterpret_cast<uintptr_t>(stub.code) % (kHostTarget <= Target::kX86_64 ? 64 : 16),
            IsThumb(kHostTarget) ? 1U : 0U);
  EXPECT_EQ((FrameMap{stub.root_count, stub.result_offset, stub.caller_offset, stub.return_offset,
                      stub.spilled_registers, stub.spill_offset}),
            blob.frame);
  std::vector<Safepoint> safepoints;
  for (const auto [offset, result] : std::span(stub.safepoints, stub.safepoint_count)) {
    safepoints.push_back({offset, static_cast<ResultState>(result)});
  }
  EXPECT_EQ(safepoints, blob.safepoints);
}

TEST(Table, HoldsWhatTheGeneratorMakes) {
  for (const Variant& variant : AllVariants()) {
    const Generator generator = variant.MakeGenerator();
    for (uint32_t i = 0; i < variant.table->method_count; ++i) {
      const Method method = variant.MethodOf(i);
      SCOPED_TRACE(testing::PrintToString(variant) + " " + ToString(method));
      ExpectHolds(variant.StubOf(i), StubFor(generator, method));
      const gangway_code binder = variant.StubOf(i).binder;
      EXPECT_TRUE(method.modifiers.is_upcall ? !binder
                                             : StartsWith(binder, BinderFor(generator, method)));
    }
  }
}

#define MIXED_NATIVE(name, attributes)                                                   \
  attributes double name(void*, void** self, uint8_t z, int8_t b, uint16_t c, int16_t s, \
                         int32_t i, int64_t j, float f, double d, void** other) {        \
    EXPECT_EQ(std::tuple(z, b, c, s, i, j, f, d),                                        \
              std::tuple(1, -2, 0xfffd, -4, -5, -(int64_t{6} << 40), 7.5F, 8.25));       \
    EXPECT_EQ(static_cast<char*>(*other) - static_cast<char*>(*self), 16);               \
    return -9.125;                                                                       \
  }

MIXED_NATIVE(Mixed, )

void ExpectTypedCall(const gangway_table& table, auto call, gangway_code native) {
  MockRuntime runtime({&table});
  runtime.Prepare(plain_index_t_Normal_mixed, 0);
  runtime.SetNative(native);
  char* self = static_cast<char*>(runtime.object());
  EXPECT_EQ(call(runtime.thread(), runtime.method(), self, 1, -2, 0xfffd, -4, -5,
                 -(int64_t{6} << 40), 7.5F, 8.25, self + 16),
            -9.125);
}

TEST(Header, CallsAreTyped) {
  ExpectTypedCall(plain_table, plain_call_t_Normal_mixed, AsCode(Mixed));
  ExpectTypedCall(arrays_table, arrays_call_t_Normal_mixed, AsCode(Mixed));
  ExpectTypedCall(pointers_table, pointers_call_t_Normal_mixed, AsCode(Mixed));
}

#ifdef __arm__
MIXED_NATIVE(SoftMixed, __attribute__((pcs("aapcs"))))

TEST(Header, AHardFloatProgramCallsSoftFpStubs) {
  MockRuntime runtime({&plain_table});
  runtime.Prepare(plain_index_t_Normal_mixed, 0);
  runtime.SetNative(AsCode(SoftMixed));
  char* self = static_cast<char*>(runtime.object());
  EXPECT_EQ(soft_call_t_Normal_mixed(runtime.thread(), runtime.method(), self, 1, -2, 0xfffd, -4,
                                     -5, -(int64_t{6} << 40), 7.5F, 8.25, self + 16),
            -9.125);
}
#endif

// Throws from each callee in turn, on each path that reaches it.
TEST(Exceptions, UnwindThroughStubsAndRestoreRegisters) {
  std::set<std::string_view> throwers;
  for (const Variant& variant : JniVariants()) {
    const auto entry = static_cast<Entry>(variant.table->entry);
    if (entry != Entry::kC && entry != Entry::kArray) continue;
    SCOPED_TRACE(testing::PrintToString(variant));
    MockRuntime runtime(variant);
    int calls_left = 0;
    runtime.on_call = [&](std::string_view callee) {
      if (calls_left-- != 0) return;
      throwers.insert(callee);
      throw Thrown();
    };
    uint64_t array[3] = {reinterpret_cast<uintptr_t>(runtime.object())};
    void* argument = entry == Entry::kArray ? array : runtime.object();
    for (const uint32_t method : {plain_index_t_Fast_objects, plain_index_t_Locked_get}) {
      for (const uint32_t conditions : AllConditions()) {
        for (int turn = 0;; ++turn) {
          runtime.Prepare(method, conditions);
          calls_left = turn;
          const Outcome outcome = CatchWithRegisters(variant.StubOf(method).code, runtime.thread(),
                                                     runtime.method(), argument);
          if (calls_left >= 0) break;
          ASSERT_EQ(outcome, Outcome::kCaught) << method << ' ' << conditions << ' ' << turn;
        }
      }
    }
  }
  EXPECT_EQ(throwers.size(), kEntryPointCount + 2);  // With the native and `resolve`.
}

#ifdef __aarch64__
// These stubs are alone in a shared library, so its property note is theirs, and the loader turns
// BTI on for its pages.
TEST(Bti, StubsAndBindersRunWithItEnforced) {
  MockRuntime runtime({&guarded_table});
  int natives = 0;
  runtime.on_call = [&](std::string_view callee) { natives += callee == "native"; };
  for (uint32_t method = 0; method < guarded_method_count; ++method) {
    runtime.Prepare(method, kUnbound | kSuspended);
    call_with_registers(&runtime.machine);
  }
  EXPECT_EQ(natives, guarded_method_count);
}

TEST(Bti, CStubsAndUpcallsRunWithItEnforced) {
  MockRuntime runtime(
      {.table = &c_guarded_table, .has_records_and_signs = true, .upcalls = &c_guarded_upcalls});
  int natives = 0;
  runtime.on_call = [&](std::string_view callee) { natives += callee == "native"; };
  [[maybe_unused]] volatile char large_argument[8192] = {};
  for (uint32_t method = 0; method < c_guarded_method_count; ++method) {
    runtime.Prepare(method, kUnbound | kSuspended);
    call_with_registers(&runtime.machine);
  }
  EXPECT_EQ(natives, c_guarded_method_count);
}

// PACIA1716, which is a hint and so does nothing without pointer authentication.
uintptr_t Signed(const void* address, uintptr_t modifier) {
  register const void* x17 asm("x17") = address;
  register uintptr_t x16 asm("x16") = modifier;
  asm("hint #8" : "+r"(x17) : "r"(x16));
  return reinterpret_cast<uintptr_t>(x17);
}

// One signature in 128 is all zeros, so it takes several to show that signing is on.
TEST(PointerAuthentication, IsOnAndStubsSaveASignedReturnAddress) {
  std::set<uintptr_t> signatures;
  for (uintptr_t modifier = 0; modifier < 32; ++modifier)
    signatures.insert(Signed(return_from_stub, modifier));
  if (signatures.size() == 1 && !std::getenv("MESON_EXE_WRAPPER"))
    GTEST_SKIP() << "this processor has none";
  EXPECT_GT(signatures.size(), 1U);

  const Variant variant = {.table = &records_table, .has_records_and_signs = true};
  MockRuntime runtime(variant);
  uintptr_t saved = 0;
  runtime.on_call = [&](std::string_view /*callee*/) {
    std::memcpy(&saved, runtime.top_frame() + variant.StubOf(plain_index_t_Fast_none).return_offset,
                sizeof saved);
  };
  runtime.Prepare(plain_index_t_Fast_none, 0);
  call_with_registers(&runtime.machine);
  EXPECT_EQ(saved, Signed(return_from_stub, runtime.machine.stack_pointer));
}

void CallPastThePad(const gangway_table& table) {
  MockRuntime runtime({&table});
  runtime.Prepare(plain_index_t_Fast_none, 0);
  runtime.machine.stack[31] += 4;
  call_with_registers(&runtime.machine);
}

TEST(BtiDeathTest, AMissingPadFaults) {
  CallPastThePad(plain_table);  // Harmless in this program's own pages, which are not guarded.
  EXPECT_EXIT(CallPastThePad(guarded_table), testing::KilledBySignal(SIGILL), "");
}
#endif

}  // namespace
}  // namespace gangway
