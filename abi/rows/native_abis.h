// The C ABIs: the i386 and x86-64 System V psABIs, AAPCS32 and AAPCS64. Only platforms.cc reads
// them.
#pragma once

#include "convention.h"

namespace gangway::rows {

constexpr Register R(int number) { return Register::Core(number); }
constexpr Register F(int number) { return Register::Float(number); }
constexpr RegisterSet Span(Register first, Register last) {
  return RegisterSet::Range(first, last);
}

template <size_t kCount>
constexpr std::array<Register, kCount> First(Register (*make)(int)) {
  std::array<Register, kCount> registers;
  for (size_t i = 0; i < kCount; ++i) registers[i] = make(static_cast<int>(i));
  return registers;
}

inline constexpr auto kCore4 = First<4>(R);
inline constexpr auto kCore8 = First<8>(R);
inline constexpr auto kFloat8 = First<8>(F);
inline constexpr auto kFloat16 = First<16>(F);

inline constexpr Register kAx = R(0), kCx = R(1), kDx = R(2), kBx = R(3);
inline constexpr Register kBp = R(5), kSi = R(6), kDi = R(7);
inline constexpr std::array kX86_64Arguments = {kDi, kSi, kDx, kCx, R(8), R(9)};

inline constexpr NativeAbi kX86Abi = {
    .c = {.target = Target::kX86,
          .family = &kI386Family,
          .core_results = {kAx, kDx},
          .float_result = FloatResult::kX87,
          .stack_slot_size = 4,
          .returns_result_address = true,
          .pops_result_address = true},
    .data_model = {4, 4, 12, 4},
    .stack_alignment = 16,
    .push_alignment = 4,
    .caller_saved = Span(kAx, kDx) | Span(F(0), F(7)),
    .callee_saved = {kBx, kBp, kSi, kDi},
    .frame_pointer = kBp,
    .thread = kBx,
    .method = kCx,
};

inline constexpr NativeAbi kX86_64Abi = {
    .c = {.target = Target::kX86_64,
          .family = &kSystemV64Family,
          .core_arguments = kX86_64Arguments,
          .float_arguments = kFloat8,
          .core_results = {kAx, kDx},
          .stack_slot_size = 8,
          .returns_result_address = true,
          .vector_count = kAx},
    .data_model = {8, 8, 16, 16},
    .stack_alignment = 16,
    .push_alignment = 8,
    .caller_saved = Span(kAx, kDx) | Span(kSi, R(11)) | Span(F(0), F(15)),
    .callee_saved = RegisterSet{kBx, kBp} | Span(R(12), R(15)),
    .frame_pointer = kBp,
    .thread = kBx,
    .method = R(11),
};

constexpr Convention AapcsConvention(Target target, bool soft, const Convention* variadic = {}) {
  return {.target = target,
          .family = &kAapcs32Family,
          .core_arguments = kCore4,
          .float_arguments = std::span(kFloat16).first(soft ? 0 : 16),
          .core_results = {R(0), R(1)},
          .float_result = soft ? FloatResult::kCore : FloatResult::kRegister,
          .stack_slot_size = 4,
          .floats_in_core = soft,
          .even_register_pairs = true,
          .natural_stack_alignment = true,
          .variadic = variadic};
}

// A variadic function uses no VFP register, even for its fixed arguments and its result.
inline constexpr Convention kArmVariadic = AapcsConvention(Target::kArm, /*soft=*/true);

constexpr NativeAbi Aapcs(const Convention& convention) {
  return {
      .c = convention,
      .data_model = {8, 4, 8, 8},
      .stack_alignment = 8,
      .push_alignment = 4,
      .caller_saved = Span(R(0), R(3)) | RegisterSet{R(12)} | Span(F(0), F(15)),
      .callee_saved = Span(R(4), R(11)) | Span(F(16), F(31)),
      .link = R(14),
      .frame_pointer = R(7),
      .thread = R(4),
      .method = R(12),
  };
}

inline constexpr NativeAbi kArm64Abi = {
    .c = {.target = Target::kArm64,
          .family = &kAapcs64Family,
          .core_arguments = kCore8,
          .float_arguments = kFloat8,
          .core_results = {R(0), R(1)},
          .stack_slot_size = 8,
          .result_address = R(8)},
    .data_model = {8, 8, 16, 16},
    .stack_alignment = 16,
    .push_alignment = 16,
    .caller_saved = Span(R(0), R(17)) | Span(F(0), F(7)) | Span(F(16), F(31)),
    .callee_saved = Span(R(19), R(29)) | Span(F(8), F(15)),
    .reserved = {R(18)},  // The platform register: Android's shadow call stack.
    .link = R(30),
    .frame_pointer = R(29),
    .thread = R(19),
    .method = R(9),
    .tail_call = R(16),  // Under BTI, a `br` may land on a function's `bti c` only from x16 or x17.
};

inline constexpr NativeAbi kArmAbi =
    Aapcs(AapcsConvention(Target::kArm, /*soft=*/false, &kArmVariadic));
inline constexpr NativeAbi kArmSoftFpAbi =
    Aapcs(AapcsConvention(Target::kArmSoftFp, /*soft=*/true));

}  // namespace gangway::rows
