// The RV64GC backend. docs/safepoints.md argues its fences.
#include <algorithm>
#include <bit>
#include <utility>

#include "backends.h"
#include "instructions.h"

namespace gangway {
namespace riscv {
namespace {

using enum Op;

constexpr bool FitsImmediate(int64_t value) { return value == LowerPart(value); }

class Riscv64Assembler final : public MacroAssembler {
 public:
  using MacroAssembler::MacroAssembler;

  void LandingPad() override {}

  void AddressOf(Register to, Location address) override { PutAddress(to.number(), address); }

  void AddressOfUnlessNull(Register reg, Location address) override {
    const uint32_t start = offset();
    Emit(kBeq, reg.number(), kZero, 0);
    AddressOf(reg, address);
    std::vector<uint8_t> aimed;
    Append({kBeq, {reg.number(), kZero, offset() - start}}, aimed);
    std::ranges::copy(aimed, &code_[start]);
  }

  void StoreConstant(Location address, uint32_t value, int size) override {
    if (value != 0) return MacroAssembler::StoreConstant(address, value, size);
    Access(size == 8 ? kSd : kSw, kZero, address);
  }

  void StoreAddress(Location to, Location of) override {
    if (to.is_indirect() || Displacement(of) != 0) return MacroAssembler::StoreAddress(to, of);
    Access(kSd, Base(of), to);
  }

  void LoadAcquire(Register to, Location address) override {
    Access(kLw, to.number(), address);
    Emit(kFenceAcquire);
  }

  void StoreRelease(Location address, uint32_t value) override {
    Emit(kFenceRelease);
    StoreConstant(address, value, 4);
  }

  void StoreFenced(Location address, uint32_t value) override {
    StoreConstant(address, value, 4);
    Emit(kFenceFull);
  }

  // The loop is a "constrained" one, which the architecture promises will end.
  void CompareAndSwap(Location address, Location expected, Location desired, Ordering ordering,
                      Label failed) override {
    std::array<std::optional<Scratch>, 2> held;
    const int old_value = SignExtended(expected, held[0]);
    const int new_value = SignExtended(desired, held[1]);
    const Scratch result(*this);
    const int seen = Register(result).number();
    const int base = Displacement(address) == 0 ? Base(address) : kTemporary;
    PutAddress(base, address);
    const int64_t retry = offset();
    Emit(ordering == Ordering::kAcquire ? kLrWAcquire : kLrW, seen, base);
    JumpIf(kBne, seen, old_value, failed);
    Emit(ordering == Ordering::kAcquire ? kScW : kScWRelease, seen, new_value, base);
    Emit(kBne, seen, kZero, retry - offset());
    if (ordering == Ordering::kFull) Emit(kFenceFull);
  }

  void Jump(Label label) override {
    const bool is_long = NextBranchIsLong();
    NoteBranch(is_long ? BranchForm::kRiscvJump32 : BranchForm::kRiscvJump16, offset(), label);
    is_long ? EmitWhole(kJ) : Emit(kJ);
    NoteUnreachable();
  }

  void Add(Register to, Location word) override {
    Access(kLd, kTemporary, word);
    Emit(kAdd, to.number(), to.number(), kTemporary);
  }

  void SetStackPointer(Register to) override { Emit(kMv, kSp, to.number()); }

  void ClearLowBits(Register reg, uint32_t mask) override {
    Emit(kAndi, reg.number(), reg.number(), ~static_cast<int32_t>(mask));
  }

  void JumpIfNull(Register reg, Label label) override { JumpIf(kBeq, reg.number(), kZero, label); }

  // With 4 bytes, the register's upper half may hold anything.
  void JumpIfNotEqual(Register reg, int64_t value, int size, Label label) override {
    if (size == 8) {
      if (value != 0) LoadConstant(kTemporary, value);
      return JumpIf(kBne, reg.number(), value != 0 ? kTemporary : kZero, label);
    }
    const int64_t low = static_cast<int32_t>(value);
    if (FitsImmediate(-low)) {
      Emit(kAddiw, kTemporary, reg.number(), -low);
    } else {
      LoadConstant(kTemporary, low);
      Emit(kSubw, kTemporary, reg.number(), kTemporary);
    }
    JumpIf(kBne, kTemporary, kZero, label);
  }

  void JumpIfDifferent(Register first, Register second, Label label) override {
    JumpIf(kBne, first.number(), second.number(), label);
  }

  void JumpIfStackBelow(Location limit, Label label) override {
    Access(kLd, kTemporary, limit);
    JumpIf(kBltu, kSp, kTemporary, label);
  }

  void JumpIfAnyBit(Location value, int size, uint32_t mask, Label label) override {
    if (mask == ~0U && value.is_register()) return JumpIfNotEqual(value.reg, 0, size, label);
    std::optional<Scratch> loaded;
    const Register reg = value.is_memory() ? loaded.emplace(*this, Compressible()) : value.reg;
    if (loaded) Access(size == 8 ? kLd : kLw, reg.number(), value);
    if (mask == ~0U) return JumpIf(kBne, reg.number(), kZero, label);
    const int tested = loaded ? reg.number() : kTemporary;
    if (FitsImmediate(mask)) {
      Emit(kAndi, tested, reg.number(), mask);
    } else {
      LoadConstant(kTemporary, mask);
      Emit(kAnd, tested, reg.number(), kTemporary);
    }
    JumpIf(kBne, tested, kZero, label);
  }

  void Call(Location target) override { Emit(kJalr, BranchTarget(target, kRa)); }

  void Call(Label label) override {
    NoteBranch(BranchForm::kRiscvCall, offset(), label);
    Emit(kAuipc, kRa);
    EmitWhole(kJalr, kRa);
  }

  void TailCall(Location target) override {
    Emit(kJr, BranchTarget(target, kTemporary));
    NoteUnreachable();
  }

  void LoadProgramCounter(Register to) override {
    Emit(kAuipc, to.number());
    EmitWhole(kAddi, to.number(), to.number(), 8);
    RecordSafepoint(ResultState::kNone);
  }

  // The offset's low bit is not a part of it: see GANGWAY_THREAD_OFFSET.
  void LoadThreadLocal(Register reg) override {
    Emit(kAndi, reg.number(), reg.number(), -2);
    Emit(kAdd, reg.number(), reg.number(), kTp);
    Emit(kLd, reg.number(), 0, reg.number());
  }

 private:
  // The most that one instruction can move the stack pointer and leave it aligned.
  static constexpr int32_t kMostGrowth = 2048;
  static constexpr int32_t kMostShrinking = 2032;

  std::span<uint8_t> code() override { return code_; }
  void ClearCode() override { code_.clear(); }

  void Emit(Op op, int64_t a = 0, int64_t b = 0, int64_t c = 0) {
    if (!Append({op, {a, b, c}}, code_)) Fail(Fault::kCannotEncode);
  }
  void EmitWhole(Op op, int64_t a = 0, int64_t b = 0, int64_t c = 0) {
    if (!Append({op, {a, b, c}}, code_, Length::kFourBytes)) Fail(Fault::kCannotEncode);
  }

  static int32_t PushedSize(bool has_method, RegisterSet saved) {
    return AlignUp(8 * (saved.size() + (has_method ? 1 : 0)), 16);
  }

  // Calls visit(register, offset). The return address lies highest, though its number is lowest.
  template <typename Visit>
  void ForEachPushed(int32_t first_offset, RegisterSet saved, Visit visit) const {
    const RegisterSet link = saved & abi().link_register();
    for (const RegisterSet part : {saved - link, link}) {
      for (const Register reg : part) visit(reg, std::exchange(first_offset, first_offset + 8));
    }
  }

  void Push(std::optional<Register> method, RegisterSet saved) override {
    AdjustStack(PushedSize(method.has_value(), saved));
    if (method) Emit(kSd, method->number(), 0, kSp);
    const int32_t first = method ? 8 : 0;
    ForEachPushed(first, saved,
                  [&](Register reg, int32_t at) { Emit(kSd, reg.number(), at, kSp); });
    ForEachPushed(first, saved, [&](Register reg, int32_t at) { NoteSaved(reg, at); });
  }

  void AdjustStack(int32_t bytes) override {
    while (bytes != 0) {
      const int32_t step = std::clamp(bytes, -kMostShrinking, kMostGrowth);
      Emit(kAddi, kSp, kSp, -step);
      NoteStackGrowth(step);
      bytes -= step;
    }
  }

  void Pop(int32_t below, bool has_method, RegisterSet saved, bool then_return) override {
    const int32_t pushed = PushedSize(has_method, saved);
    if (below + pushed > kMostShrinking) AdjustStack(-std::exchange(below, 0));
    ForEachPushed(below + (has_method ? 8 : 0), saved,
                  [&](Register reg, int32_t at) { Emit(kLd, reg.number(), at, kSp); });
    AdjustStack(-below - pushed);
    for (const Register reg : saved) NoteRestored(reg);
    if (then_return) Emit(kRet);
  }

  void Return(int32_t popped) override {
    if (popped != 0) Fail(Fault::kCannotEncode);
    Emit(kRet);
  }

  // Every way of writing 4 bytes to a float register gives them their NaN box.
  void Transfer(const Move& move) override {
    const Register to = move.to.reg;
    const Register from = move.from.reg;
    if (move.from.is_constant()) {
      const bool takes_sign = move.size <= 4 && move.extension != Extension::kZero;
      LoadConstant(to.number(),
                   takes_sign ? static_cast<int32_t>(move.from.value) : move.from.value);
    } else if (to.is_float() && from.is_float()) {
      Emit(kFsgnjD, to.number(), from.number(), from.number());
    } else if (to.is_float()) {
      Emit(move.size == 8 ? kFmvDX : kFmvWX, to.number(), from.number());
    } else if (from.is_float()) {
      Emit(move.size == 8 ? kFmvXD : kFmvXW, to.number(), from.number());
      if (move.size == 4) Extend(to.number(), to.number(), 4, Extension::kZero);
    } else {
      Extend(to.number(), from.number(), move.size, move.extension);
    }
  }

  // Always to the whole register.
  void Extend(int to, int from, int size, Extension extension) {
    const bool is_signed = extension == Extension::kSign;
    if (size == 8 || extension == Extension::kNone) return Emit(kMv, to, from);
    if (size == 4 && is_signed) return Emit(kSextW, to, from);
    if (size == 1 && !is_signed) {
      Emit(kAndi, to, from, 0xff);
      if (extension == Extension::kBoolean) Emit(kSnez, to, to);
      return;
    }
    Emit(kSlli, to, from, 64 - 8 * size);
    Emit(is_signed ? kSrai : kSrli, to, to, 64 - 8 * size);
  }

  void LoadConstant(int to, int64_t value) {
    if (FitsImmediate(value)) return Emit(kLi, to, value);
    const int64_t upper = UpperPart(value);
    const bool is_narrow = std::in_range<int32_t>(value);
    if (is_narrow) {
      // Just under 2^31 the upper part wraps round, and `addiw` wraps it back.
      Emit(kLui, to, upper == 0x80000 ? -upper : upper);
    } else {
      const int zeros = std::countr_zero(static_cast<uint64_t>(upper));
      LoadConstant(to, upper >> zeros);
      Emit(kSlli, to, to, 12 + zeros);
    }
    if (LowerPart(value) != 0) Emit(is_narrow ? kAddiw : kAddi, to, to, LowerPart(value));
  }

  void Load(const Move& move) override {
    constexpr std::array kSigned = {kLb, kLh, kLw, kLd};
    constexpr std::array kUnsigned = {kLbu, kLhu, kLwu, kLd};
    const Op core = (move.extension == Extension::kSign ? kSigned : kUnsigned)[Log2(move.size)];
    const Register to = move.to.reg;
    Access(!to.is_float() ? core : move.size == 8 ? kFld : kFlw, to.number(), move.from);
  }

  void Store(const Move& move) override {
    const Op core = std::array{kSb, kSh, kSw, kSd}[Log2(move.width)];
    const Register from = move.from.reg;
    Access(!from.is_float() ? core : move.width == 8 ? kFsd : kFsw, from.number(), move.to);
  }

  static int Log2(uint8_t size) { return std::min(size / 2, 3); }  // Of 1, 2, 4 or 8.
  static int Base(Location address) { return address.is_stack() ? kSp : address.reg.number(); }

  // A register that is within an immediate's reach of the address.
  int NearBase(Location address) {
    const int64_t upper = UpperPart(Displacement(address));
    if (upper == 0) return Base(address);
    Emit(kLui, kTemporary, upper);
    Emit(kAdd, kTemporary, kTemporary, Base(address));
    return kTemporary;
  }

  void Access(Op op, int reg, Location address) {
    Emit(op, reg, LowerPart(Displacement(address)), NearBase(address));
  }

  void PutAddress(int to, Location address) {
    const int base = NearBase(address);
    const int64_t lower = LowerPart(Displacement(address));
    if (lower != 0) return Emit(kAddi, to, base, lower);
    if (to != base) Emit(kMv, to, base);
  }

  // A 32-bit value as `lr.w` would give it.
  int SignExtended(Location value, std::optional<Scratch>& holder) {
    if (value == Location::Constant(0)) return kZero;
    Copy({holder.emplace(*this).location(), value, 4, 8, Extension::kSign});
    return Register(*holder).number();
  }

  // A return predictor would take a branch through ra or t0 for a return.
  int BranchTarget(Location target, int spare) {
    const int reg = target.reg.number();
    if (target.is_register() && reg != kRa && reg != kT0) return reg;
    target.is_register() ? Emit(kMv, spare, reg) : Access(kLd, spare, target);
    return spare;
  }

  // A scratch register that the compressed loads can name.
  std::optional<Register> Compressible() const {
    const RegisterSet choices =
        scratch() & RegisterSet::Range(Register::Core(8), Register::Core(15));
    return choices.empty() ? std::nullopt : std::optional(choices.first());
  }

  // The compressed branches reach only 256 bytes, which is often short of a slow path.
  void JumpIf(Op condition, int first, int second, Label label) {
    const bool is_long = NextBranchIsLong();
    NoteBranch(is_long ? BranchForm::kRiscvCondition64 : BranchForm::kRiscvCondition32, offset(),
               label);
    EmitWhole(condition, first, second);
    if (is_long) EmitWhole(kLi, kZero);  // A `nop`, which is the room for a jump.
  }

  std::vector<uint8_t> code_;
};

}  // namespace
}  // namespace riscv

std::unique_ptr<MacroAssembler> NewRiscv64Assembler(const NativeAbi& abi) {
  return std::make_unique<riscv::Riscv64Assembler>(abi);
}

}  // namespace gangway
