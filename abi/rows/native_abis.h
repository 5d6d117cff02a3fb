// A row for each C ABI. Only platforms.cc reads them.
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
inline constexpr std::array kWin64Arguments = {kCx, kDx, R(8), R(9)};
inline constexpr std::array kA0ToA7 = {R(10), R(11), R(12), R(13), R(14), R(15), R(16), R(17)};
inline constexpr std::array kFa0ToFa7 = {F(10), F(11), F(12), F(13), F(14), F(15), F(16), F(17)};

// The i386 System V psABI. A variadic function takes even its vectors on the stack.
// Under UBSan, gcc cannot compare a pointer with null at compile time, so no row does.
constexpr Convention I386(size_t vector_registers, const Convention* variadic) {
  return {.target = Target::kX86,
          .name = CConvention::kDefault,
          .family = &kI386Family,
          .follows_clang = false,
          .core_arguments = {},
          .float_arguments = {},
          .vector_arguments = std::span(kFloat8).first(vector_registers),
          .floats = FloatArguments::kFloatRegisters,
          .order = RegisterOrder::kNextFree,
          .widens_integers = false,
          .stack_slot_size = 4,
          .stack_offset = 0,
          .shadow_space = 0,
          .natural_stack_alignment = false,
          .slot_for_each_argument = false,
          .core_results = {kAx, kDx},
          .float_result = FloatResult::kX87,
          .float_result_register = F(0),
          .result_address = {},
          .result_address_use = ResultAddressUse::kReturnsAndPops,
          .variadic = variadic,
          .variadic_arguments = VariadicArguments::kAsFixed,
          .vector_count = {}};
}
inline constexpr Convention kX86Variadic = I386(/*vector_registers=*/0, nullptr);

inline constexpr NativeAbi kX86Abi = {
    .c = I386(/*vector_registers=*/3, &kX86Variadic),
    .other = nullptr,
    .data_model = {4, 4, 12, 4, 16, BitFields::kSystemV, /*has_f16=*/true, /*has_f128=*/true,
                   /*has_x87_long_double=*/true},
    .stack_alignment = 16,
    .callers_alignment = 4,  // As the psABI first had it, and old and hand-written code still does.
    .push_alignment = 4,
    .caller_saved = Span(kAx, kDx) | Span(F(0), F(7)),
    .callee_saved = {kBx, kBp, kSi, kDi},
    .saved_float_size = 8,
    .reserved = {},
    .link = {},
    .frame_pointer = kBp,
    .frame_pointer_bias = 0,
    .needs_frame_records = false,
    .thread = kBx,
    .method = kCx,
    .tail_call = {},
    .system_owns_segments = false,
    .finds_epilogues_in_code = false,
};

// The x86-64 System V psABI.
constexpr OtherConvention SystemV64(Target target) {
  return {.c = {.target = target,
                .name = CConvention::kSysvAbi,
                .family = &kSystemV64Family,
                .follows_clang = false,
                .core_arguments = kX86_64Arguments,
                .float_arguments = kFloat8,
                .vector_arguments = {},
                .floats = FloatArguments::kFloatRegisters,
                .order = RegisterOrder::kNextFree,
                .widens_integers = false,
                .stack_slot_size = 8,
                .stack_offset = 0,
                .shadow_space = 0,
                .natural_stack_alignment = false,
                .slot_for_each_argument = false,
                .core_results = {kAx, kDx},
                .float_result = FloatResult::kRegister,
                .float_result_register = F(0),
                .result_address = {},
                .result_address_use = ResultAddressUse::kReturns,
                .variadic = nullptr,
                .variadic_arguments = VariadicArguments::kAsFixed,
                .vector_count = kAx},
          .callee_saved = RegisterSet{kBx, kBp} | Span(R(12), R(15)),
          .saved_float_size = 8};
}

// Microsoft's "x64 calling convention".
constexpr OtherConvention Win64(Target target) {
  return {.c = {.target = target,
                .name = CConvention::kMsAbi,
                .family = &kWin64Family,
                .follows_clang = false,
                .core_arguments = kWin64Arguments,
                .float_arguments = std::span(kFloat8).first(4),
                .vector_arguments = {},
                .floats = FloatArguments::kFloatRegisters,
                .order = RegisterOrder::kByPosition,
                .widens_integers = false,
                .stack_slot_size = 8,
                .stack_offset = 0,
                .shadow_space = 32,
                .natural_stack_alignment = false,
                .slot_for_each_argument = true,
                .core_results = {kAx, kDx},
                .float_result = FloatResult::kRegister,
                .float_result_register = F(0),
                .result_address = {},
                .result_address_use = ResultAddressUse::kReturns,
                .variadic = nullptr,
                .variadic_arguments = VariadicArguments::kFloatsInBoth,
                .vector_count = {}},
          .callee_saved = RegisterSet{kBx, kBp, kSi, kDi} | Span(R(12), R(15)) | Span(F(6), F(15)),
          .saved_float_size = 16};
}

inline constexpr OtherConvention kMsAbiElsewhere = Win64(Target::kX86_64);
inline constexpr OtherConvention kSysvAbiOnWindows = SystemV64(Target::kX86_64Windows);

inline constexpr NativeAbi kX86_64Abi = {
    .c = SystemV64(Target::kX86_64).c,
    .other = &kMsAbiElsewhere,
    .data_model = {8, 8, 16, 16, 16, BitFields::kSystemV, /*has_f16=*/true, /*has_f128=*/true,
                   /*has_x87_long_double=*/true},
    .stack_alignment = 16,
    .callers_alignment = 16,
    .push_alignment = 8,
    .caller_saved = Span(kAx, kDx) | Span(kSi, R(11)) | Span(F(0), F(15)),
    .callee_saved = kSysvAbiOnWindows.callee_saved,
    .saved_float_size = kSysvAbiOnWindows.saved_float_size,
    .reserved = {},
    .link = {},
    .frame_pointer = kBp,
    .frame_pointer_bias = 0,
    .needs_frame_records = false,
    .thread = kBx,
    .method = R(11),
    .tail_call = {},
    .system_owns_segments = false,
    .finds_epilogues_in_code = false,
};

// Android's "ABI management" gives each x86 a long double of its own.
constexpr Convention OnAndroid(Convention c, Target target) {
  c.target = target;
  c.follows_clang = true;
  return c;
}
inline constexpr Convention kAndroidX86Variadic = OnAndroid(kX86Variadic, Target::kX86Android);
inline constexpr OtherConvention kMsAbiOnAndroid = Win64(Target::kX86_64Android);

inline constexpr NativeAbi kAndroidX86Abi = [] {
  NativeAbi abi = kX86Abi;
  abi.c = OnAndroid(I386(/*vector_registers=*/3, &kAndroidX86Variadic), Target::kX86Android);
  abi.data_model.long_double_size = 8;
  abi.data_model.has_x87_long_double = false;
  return abi;
}();

inline constexpr NativeAbi kAndroidX86_64Abi = [] {
  NativeAbi abi = kX86_64Abi;
  abi.c = OnAndroid(abi.c, Target::kX86_64Android);
  abi.other = &kMsAbiOnAndroid;
  abi.data_model.has_x87_long_double = false;
  return abi;
}();

inline constexpr OtherConvention kMsAbiOnApple = Win64(Target::kX86_64Apple);

// "Writing 64-bit Intel code for Apple platforms". Its classifier has the other differences.
inline constexpr NativeAbi kAppleX86_64Abi = [] {
  NativeAbi abi = kX86_64Abi;
  abi.c.target = Target::kX86_64Apple;
  abi.c.follows_clang = true;
  abi.other = &kMsAbiOnApple;
  abi.data_model.has_f128 = false;
  abi.system_owns_segments = true;
  return abi;
}();

inline constexpr NativeAbi kWin64Abi = {
    .c = Win64(Target::kX86_64Windows).c,
    .other = &kSysvAbiOnWindows,
    // The system's libraries take Microsoft's long double. mingw's passes as a 16-byte structure.
    .data_model = {8, 4, 8, 8, 16, BitFields::kMicrosoft, /*has_f16=*/false, /*has_f128=*/false,
                   /*has_x87_long_double=*/false},
    .stack_alignment = 16,
    .callers_alignment = 16,
    .push_alignment = 8,
    .caller_saved = Span(kAx, kDx) | Span(R(8), R(11)) | Span(F(0), F(5)),
    .callee_saved = kMsAbiElsewhere.callee_saved,
    .saved_float_size = kMsAbiElsewhere.saved_float_size,
    .reserved = {},
    .link = {},
    .frame_pointer = kBp,
    .frame_pointer_bias = 0,
    .needs_frame_records = false,
    .thread = kBx,
    .method = R(11),
    .tail_call = {},
    .system_owns_segments = true,
    .finds_epilogues_in_code = true,
};

// AAPCS32: the base standard if it is `soft`, and otherwise its VFP variant.
constexpr NativeAbi Aapcs(Target target, bool soft, const OtherConvention* other) {
  return {
      .c = {.target = target,
            .name = soft ? CConvention::kAapcs : CConvention::kDefault,
            .family = &kAapcs32Family,
            .follows_clang = false,
            .core_arguments = kCore4,
            .float_arguments = std::span(kFloat16).first(soft ? 0 : 16),
            .vector_arguments = {},
            .floats = soft ? FloatArguments::kCoreRegisters : FloatArguments::kFloatRegisters,
            .order = RegisterOrder::kEvenPairs,
            .widens_integers = false,
            .stack_slot_size = 4,
            .stack_offset = 0,
            .shadow_space = 0,
            .natural_stack_alignment = true,
            .slot_for_each_argument = false,
            .core_results = {R(0), R(1)},
            .float_result = soft ? FloatResult::kCore : FloatResult::kRegister,
            .float_result_register = F(0),
            .result_address = {},
            .result_address_use = ResultAddressUse::kForgets,
            .variadic = soft ? nullptr : &other->c,
            .variadic_arguments = VariadicArguments::kAsFixed,
            .vector_count = {}},
      .other = other,
      .data_model = {8, 4, 8, 8, 8, BitFields::kArm, /*has_f16=*/true, /*has_f128=*/false,
                     /*has_x87_long_double=*/false},
      .stack_alignment = 8,
      .callers_alignment = 8,
      .push_alignment = 4,
      .caller_saved = Span(R(0), R(3)) | RegisterSet{R(12)} | Span(F(0), F(15)),
      .callee_saved = Span(R(4), R(11)) | Span(F(16), F(31)),
      .saved_float_size = 8,
      .reserved = {},
      .link = R(14),
      .frame_pointer = R(7),
      .frame_pointer_bias = 0,
      .needs_frame_records = false,
      .thread = R(4),
      .method = R(12),
      .tail_call = {},
      .system_owns_segments = false,
      .finds_epilogues_in_code = false,
  };
}

// A variadic function uses no VFP register, even for its fixed arguments and its result.
inline constexpr OtherConvention kBaseAapcs = [] {
  const NativeAbi base = Aapcs(Target::kArm, /*soft=*/true, nullptr);
  return OtherConvention{base.c, base.callee_saved, base.saved_float_size};
}();
inline constexpr NativeAbi kArmAbi = Aapcs(Target::kArm, /*soft=*/false, &kBaseAapcs);
inline constexpr NativeAbi kArmSoftFpAbi = Aapcs(Target::kArmSoftFp, /*soft=*/true, nullptr);

// AAPCS64.
inline constexpr NativeAbi kArm64Abi = {
    .c = {.target = Target::kArm64,
          .name = CConvention::kDefault,
          .family = &kAapcs64Family,
          .follows_clang = false,
          .core_arguments = kCore8,
          .float_arguments = kFloat8,
          .vector_arguments = {},
          .floats = FloatArguments::kFloatRegisters,
          .order = RegisterOrder::kEvenPairs,
          .widens_integers = false,
          .stack_slot_size = 8,
          .stack_offset = 0,
          .shadow_space = 0,
          .natural_stack_alignment = false,
          .slot_for_each_argument = false,
          .core_results = {R(0), R(1)},
          .float_result = FloatResult::kRegister,
          .float_result_register = F(0),
          .result_address = R(8),
          .result_address_use = ResultAddressUse::kForgets,
          .variadic = nullptr,
          .variadic_arguments = VariadicArguments::kAsFixed,
          .vector_count = {}},
    .other = nullptr,
    .data_model = {8, 8, 16, 16, 16, BitFields::kArm, /*has_f16=*/true, /*has_f128=*/true,
                   /*has_x87_long_double=*/false},
    .stack_alignment = 16,
    .callers_alignment = 16,
    .push_alignment = 16,
    .caller_saved = Span(R(0), R(17)) | Span(F(0), F(7)) | Span(F(16), F(31)),
    .callee_saved = Span(R(19), R(29)) | Span(F(8), F(15)),
    .saved_float_size = 8,
    .reserved = {R(18)},  // The platform register: Android's shadow call stack.
    .link = R(30),
    .frame_pointer = R(29),
    .frame_pointer_bias = 0,
    .needs_frame_records = false,
    .thread = R(19),
    .method = R(9),
    .tail_call = R(16),  // Under BTI, a `br` may land on a function's `bti c` only from x16 or x17.
    .system_owns_segments = false,
    .finds_epilogues_in_code = false,
};

// "Writing ARM64 code for Apple platforms" defines it by these differences.
inline constexpr NativeAbi kAppleArm64Abi = [] {
  NativeAbi abi = kArm64Abi;
  abi.c.target = Target::kArm64Apple;
  abi.c.stack_slot_size = 1;
  abi.c.natural_stack_alignment = true;
  abi.c.variadic_arguments = VariadicArguments::kOnStack;
  abi.c.order = RegisterOrder::kNextFree;
  abi.data_model = {8,
                    8,
                    8,
                    8,
                    16,
                    BitFields::kSystemV,
                    /*has_f16=*/true,
                    /*has_f128=*/false,
                    /*has_x87_long_double=*/false};
  abi.needs_frame_records = true;
  return abi;
}();

// Microsoft's "Overview of ARM64 ABI conventions". A variadic function takes nothing in a float
// register, not even a fixed argument.
inline constexpr Convention kWindowsArm64Variadic = [] {
  Convention c = kArm64Abi.c;
  c.target = Target::kArm64Windows;
  c.float_arguments = {};
  c.floats = FloatArguments::kCoreRegisters;
  return c;
}();

inline constexpr NativeAbi kWindowsArm64Abi = [] {
  NativeAbi abi = kArm64Abi;
  abi.c.target = Target::kArm64Windows;
  abi.c.variadic = &kWindowsArm64Variadic;
  abi.data_model = {8,
                    4,
                    8,
                    8,
                    16,
                    BitFields::kMicrosoft,
                    /*has_f16=*/true,
                    /*has_f128=*/false,
                    /*has_x87_long_double=*/false};
  abi.needs_frame_records = true;  // The system's fast stack walks follow them.
  return abi;
}();

// RISC-V's lp64d.
inline constexpr NativeAbi kRiscv64Abi = {
    .c = {.target = Target::kRiscv64,
          .name = CConvention::kDefault,
          .family = &kRiscvFamily,
          .follows_clang = false,
          .core_arguments = kA0ToA7,
          .float_arguments = kFa0ToFa7,
          .vector_arguments = {},
          .floats = FloatArguments::kFloatThenCore,
          .order = RegisterOrder::kNextFree,
          .widens_integers = true,
          .stack_slot_size = 8,
          .stack_offset = 0,
          .shadow_space = 0,
          .natural_stack_alignment = false,
          .slot_for_each_argument = false,
          .core_results = {R(10), R(11)},
          .float_result = FloatResult::kRegister,
          .float_result_register = F(10),
          .result_address = {},
          .result_address_use = ResultAddressUse::kForgets,
          .variadic = nullptr,
          .variadic_arguments = VariadicArguments::kInCore,
          .vector_count = {}},
    .other = nullptr,
    .data_model = {8, 8, 16, 16, 16, BitFields::kSystemV, /*has_f16=*/true, /*has_f128=*/true,
                   /*has_x87_long_double=*/false},
    .stack_alignment = 16,
    .callers_alignment = 16,
    .push_alignment = 16,
    .caller_saved = Span(R(5), R(7)) | Span(R(10), R(17)) | Span(R(28), R(30)) | Span(F(0), F(7)) |
                    Span(F(10), F(17)) | Span(F(28), F(31)),
    .callee_saved = Span(R(8), R(9)) | Span(R(18), R(27)) | Span(F(8), F(9)) | Span(F(18), F(27)),
    .saved_float_size = 8,
    .reserved = {R(31)},  // The backend's own, as most offsets and constants need a register.
    .link = R(1),
    .frame_pointer = R(8),
    .frame_pointer_bias = 16,
    .needs_frame_records = false,
    .thread = R(9),  // The compressed loads can name it.
    .method = R(28),
    .tail_call = {},
    .system_owns_segments = false,
    .finds_epilogues_in_code = false,
};

}  // namespace gangway::rows
