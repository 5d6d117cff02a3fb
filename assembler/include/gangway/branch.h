// The forms of branch that a fragment has, for a JIT that aims them itself.
#pragma once

#include <cstdint>

namespace gangway {

// A PC-relative instruction. For the x86 forms, an offset names the displacement field, which ends
// the instruction; for the others, the instruction.
enum class BranchForm : uint8_t {
  kX86Rel8,
  kX86Rel32,
  kThumbCompare,      // cbz, cbnz
  kThumbCondition16,  // b<c>.n
  kThumbJump16,       // b.n
  kThumbCondition32,  // b<c>.w, as R_ARM_THM_JUMP19
  kThumbJump32,       // b.w and bl, as R_ARM_THM_JUMP24
  kArm64Imm19,        // b.cond, cbz and cbnz, as R_AARCH64_CONDBR19
  kArm64Imm26,        // b and bl, as R_AARCH64_JUMP26
  kRiscvJump16,       // c.j, as R_RISCV_RVC_JUMP
  kRiscvJump32,       // jal, as R_RISCV_JAL
  kRiscvCondition32,  // beq and the like, as R_RISCV_BRANCH
  kRiscvCondition64,  // That and a nop, which past 4 KiB become the opposite branch over a jal
  kRiscvCall,         // auipc and jalr, as R_RISCV_CALL
};

// Aims the branch whose bytes are `at` at the address `distance` bytes from there. Returns false,
// and changes nothing, if the form cannot reach it.
bool PatchBranch(BranchForm form, uint8_t* at, int64_t distance);

}  // namespace gangway
