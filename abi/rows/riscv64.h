// RV64GC, its lp64d convention and its numbers for ELF. Only platforms.cc reads them.
#pragma once

#include "instruction_sets.h"
#include "native_abis.h"

namespace gangway::rows {

inline constexpr InstructionSet kRiscv64 = [] {
  InstructionSet isa = kAarch64;
  isa.id = Isa::kRiscv64;
  return isa;
}();

inline constexpr ElfNumbers kRiscv64Elf = kAarch64Elf;

inline constexpr NativeAbi kRiscv64Abi = [] {
  NativeAbi abi = kArm64Abi;
  abi.c.target = Target::kRiscv64;
  return abi;
}();

}  // namespace gangway::rows
