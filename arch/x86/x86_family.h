// The x86 and x86-64 backends. The including file chooses xbyak's mode.
#pragma once

#ifndef NDEBUG
#define NDEBUG  // Its assertions would end a process that is not ours.
#endif
#define XBYAK_DONT_USE_MMAP_ALLOCATOR
#define XBYAK_NO_EXCEPTION
#define XBYAK_NO_OP_NAMES
#include <xbyak/xbyak.h>

#include <algorithm>
#include <cstring>

#include "encoding_memo.h"
#include "macro_assembler.h"

namespace gangway {

// `Word` is xbyak's class for a full-width register.
template <typename Word>
class X86FamilyAssembler final : public MacroAssembler {
 public:
  // With its own buffer, xbyak maps no memory.
  explicit X86FamilyAssembler(const NativeAbi& abi)
      : MacroAssembler(abi), x_(kCapacity, buffer_.data()) {}

  // endbr64 or endbr32, which xbyak would write a byte at a time.
  void LandingPad() override {
    constexpr std::array<uint8_t, 4> kCode = {0xf3, 0x0f, 0x1e, kIs64 ? 0xfa : 0xfb};
    std::memcpy(&buffer_[x_.getSize()], kCode.data(), kCode.size());
    x_.setSize(x_.getSize() + kCode.size());
  }

  void AddressOf(Register to, Location address) override {
    if (IsStackPointer(address)) return Transfer(Move::Copy(Location::In(to), kStack, kWord));
    Append(Op::kLea, Move::Copy(Location::In(to), address, kWord));
  }

  // The branch fuses with the test, which a cmov cannot. Where null is hard to predict, the
  // native's own test for it would be mispredicted instead.
  void AddressOfUnlessNull(Register reg, Location address) override {
    Append(Op::kSkipIfNull, {.from = Location::In(reg)});
    const uint32_t skipped = offset();
    AddressOf(reg, address);
    buffer_[skipped - 1] = static_cast<uint8_t>(offset() - skipped);
  }

  void StoreAddress(Location to, Location of) override {
    IsStackPointer(of) ? Store(Move::Copy(to, kStack, kWord))
                       : MacroAssembler::StoreAddress(to, of);
  }

  void StoreConstant(Location address, uint32_t value, int size) override {
    if (value == 0 && zero()) return MacroAssembler::StoreConstant(address, value, size);
    Store(Move::Copy(address, Location::Constant(value), size));
  }

  void PushWord(Location from) override {
    Append(Op::kPush, {.from = from});
    NoteStackGrowth(word());
  }

  // On x86 every load acquires, and every store releases.
  void LoadAcquire(Register to, Location address) override {
    x_.mov(Core(to, 4), Memory(address, 4));
  }
  void StoreRelease(Location address, uint32_t value) override { StoreConstant(address, value, 4); }

  // Any locked instruction fences. The loads that follow would wait for an `xchg` of the word
  // itself, so this adds nothing to a word of the stack: on x86-64, a dead one in the red zone.
  // Windows has none, and that word could lie beyond its guard page, but its shadow space is dead.
  void StoreFenced(Location address, uint32_t value) override {
    StoreConstant(address, value, 4);
    x_.lock();
    x_.add(x_.dword[kStackPointer - (kIs64 && abi().c.shadow_space == 0 ? 64 : 0)], 0);
  }

  void CompareAndSwap(Location address, Location expected, Location desired, Ordering /*ordering*/,
                      Label failed) override {
    if (address.kind == Location::Kind::kMemory && address.reg == kAccumulator) {
      const Scratch base(*this);
      Copy(base.location(), Location::In(kAccumulator), word());
      Swap(Location::At(base, address.value), expected, desired, failed);
    } else {
      const Scratch accumulator(*this, kAccumulator);
      Swap(address, expected, desired, failed);
    }
  }

  void Jump(Label label) override {
    if (NextBranchIsLong()) {
      Branch({0xe9}, BranchForm::kX86Rel32, label);
    } else {
      Branch({0xeb}, BranchForm::kX86Rel8, label);
    }
    NoteUnreachable();
  }

  void Add(Register to, Location word) override { x_.add(Word(to.number()), Memory(word, kWord)); }
  void SetStackPointer(Register to) override { x_.mov(kStackPointer, Word(to.number())); }

  void ClearLowBits(Register reg, uint32_t mask) override { x_.and_(Word(reg.number()), ~mask); }

  void JumpIfNull(Register reg, Label label) override {
    x_.test(Word(reg.number()), Word(reg.number()));
    JumpIf(kZero, label);
  }

  void JumpIfNotEqual(Register reg, int64_t value, int size, Label label) override {
    if (size == 4 || value == static_cast<int32_t>(value)) {
      x_.cmp(Core(reg, size), static_cast<uint32_t>(value));
    } else {
      const Scratch wide(*this);
      Copy(wide.location(), Location::Constant(value), size);
      x_.cmp(Core(reg, size), Core(wide, size));
    }
    JumpIf(kNotZero, label);
  }

  void JumpIfDifferent(Register a, Register b, Label label) override {
    x_.cmp(Word(a.number()), Word(b.number()));
    JumpIf(kNotZero, label);
  }

  void JumpIfStackBelow(Location limit, Label label) override {
    x_.cmp(kStackPointer, Memory(limit, word()));
    JumpIf(kBelow, label);
  }

  void JumpIfAnyBit(Location value, int size, uint32_t mask, Label label) override {
    if (value.is_register() && mask == ~0U) {
      x_.test(Core(value.reg, size), Core(value.reg, size));
    } else if (value.is_register()) {
      x_.test(Core(value.reg, 4), mask);
    } else if (mask == ~0U && zero()) {
      x_.cmp(Memory(value, size), Core(*zero(), size));  // Unlike the next, it fuses with the jump.
    } else if (mask == ~0U) {
      x_.cmp(Memory(value, size), 0);
    } else {
      x_.test(Memory(value, mask <= 0xff ? 1 : 4), mask);
    }
    JumpIf(kNotZero, label);
  }

  void Call(Location target) override { Append(Op::kCall, {.from = target}); }
  void Call(Label label) override { Branch({0xe8}, BranchForm::kX86Rel32, label); }

  // Windows's unwinder knows a jump out of a function by a REX.W prefix, which changes nothing
  // else.
  void TailCall(Location target) override {
    WithTarget(target, [&](const Xbyak::Operand& operand) {
      const uint32_t start = offset();
      const bool is_marked = abi().finds_epilogues_in_code;
      if (is_marked && target.reg.number() < 8) x_.db(kRex);
      x_.jmp(operand);
      if (is_marked) buffer_[start] |= kRexWide;
    });
    NoteUnreachable();
  }

  // Processors know that a call to the next instruction never returns, and so does a shadow stack.
  void LoadProgramCounter(Register to) override {
#ifdef XBYAK64
    x_.lea(Word(to.number()), x_.ptr[x_.rip]);
    RecordSafepoint(ResultState::kNone);
#else
    x_.db(0xe8);
    x_.dd(0);
    RecordSafepoint(ResultState::kNone);
    NoteStackGrowth(word());
    x_.pop(Word(to.number()));
    NoteStackGrowth(-word());
#endif
  }

  // The ELF TLS ABI puts the thread pointer in fs on x86-64, and in gs on i386. Windows has its
  // thread block behind gs, and macOS the values of the thread's pthread keys.
  void LoadThreadLocal(Register reg) override {
    x_.db(kIs64 && !abi().system_owns_segments ? kFsPrefix : kGsPrefix);
    x_.mov(Word(reg.number()), Memory(Location::At(reg, 0), word()));
  }

 private:
  static constexpr bool kIs64 = !std::is_same_v<Word, Xbyak::Reg32>;
  static constexpr Register kAccumulator = Register::Core(0);
  static constexpr int kWord = kIs64 ? 8 : 4;
  static constexpr Word kStackPointer{4};
  static constexpr Location kStack = Location::In(Register::Core(4));
  static constexpr int kExtendedSize = Value::kX87Size;

  static constexpr uint8_t kFsPrefix = 0x64;
  static constexpr uint8_t kGsPrefix = 0x65;
  static constexpr uint8_t kRex = 0x40;
  static constexpr uint8_t kRexWide = 0x08;

  enum Condition : uint8_t { kBelow = 2, kZero = 4, kNotZero = 5 };

  std::span<uint8_t> code() override {
    if (Xbyak::GetError() != 0) Fail(Fault::kCannotEncode);
    return {buffer_.data(), x_.getSize()};
  }

  uint32_t offset() override { return static_cast<uint32_t>(x_.getSize()); }

  void ClearCode() override {
    Xbyak::ClearError();
    x_.resetSize();
  }

  void Push(std::optional<Register> method, RegisterSet saved) override {
    while (!saved.empty()) {
      const Register last = Register::Core(static_cast<int>(std::bit_width(saved.bits())) - 1);
      PushWord(Location::In(last));
      NoteSaved(last, 0);
      saved.Remove(last);
    }
    if (method) PushWord(Location::In(*method));
  }

  void AdjustStack(int32_t bytes) override {
    Append(Op::kGrowth, {.from = Location::Constant(bytes)});
    NoteStackGrowth(bytes);
  }

  void Pop(int32_t below, bool has_method, RegisterSet saved, bool then_return) override {
    AdjustStack(-below - (has_method ? word() : 0));
    for (const Register reg : saved) {
      x_.pop(Word(reg.number()));
      NoteStackGrowth(-word());
      NoteRestored(reg);
    }
    if (then_return) x_.ret();
  }

  void Return(int32_t popped) override { x_.ret(popped); }

  void Transfer(const Move& move) override { Append(Op::kMove, move); }
  void Load(const Move& move) override { Transfer(move); }
  void Store(const Move& move) override { Transfer(move); }

  // The common instructions, whose bytes depend on nothing but a Move.
  enum class Op : uint8_t { kMove, kLea, kSkipIfNull, kCall, kPush, kGrowth };

  EncodingMemo::Key KeyOf(Op op, const Move& move) const {
    return {static_cast<uint8_t>(op), move, Displacement(move.to), Displacement(move.from)};
  }

  [[gnu::flatten]] void Append(Op op, const Move& move) {
    const EncodingMemo::Bytes* known = memo_.Find(KeyOf(op, move));
    if (!known) return EncodeAndRemember(op, move);
    std::memcpy(&buffer_[x_.getSize()], known, sizeof *known);
    x_.setSize(x_.getSize() + known->size);
  }

  [[gnu::cold, gnu::noinline]] void EncodeAndRemember(Op op, const Move& move) {
    const uint32_t start = offset();
    Encode(op, move);
    const std::span<const uint8_t> bytes = code().subspan(start);
    // The key does not say whether 16 bytes are aligned.
    if (fault() == Fault::kNone && move.size != 16) memo_.Add(KeyOf(op, move), bytes);
  }

  void Encode(Op op, const Move& move) {
    const Location& from = move.from;
    switch (op) {
      case Op::kMove:
        if (move.to.is_memory()) return EncodeStore(move);
        return from.is_memory() ? EncodeLoad(move) : EncodeTransfer(move);
      case Op::kLea: return x_.lea(Word(move.to.reg.number()), Memory(from, kWord));
      case Op::kSkipIfNull:
        x_.test(Word(from.reg.number()), Word(from.reg.number()));
        return x_.dw(0x70 + kZero);
      case Op::kCall:
        return WithTarget(from, [&](const Xbyak::Operand& operand) { x_.call(operand); });
      case Op::kPush:
        return from.is_register() ? x_.push(Word(from.reg.number())) : x_.push(Memory(from, kWord));
      case Op::kGrowth:
        if (from.value > 0) x_.sub(kStackPointer, static_cast<uint32_t>(from.value));
        if (from.value < 0) x_.add(kStackPointer, static_cast<uint32_t>(-from.value));
    }
  }

  void EncodeTransfer(const Move& move) {
    if (move.from.is_constant()) {
      LoadConstant(move);
    } else if (!move.to.is_register() || !move.from.is_register()) {
      Fail(Fault::kCannotEncode);
    } else if (move.to.reg.is_float() && move.from.reg.is_float()) {
      x_.movaps(Xmm(move.to.reg), Xmm(move.from.reg));
    } else if (move.to.reg.is_float() || move.from.reg.is_float()) {
      TransferBetweenClasses(move);
    } else if (move.size == 1 && !kIs64 && move.from.reg.number() >= 4) {
      ExtendWithoutByteRegister(move);
    } else {
      Extend(move, Core(move.from.reg, move.size));
    }
  }

  void EncodeLoad(const Move& move) {
    if (move.size == kExtendedSize) return AccessExtended(move.from, 5);  // fld
    const Xbyak::Address from = Memory(move.from, move.size);
    if (move.to.is_x87()) {
      x_.fld(from);
    } else if (!move.to.reg.is_float()) {
      Extend(move, from);
    } else if (move.size == 4) {
      x_.movss(Xmm(move.to.reg), from);
    } else if (move.size == 16) {
      IsAligned(move.from) ? x_.movaps(Xmm(move.to.reg), from) : x_.movups(Xmm(move.to.reg), from);
    } else {
      x_.movsd(Xmm(move.to.reg), from);
    }
  }

  void EncodeStore(const Move& move) {
    if (move.size == kExtendedSize) return AccessExtended(move.to, 7);  // fstp
    const Xbyak::Address to = Memory(move.to, move.width);
    if (move.from.is_x87()) {
      x_.fstp(to);
    } else if (move.from.is_constant()) {
      x_.mov(to, static_cast<uint64_t>(int64_t{static_cast<int32_t>(move.from.value)}));
    } else if (!move.from.reg.is_float()) {
      x_.mov(to, Core(move.from.reg, move.width));
    } else if (move.width == 4) {
      x_.movss(to, Xmm(move.from.reg));
    } else if (move.width == 16) {
      IsAligned(move.to) ? x_.movaps(to, Xmm(move.from.reg)) : x_.movups(to, Xmm(move.from.reg));
    } else {
      x_.movsd(to, Xmm(move.from.reg));
    }
  }

  // xbyak has no 80-bit operand. These share their opcode with a 32-bit fild, whose extension is 0.
  void AccessExtended(Location address, int opcode_extension) {
    uint8_t* const start = buffer_.data() + offset();
    x_.fild(Memory(address, 4));
    uint8_t* const end = buffer_.data() + offset();
    if (uint8_t* opcode = std::find(start, end, 0xdb); opcode + 1 < end)
      opcode[1] |= opcode_extension << 3;
  }

  void LoadConstant(const Move& move) {
    const uint64_t bits = move.width == 4 ? static_cast<uint32_t>(move.from.value)
                                          : static_cast<uint64_t>(move.from.value);
    if (move.to.is_x87()) {
      if (bits != 0) Fail(Fault::kCannotEncode);
      x_.fldz();
    } else if (bits == 0) {
      x_.xor_(Core(move.to.reg, 4), Core(move.to.reg, 4));
    } else {
      x_.mov(Core(move.to.reg, bits >> 32 == 0 ? 4 : 8), bits);
    }
  }

  void TransferBetweenClasses(const Move& move) {
    const bool to_float = move.to.reg.is_float();
    const Xbyak::Xmm xmm = Xmm(to_float ? move.to.reg : move.from.reg);
    const int core = (to_float ? move.from.reg : move.to.reg).number();
    if (move.size == 4) {
      to_float ? x_.movd(xmm, Xbyak::Reg32(core)) : x_.movd(Xbyak::Reg32(core), xmm);
    } else if constexpr (kIs64) {
      to_float ? x_.movq(xmm, Word(core)) : x_.movq(Word(core), xmm);
    } else {
      Fail(Fault::kCannotEncode);
    }
  }

  void Extend(const Move& move, const Xbyak::Operand& from) {
    const Xbyak::Reg low = Core(move.to.reg, 4);
    if (move.extension == Extension::kBoolean) {
      const Xbyak::Reg byte = Core(move.to.reg, 1);
      x_.cmp(from, 0);
      x_.setne(byte);
      x_.movzx(low, byte);
    } else if (move.extension == Extension::kSignBits) {
      x_.mov(low, from);
      x_.sar(low, 31);
    } else if (move.extension != Extension::kSign) {
      move.size < 4 ? x_.movzx(low, from) : x_.mov(Core(move.to.reg, move.size), from);
    } else if (move.size < 4) {
      x_.movsx(Core(move.to.reg, move.width), from);
    } else {
#ifdef XBYAK64
      x_.movsxd(Word(move.to.reg.number()), from);
#else
      Fail(Fault::kCannotEncode);
#endif
    }
  }

  // In 32-bit mode, esi, edi and ebp have no byte form.
  void ExtendWithoutByteRegister(const Move& move) {
    const Xbyak::Reg to = Core(move.to.reg, 4);
    if (move.to != move.from) x_.mov(to, Core(move.from.reg, 4));
    x_.shl(to, 24);
    move.extension == Extension::kSign ? x_.sar(to, 24) : x_.shr(to, 24);
  }

  void Swap(Location address, Location expected, Location desired, Label failed) {
    const Scratch value(*this);
    Copy(value.location(), desired, 4);
    Copy(Location::In(kAccumulator), expected, 4);
    x_.lock();
    x_.cmpxchg(Memory(address, 4), Core(value, 4));
    JumpIf(kNotZero, failed);
  }

  void JumpIf(Condition condition, Label label) {
    if (NextBranchIsLong()) {
      Branch({0x0f, 0x80 + condition}, BranchForm::kX86Rel32, label);
    } else {
      Branch({0x70 + condition}, BranchForm::kX86Rel8, label);
    }
  }

  // xbyak's own labels live in hash tables, and cannot span code that is placed apart.
  void Branch(std::initializer_list<int> opcode, BranchForm form, Label label) {
    for (const int byte : opcode) x_.db(byte);
    NoteBranch(form, offset(), label);
    x_.db(uint64_t{0}, form == BranchForm::kX86Rel8 ? 1 : 4);
  }

  bool IsStackPointer(Location at) const { return at.is_stack() && Displacement(at) == 0; }

  static bool IsAligned(Location at) { return kIs64 && at.is_stack() && at.value % 16 == 0; }

  static Xbyak::Xmm Xmm(Register reg) { return Xbyak::Xmm(reg.number()); }

  Xbyak::Reg Core(Register reg, int size) {
    const int number = reg.number();
    const bool needs_rex_for_byte = size == 1 && number >= 4 && number < 8;
    if (size > word() || (needs_rex_for_byte && !kIs64)) Fail(Fault::kCannotEncode);
    return {number, Xbyak::Operand::REG, size * 8, needs_rex_for_byte};
  }

  // A segment's prefix is emitted here, so the instruction that uses the address must come next.
  Xbyak::Address Memory(Location address, int size) {
    const Xbyak::AddressFrame frame(size * 8);
    const auto displacement = static_cast<size_t>(Displacement(address));
    if (address.is_stack()) return frame[kStackPointer + displacement];
    if (address.kind == Location::Kind::kMemory) {
      return frame[Word(address.reg.number()) + displacement];
    }
    x_.db(address.kind == Location::Kind::kFs ? kFsPrefix : kGsPrefix);
    return frame[Xbyak::RegExp(displacement)];
  }

  // With no size, because xbyak 7 refuses a call or a jump through a `qword`.
  template <typename Use>
  void WithTarget(Location target, Use use) {
    target.is_register() ? use(Core(target.reg, word())) : use(Memory(target, 0));
  }

  std::array<uint8_t, kCapacity + sizeof(EncodingMemo::Bytes)> buffer_;  // Those are copied whole.
  Xbyak::CodeGenerator x_;
  EncodingMemo memo_;
};

}  // namespace gangway
