// How Apple's arm64 convention differs from AAPCS64. Only platforms.cc reads it.
#pragma once

#include "native_abis.h"

namespace gangway::rows {

inline constexpr NativeAbi kAppleArm64Abi = [] {
  NativeAbi abi = kArm64Abi;
  abi.c.target = Target::kArm64Apple;
  return abi;
}();

}  // namespace gangway::rows
