// RV64GC, with no compressed instructions.
#include <algorithm>

#include "machine.h"

namespace tiny {

using gangway::Register;

constexpr Register kValue = Register::Core(10);
constexpr Register kOther = Register::Core(11);
constexpr Register kThread = Register::Core(9);
constexpr Register kStack = Register::Core(2);
constexpr gangway::RegisterSet kFreeRegisters;

namespace {

constexpr Register kZero = Register::Core(0);
constexpr Register kLink = Register::Core(1);
constexpr Register kTemporary = Register::Core(31);
constexpr uint32_t kAddi = 0x13, kSlli = 0x1013, kJalr = 0x67;
constexpr uint32_t kLd = 0x3003, kLwu = 0x6003, kSd = 0x3023;
constexpr int32_t kReach = 2032;  // Of an immediate, in whole steps of the stack.

uint32_t WithImmediate(uint32_t opcode, Register reg, Register base, uint32_t immediate) {
  if (opcode != kSd) return opcode | immediate << 20 | base.number() << 15 | reg.number() << 7;
  return opcode | immediate >> 5 << 25 | reg.number() << 20 | base.number() << 15 |
         (immediate & 31) << 7;
}

// One instruction, or two for an offset that is out of reach.
struct WithOffset {
  WithOffset(uint32_t opcode, Register reg, Register base, int32_t offset)
      : bits(WithImmediate(opcode, reg, base, offset)), size(offset > kReach ? 8 : 4) {
    if (size == 4) return;
    bits = WithImmediate(kAddi, kTemporary, base, kReach) |
           uint64_t{WithImmediate(opcode, reg, kTemporary, offset - kReach)} << 32;
  }

  uint64_t bits;
  int size;
};

}  // namespace

void Machine::Enter(int32_t frame_size) {
  StackAddress(kStack, -16);
  MovedStack(16);
  Store(kThread, kStack, 0);
  Store(kLink, kStack, 8);
  Saved(kThread, 0);
  Saved(kLink, 8);
  for (int32_t left = frame_size; left > 0; left -= kReach) {
    StackAddress(kStack, -std::min(left, kReach));
    MovedStack(std::min(left, kReach));
  }
  Emit(WithImmediate(kAddi, kThread, kValue, 0), 4);
  Emit(WithImmediate(kAddi, kValue, kOther, 0), 4);
}

void Machine::Leave(int32_t frame_size) {
  if (frame_size != 0) StackAddress(kStack, frame_size);
  MovedStack(-frame_size);
  Load(kThread, kStack, 0);
  Load(kLink, kStack, 8);
  StackAddress(kStack, 16);
  MovedStack(-16);
  Restored(kThread);
  Restored(kLink);
  Emit(WithImmediate(kJalr, kZero, kLink, 0), 4);
}

// Eleven bits at a time, which an immediate holds with no sign.
void Machine::Constant(Register to, uintptr_t value) {
  const uintptr_t upper = value >> 11;
  if (upper != 0) {
    Constant(to, upper);
    Emit(WithImmediate(kSlli, to, to, 11), 4);
  }
  Emit(WithImmediate(kAddi, to, upper != 0 ? to : kZero, value & 0x7ff), 4);
}

void Machine::Load(Register to, Register base, int32_t offset) {
  const auto [bits, size] = WithOffset(kLd, to, base, offset);
  Emit(bits, size);
}

void Machine::Load32(Register to, Register base, int32_t offset) {
  const auto [bits, size] = WithOffset(kLwu, to, base, offset);
  Emit(bits, size);
}

void Machine::Store(Register from, Register base, int32_t offset) {
  const auto [bits, size] = WithOffset(kSd, from, base, offset);
  Emit(bits, size);
}

void Machine::StackAddress(Register to, int32_t offset) {
  const auto [bits, size] = WithOffset(kAddi, to, kStack, offset);
  Emit(bits, size);
}

void Machine::Compute(Operator op) {
  switch (op) {
    case Operator::kAdd: return Emit(0x00a5853b, 4);       // addw a0, a1, a0
    case Operator::kSubtract: return Emit(0x40a5853b, 4);  // subw a0, a1, a0
    case Operator::kMultiply: return Emit(0x02a5853b, 4);  // mulw a0, a1, a0
    case Operator::kLess:
      Emit(0x0005859b0005051b, 8);  // sext.w a0, a0; sext.w a1, a1
      return Emit(0x00a5a533, 4);   // slt a0, a1, a0
  }
}

Branch Machine::Jump(When when) {
  if (when == When::kAlways) {
    Emit(0x0000006f, 4);
    return {offset() - 4, gangway::BranchForm::kRiscvJump32};
  }
  Emit(when == When::kZero ? 0x00050063 : 0x00051063, 4);  // beqz a0, bnez a0
  Emit(kAddi, 4);                                          // nop
  return {offset() - 8, gangway::BranchForm::kRiscvCondition64};
}

void Machine::Call(uintptr_t function) {
  Constant(kTemporary, function);
  Emit(WithImmediate(kJalr, kLink, kTemporary, 0), 4);
}

}  // namespace tiny
