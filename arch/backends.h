#pragma once

#include <memory>

#include "macro_assembler.h"

namespace gangway {

using AssemblerFactory = std::unique_ptr<MacroAssembler> (*)(const NativeAbi& abi);

// Null if the target's backend was left out of this build.
AssemblerFactory BackendFor(Target target);
AssemblerFactory HostBackend();

std::unique_ptr<MacroAssembler> NewX86Assembler(const NativeAbi& abi);
std::unique_ptr<MacroAssembler> NewX86_64Assembler(const NativeAbi& abi);
std::unique_ptr<MacroAssembler> NewArmAssembler(const NativeAbi& abi);
std::unique_ptr<MacroAssembler> NewArm64Assembler(const NativeAbi& abi);
std::unique_ptr<MacroAssembler> NewRiscv64Assembler(const NativeAbi& abi);

}  // namespace gangway
