// Function tables for a JIT's own space, as the system's unwinder reads them.
#include "windows_test.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <stdexcept>
#include <vector>

namespace gangway {
namespace {

class OwnSpace : public testing::Test {
 protected:
  using Events = std::vector<gangway_unwind_event>;
  static constexpr size_t kHalf = 4096;

  OwnSpace() {
    gangway_profile* profile = gangway_profile_new("host");
    gangway_profile_set_text(profile, "entry", "registers");
    generator_ = gangway_generator_new(profile, nullptr);
    gangway_profile_free(profile);
  }
  ~OwnSpace() override {
    if (entries_) RtlDeleteFunctionTable(entries_);
    VirtualFree(space_, 0, MEM_RELEASE);
    gangway_generator_free(generator_);
  }

  // One half of the space is the code, and the other its table. Returns the count of entries.
  DWORD Register(uint8_t* code, size_t size, std::span<const gangway_unwind_event> events) {
    uint8_t* const table = code == space_ ? space_ + kHalf : space_;
    const gangway_function function = {
        .size = size, .unwind = events.data(), .unwind_count = events.size()};
    const gangway_unwind_home home = {table, kHalf, code - table};
    if (gangway_unwind_table(generator_, &function, &home) == 0) return 0;
    if (entries_) RtlDeleteFunctionTable(entries_);
    entries_ = reinterpret_cast<RUNTIME_FUNCTION*>(table + 4);
    const DWORD count = *reinterpret_cast<DWORD*>(table);
    return RtlAddFunctionTable(entries_, count, reinterpret_cast<DWORD64>(space_)) ? count : 0;
  }

  // The code is all `nop`, and each word of the stack holds its own address.
  void CheckEveryOffset(size_t size, const Events& events, DWORD entry_count) {
    std::fill_n(space_, size, 0x90);
    ASSERT_EQ(Register(space_, size, events), entry_count) << gangway_error();
    std::vector<DWORD64> stack(300'000);
    for (DWORD64& word : stack) word = reinterpret_cast<DWORD64>(&word);
    const DWORD64 cfa = stack.back() & ~DWORD64{15};
    int32_t frame_size = 8;
    std::map<int, int32_t> saved;
    for (size_t offset = 0; offset < size; ++offset) {
      for (const gangway_unwind_event& event : events) {
        if (event.code_offset != offset) continue;
        if (event.what == GANGWAY_UNWIND_FRAME_SIZE) frame_size = event.value;
        if (event.what == GANGWAY_UNWIND_SAVED) saved[event.reg.index] = event.value;
        if (event.what == GANGWAY_UNWIND_RESTORED) saved.erase(event.reg.index);
      }
      const CONTEXT caller = Unwind(space_ + offset, cfa - frame_size);
      ASSERT_EQ(caller.Rsp, cfa) << offset;
      ASSERT_EQ(caller.Rip, cfa - 8) << offset;
      for (const int index : {3, 5, 12, 38, 47}) {
        ASSERT_EQ(index < 32 ? (&caller.Rax)[index] : caller.FltSave.XmmRegisters[index - 32].Low,
                  saved.contains(index) ? cfa + saved[index] : 0)
            << offset << ", register " << index;
      }
    }
  }

  static CONTEXT Unwind(const uint8_t* pc, DWORD64 stack_pointer) {
    CONTEXT context = {};
    context.Rip = reinterpret_cast<DWORD64>(pc);
    context.Rsp = stack_pointer;
    DWORD64 base = 0;
    DWORD64 frame = 0;
    void* data = nullptr;
    if (RUNTIME_FUNCTION* entry = RtlLookupFunctionEntry(context.Rip, &base, nullptr)) {
      RtlVirtualUnwind(0, base, context.Rip, entry, &context, &data, &frame, nullptr);
    }
    return context;
  }

  static gangway_unwind_event Size(uint32_t at, int32_t size) {
    return {at, GANGWAY_UNWIND_FRAME_SIZE, {}, size};
  }
  static gangway_unwind_event Saved(uint32_t at, uint8_t index, int32_t slot) {
    return {at, GANGWAY_UNWIND_SAVED, {index}, slot};
  }
  static gangway_unwind_event Restored(uint32_t at, uint8_t index) {
    return {at, GANGWAY_UNWIND_RESTORED, {index}};
  }

  gangway_generator* generator_ = nullptr;
  uint8_t* const space_ = static_cast<uint8_t*>(
      VirtualAlloc(nullptr, 2 * kHalf, MEM_RESERVE | MEM_COMMIT, PAGE_EXECUTE_READWRITE));
  RUNTIME_FUNCTION* entries_ = nullptr;
};

TEST_F(OwnSpace, AnExceptionPassesThroughCopiedBytes) {
  gangway_profile* profile = gangway_profile_new("host");
  gangway_profile_set_text(profile, "entry", "array");
  gangway_generator* arrays = gangway_generator_new(profile, nullptr);
  gangway_shape* shape = gangway_shape_new("c critical () -> i32");
  const gangway_compiled* stub = gangway_shape_generate(arrays, shape);
  ASSERT_NE(stub, nullptr) << gangway_error();
  const std::array<int (*)(), 2> method = {nullptr, []() -> int { throw std::range_error(""); }};
  for (uint8_t* code : {space_, space_ + kHalf}) {
    std::copy_n(stub->code_bytes, stub->stub.code_size, code);
    ASSERT_EQ(Register(code, stub->stub.code_size, {stub->unwind, stub->unwind_count}), 1U);
    const auto call = reinterpret_cast<uint64_t (*)(void*, const void*, void*)>(code);
    EXPECT_THROW(call(nullptr, method.data(), nullptr), std::range_error);
  }
  gangway_compiled_free(stub);
  gangway_shape_free(shape);
  gangway_generator_free(arrays);
  gangway_profile_free(profile);
}

TEST_F(OwnSpace, EachSizeOfFrameAndOfOffsetHasItsCode) {
  for (const int32_t size : {64, 144, 160, 524'288, 524'304, 1'048'608, 2'000'000}) {
    SCOPED_TRACE(size);
    CheckEveryOffset(40,
                     {Size(1, 16), Saved(1, 5, -16), Size(8, size), Saved(16, 3, -24),
                      Saved(24, 38, -48), Saved(24, 47, -size)},
                     1);
  }
}

TEST_F(OwnSpace, ALongPrologueGoesOnInAnotherEntry) {
  CheckEveryOffset(600,
                   {Size(255, 16), Saved(255, 12, -16), Size(256, 4112), Size(300, 8208),
                    Saved(511, 38, -32), Saved(512, 3, -40)},
                   3);
}

TEST_F(OwnSpace, AFrameThatChangesInTheBodyHasAnEntryForEachState) {
  CheckEveryOffset(60,
                   {Size(4, 48), Saved(8, 3, -16), Size(20, 64), Size(30, 48), Restored(40, 3),
                    Size(44, 8), Size(50, 48)},
                   5);
}

TEST_F(OwnSpace, WhatWindowsCannotDescribeIsRefused) {
  CodeCache cache = *CodeCache::Create();
  for (const Events& events : {Events{Size(1, 12)},
                               {Size(1, 48), Saved(2, 38, -24)},
                               {Saved(2, 3, -16)},
                               {Size(1, 48), Saved(2, 16, -16)}}) {
    EXPECT_EQ(Register(space_, 10, events), 0U);
    EXPECT_TRUE(std::string_view(gangway_error()).starts_with("on Windows")) << gangway_error();
  }
  const std::array unaligned = {UnwindEvent{.code_offset = 1, .value = 12}};
  const Result<Code> code = cache.Install({.size = 10, .unwind = unaligned},
                                          [](std::span<uint8_t>, uintptr_t) { return Status(); });
  ASSERT_FALSE(code);
  EXPECT_TRUE(code.error().message.starts_with("on Windows"));
}

}  // namespace
}  // namespace gangway
