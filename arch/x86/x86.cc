// Each mode of xbyak needs a namespace of its own, apart from the other and from an embedder's.
#define XBYAK32
#define Xbyak GangwayXbyak32

#include "backends.h"
#include "x86/x86_family.h"

namespace gangway {

std::unique_ptr<MacroAssembler> NewX86Assembler(const NativeAbi& abi) {
  return std::make_unique<X86FamilyAssembler<Xbyak::Reg32>>(abi);
}

}  // namespace gangway
