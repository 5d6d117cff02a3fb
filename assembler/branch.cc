// Encodings from the Intel, Arm and RISC-V architecture manuals. Every target is little-endian.
#include <gangway/branch.h>

namespace gangway {
namespace {

bool Fits(int64_t value, int bits, int alignment) {
  const int64_t limit = int64_t{1} << (bits - 1);
  return value >= -limit && value < limit && value % alignment == 0;
}

uint32_t Bits(int64_t value, int high, int low) {
  return static_cast<uint32_t>((value >> low) & ((int64_t{1} << (high - low + 1)) - 1));
}

bool Insert(uint8_t* at, int size, uint32_t mask, uint32_t field) {
  for (int i = 0; i < size; ++i) at[i] = (at[i] & ~(mask >> (8 * i))) | (field >> (8 * i));
  return true;
}

bool PatchThumb(BranchForm form, uint8_t* at, int64_t d) {
  const uint32_t sign = d < 0 ? 1 : 0;
  switch (form) {
    case BranchForm::kThumbCompare:
      return d >= 0 && Fits(d, 8, 2) &&
             Insert(at, 2, 0x02f8, Bits(d, 6, 6) << 9 | Bits(d, 5, 1) << 3);
    case BranchForm::kThumbCondition16: return Fits(d, 9, 2) && Insert(at, 2, 0xff, Bits(d, 8, 1));
    case BranchForm::kThumbJump16: return Fits(d, 12, 2) && Insert(at, 2, 0x7ff, Bits(d, 11, 1));
    case BranchForm::kThumbCondition32:
      return Fits(d, 21, 2) && Insert(at, 2, 0x043f, sign << 10 | Bits(d, 17, 12)) &&
             Insert(at + 2, 2, 0x2fff,
                    Bits(d, 18, 18) << 13 | Bits(d, 19, 19) << 11 | Bits(d, 11, 1));
    default: {
      const uint32_t j1 = Bits(d, 23, 23) ^ sign ^ 1;
      const uint32_t j2 = Bits(d, 22, 22) ^ sign ^ 1;
      return Fits(d, 25, 2) && Insert(at, 2, 0x07ff, sign << 10 | Bits(d, 21, 12)) &&
             Insert(at + 2, 2, 0x2fff, j1 << 13 | j2 << 11 | Bits(d, 11, 1));
    }
  }
}

bool PatchRiscvCondition(uint8_t* at, int64_t d) {
  return Fits(d, 13, 2) && Insert(at, 4, 0xfe000f80,
                                  Bits(d, 12, 12) << 31 | Bits(d, 10, 5) << 25 |
                                      Bits(d, 4, 1) << 8 | Bits(d, 11, 11) << 7);
}

bool PatchRiscvJump(uint8_t* at, int64_t d) {
  return Fits(d, 21, 2) && Insert(at, 4, 0xfffff000,
                                  Bits(d, 20, 20) << 31 | Bits(d, 10, 1) << 21 |
                                      Bits(d, 11, 11) << 20 | Bits(d, 19, 12) << 12);
}

bool PatchRiscvShortJump(uint8_t* at, int64_t d) {
  return Fits(d, 12, 2) && Insert(at, 2, 0x1ffc,
                                  Bits(d, 11, 11) << 12 | Bits(d, 4, 4) << 11 | Bits(d, 9, 8) << 9 |
                                      Bits(d, 10, 10) << 8 | Bits(d, 6, 6) << 7 |
                                      Bits(d, 7, 7) << 6 | Bits(d, 3, 1) << 3 | Bits(d, 5, 5) << 2);
}

// Within its own reach the branch stays as it is, so that a fast path does not take it.
bool PatchRiscvConditionOrJump(uint8_t* at, int64_t d) {
  constexpr uint32_t kNop = 0x13;
  constexpr uint32_t kJump = 0x6f;
  const bool is_near = Fits(d, 13, 2);
  if (!is_near && !Fits(d - 4, 21, 2)) return false;
  const bool was_near = (at[4] & 0x7f) != kJump;
  if (is_near != was_near) at[1] ^= 0x10;  // The opposite condition.
  Insert(at + 4, 4, ~0U, is_near ? kNop : kJump);
  return PatchRiscvCondition(at, is_near ? d : 8) && (is_near || PatchRiscvJump(at + 4, d - 4));
}

// The low twelve bits are signed, so the upper ones are rounded.
bool PatchRiscvCall(uint8_t* at, int64_t d) {
  return Fits(d, 33, 2) && Fits(d + 0x800, 32, 2) &&
         Insert(at, 4, 0xfffff000, Bits(d + 0x800, 31, 12) << 12) &&
         Insert(at + 4, 4, 0xfff00000, Bits(d, 11, 0) << 20);
}

}  // namespace

bool PatchBranch(BranchForm form, uint8_t* at, int64_t distance) {
  switch (form) {
    case BranchForm::kX86Rel8:
      return Fits(distance - 1, 8, 1) && Insert(at, 1, 0xff, Bits(distance - 1, 7, 0));
    case BranchForm::kX86Rel32:
      return Fits(distance - 4, 32, 1) && Insert(at, 4, ~0U, Bits(distance - 4, 31, 0));
    case BranchForm::kArm64Imm19:
      return Fits(distance, 21, 4) && Insert(at, 4, 0x00ffffe0, Bits(distance, 20, 2) << 5);
    case BranchForm::kArm64Imm26:
      return Fits(distance, 28, 4) && Insert(at, 4, 0x03ffffff, Bits(distance, 27, 2));
    case BranchForm::kRiscvJump16: return PatchRiscvShortJump(at, distance);
    case BranchForm::kRiscvJump32: return PatchRiscvJump(at, distance);
    case BranchForm::kRiscvCondition32: return PatchRiscvCondition(at, distance);
    case BranchForm::kRiscvCondition64: return PatchRiscvConditionOrJump(at, distance);
    case BranchForm::kRiscvCall: return PatchRiscvCall(at, distance);
    default: return PatchThumb(form, at, distance - 4);  // The PC reads four bytes ahead.
  }
}

}  // namespace gangway
