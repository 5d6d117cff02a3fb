// How Apple's arm64 convention differs from AAPCS64. Only platforms.cc reads it.
#pragma once

#include "native_abis.h"

namespace gangway::rows {

inline constexpr NativeAbi kAppleArm64Abi = [] {
  NativeAbi abi = kArm64Abi;
  abi.c.target = Target::kArm64Apple;
  abi.c.stack_slot_size = 1;
  abi.c.natural_stack_alignment = true;
  abi.c.variadic_on_stack = true;
  abi.data_model.long_double_size = 8;
  abi.data_model.long_double_alignment = 8;
  abi.needs_frame_records = true;
  return abi;
}();

}  // namespace gangway::rows
