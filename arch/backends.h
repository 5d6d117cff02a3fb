#pragma once

#include <memory>

#include "jni_macro_assembler.h"

namespace gangway {

using AssemblerFactory = std::unique_ptr<JniMacroAssembler> (*)(const NativeAbi& abi);

// Null if the target's backend was left out of this build.
AssemblerFactory BackendFor(Target target);
AssemblerFactory HostBackend();

std::unique_ptr<JniMacroAssembler> NewX86Assembler(const NativeAbi& abi);
std::unique_ptr<JniMacroAssembler> NewX86_64Assembler(const NativeAbi& abi);
std::unique_ptr<JniMacroAssembler> NewArmAssembler(const NativeAbi& abi);
std::unique_ptr<JniMacroAssembler> NewArm64Assembler(const NativeAbi& abi);
std::unique_ptr<JniMacroAssembler> NewRiscv64Assembler(const NativeAbi& abi);

}  // namespace gangway
