// Microsoft's x64 calling convention. Only platforms.cc reads it.
#pragma once

#include "native_abis.h"

namespace gangway::rows {

inline constexpr NativeAbi kWin64Abi = [] {
  NativeAbi abi = kX86_64Abi;
  abi.c.target = Target::kX86_64Windows;
  return abi;
}();

}  // namespace gangway::rows
