#include "backends.h"

namespace gangway {

namespace {

#ifndef GANGWAY_BACKEND_X86
constexpr AssemblerFactory kX86Backend = nullptr;
#else
constexpr AssemblerFactory kX86Backend = NewX86Assembler;
#endif
#ifndef GANGWAY_BACKEND_X86_64
constexpr AssemblerFactory kX86_64Backend = nullptr;
#else
constexpr AssemblerFactory kX86_64Backend = NewX86_64Assembler;
#endif
#ifndef GANGWAY_BACKEND_ARM
constexpr AssemblerFactory kThumb2Backend = nullptr;
#else
constexpr AssemblerFactory kThumb2Backend = NewArmAssembler;
#endif
#ifndef GANGWAY_BACKEND_ARM64
constexpr AssemblerFactory kAarch64Backend = nullptr;
#else
constexpr AssemblerFactory kAarch64Backend = NewArm64Assembler;
#endif
#ifndef GANGWAY_BACKEND_RISCV64
constexpr AssemblerFactory kRiscv64Backend = nullptr;
#else
constexpr AssemblerFactory kRiscv64Backend = NewRiscv64Assembler;
#endif

}  // namespace

// An instruction set with no backend must stop the build, whatever the warning flags.
#pragma GCC diagnostic error "-Wswitch"

AssemblerFactory BackendFor(Target target) {
  if (static_cast<size_t>(target) >= kPlatforms.size()) return nullptr;
  switch (IsaOf(target).id) {
    case Isa::kX86: return kX86Backend;  // NOLINT(bugprone-branch-clone): null if left out.
    case Isa::kX86_64: return kX86_64Backend;
    case Isa::kThumb2: return kThumb2Backend;
    case Isa::kAarch64: return kAarch64Backend;
    case Isa::kRiscv64: return kRiscv64Backend;
  }
  return nullptr;
}

}  // namespace gangway
