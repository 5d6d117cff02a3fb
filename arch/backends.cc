// The build defines each of these macros as a function, or as null if it leaves that backend out.
#include "backends.h"

namespace gangway {

// An instruction set with no backend must stop the build, whatever the warning flags.
#pragma GCC diagnostic error "-Wswitch"

AssemblerFactory BackendFor(Target target) {
  if (static_cast<size_t>(target) >= kPlatforms.size()) return nullptr;
  switch (IsaOf(target).id) {
    case Isa::kX86: return GANGWAY_BACKEND_X86;  // NOLINT(bugprone-branch-clone): null if left out.
    case Isa::kX86_64: return GANGWAY_BACKEND_X86_64;
    case Isa::kThumb2: return GANGWAY_BACKEND_ARM;
    case Isa::kAarch64: return GANGWAY_BACKEND_ARM64;
    case Isa::kRiscv64: return GANGWAY_BACKEND_RISCV64;
  }
  return nullptr;
}

}  // namespace gangway
