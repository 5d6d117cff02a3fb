// Microsoft's x64 calling convention. Only platforms.cc reads it.
#pragma once

#include "native_abis.h"

namespace gangway::rows {

inline constexpr std::array kWin64Arguments = {kCx, kDx, R(8), R(9)};

inline constexpr NativeAbi kWin64Abi = [] {
  NativeAbi abi = kX86_64Abi;
  abi.c = {.target = Target::kX86_64Windows,
           .family = &kWin64Family,
           .core_arguments = kWin64Arguments,
           .float_arguments = std::span(kFloat8).first(4),
           .core_results = {kAx, kDx},
           .stack_slot_size = 8,
           .slot_for_each_argument = true,
           .registers_by_position = true,
           .shadow_space = 32,
           .returns_result_address = true,
           .variadic_floats_in_both = true};
  // The long double is that of Microsoft's compiler and libraries, and not mingw's own.
  abi.data_model = {8, 4, 8, 8};
  abi.caller_saved = Span(kAx, kDx) | Span(R(8), R(11)) | Span(F(0), F(5));
  abi.callee_saved = RegisterSet{kBx, kBp, kSi, kDi} | Span(R(12), R(15)) | Span(F(6), F(15));
  abi.saved_float_size = 16;
  abi.system_owns_segments = true;
  abi.finds_epilogues_in_code = true;
  return abi;
}();

}  // namespace gangway::rows
