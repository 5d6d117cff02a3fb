// Each mode of xbyak needs a namespace of its own, apart from the other and from an embedder's.
#define XBYAK64
#define XBYAK64_GCC
#define Xbyak GangwayXbyak64

// Without this, xbyak's 64-bit mode does not compile for a 32-bit ARM host.
#if __SIZEOF_POINTER__ == 4 && !defined(__ILP32__)
#define __ILP32__ 1  // NOLINT(bugprone-reserved-identifier)
#endif

#include "backends.h"
#include "x86/x86_family.h"

namespace gangway {

std::unique_ptr<MacroAssembler> NewX86_64Assembler(const NativeAbi& abi) {
  return std::make_unique<X86FamilyAssembler<Xbyak::Reg64>>(abi);
}

}  // namespace gangway
