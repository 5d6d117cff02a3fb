// The Thumb-2 backend, for ARMv7-A with VFPv3-D16. Release builds of vixl check little, so every
// immediate is tested here first, and whatever vixl still cannot encode becomes a fault.
// clang-format off
#include <aarch32/operands-aarch32.h>  // The assembler's header does not include it.
#include <aarch32/assembler-aarch32.h>
// clang-format on

#include "backends.h"

namespace gangway {
namespace {

namespace a32 = vixl::aarch32;

constexpr Register kLink = Register::Core(14);
constexpr Register kProgramCounter = Register::Core(15);

a32::Register Core(Register reg) { return a32::Register(reg.number()); }
a32::SRegister Single(Register reg) { return a32::SRegister(reg.number()); }
a32::DRegister Double(Register reg) { return a32::DRegister(reg.number() / 2); }
bool IsLow(Register reg) { return reg.number() < 8; }
bool IsModifiedImmediate(uint32_t value) { return a32::ImmediateT32::IsImmediateT32(value); }

// Turns vixl's aborts into a flag.
class CheckedAssembler final : public a32::Assembler {
 public:
  CheckedAssembler(uint8_t* buffer, size_t size) : Assembler(buffer, size, a32::T32) {
    SetAllowAssembler(true);  // A vixl that is built with its checks insists.
  }
  ~CheckedAssembler() override { FinalizeCode(); }

  void UnimplementedDelegate(a32::InstructionType /*type*/) override { failed = true; }

  bool failed = false;
};

class Thumb2Assembler final : public MacroAssembler {
 public:
  explicit Thumb2Assembler(const NativeAbi& abi)
      : MacroAssembler(abi), assembler_(buffer_.data(), buffer_.size()) {}

  void LandingPad() override {}

  void AddressOf(Register to, Location address) override {
    const int64_t displacement = Displacement(address);
    const auto magnitude = static_cast<uint32_t>(displacement < 0 ? -displacement : displacement);
    if (magnitude >> 24 != 0) Fail(Fault::kCannotEncode);
    a32::Register from = Base(address);
    // Each part is eight bits wide or less than 4096, so one instruction adds it.
    for (const uint32_t part : {magnitude & 0xf00000, magnitude & 0xff000, magnitude & 0xfff}) {
      if (part == 0) continue;
      displacement < 0 ? a().sub(Core(to), from, part) : a().add(Core(to), from, part);
      from = Core(to);
    }
    if (!from.Is(Core(to))) a().mov(Core(to), from);
  }

  void AddressOfUnlessNull(Register reg, Location address) override {
    const int64_t displacement = Displacement(address);
    if (displacement < 0 || displacement > 4095) {
      const Label null = NewLabel();
      JumpIfNull(reg, null);
      AddressOf(reg, address);
      return Bind(null);
    }
    a().cmp(Core(reg), 0);
    a().it(a32::ne);
    a().add(a32::ne, Core(reg), Base(address), static_cast<uint32_t>(displacement));
  }

  void StoreAddress(Location to, Location of) override {
    if (!of.is_stack() || Displacement(of) != 0) return MacroAssembler::StoreAddress(to, of);
    std::optional<Scratch> far;
    const a32::MemOperand memory = Memory(to, kCoreReach, far);
    a().str(a32::sp, memory);
  }

  void LoadAcquire(Register to, Location address) override {
    Copy(Location::In(to), address, 4);
    Barrier();
  }

  void StoreRelease(Location address, uint32_t value) override {
    Barrier();
    StoreConstant(address, value, 4);
  }

  void StoreFenced(Location address, uint32_t value) override {
    StoreConstant(address, value, 4);
    Barrier();
  }

  // Both values are read before the ldrex, as an access after it may clear the monitor for ever.
  void CompareAndSwap(Location address, Location expected, Location desired, Ordering ordering,
                      Label failed) override {
    std::optional<Scratch> far;
    std::optional<Scratch> old_value;
    const a32::MemOperand memory = Memory(address, kExclusiveReach, far);
    const Scratch seen(*this);
    const Scratch new_value(*this);
    const auto constant = static_cast<uint32_t>(expected.value);
    if (!expected.is_constant() || !IsModifiedImmediate(constant)) {
      Copy(old_value.emplace(*this).location(), expected, 4);
    }
    Copy(new_value.location(), desired, 4);
    if (ordering == Ordering::kRelease) Barrier();

    const Label retry = NewLabel();
    Bind(retry);
    a().ldrex(Core(seen), memory);
    a().cmp(Core(seen), old_value ? a32::Operand(Core(*old_value)) : a32::Operand(constant));
    JumpIf(a32::ne, failed);
    a().strex(Core(seen), Core(new_value), memory);
    a().cmp(Core(seen), 0);
    JumpIf(a32::ne, retry);
    if (ordering != Ordering::kRelease) Barrier();
  }

  void Jump(Label label) override {
    NextBranchIsLong() ? Branch({0xf000, 0x9000}, BranchForm::kThumbJump32, label)
                       : Branch({0xe000}, BranchForm::kThumbJump16, label);
    NoteUnreachable();
  }

  void Add(Register to, Location word) override {
    const Scratch loaded(*this);
    Copy(loaded.location(), word, this->word());
    a().add(Core(to), Core(to), Core(loaded));
  }

  void SetStackPointer(Register to) override { a().mov(a32::sp, Core(to)); }

  void ClearLowBits(Register reg, uint32_t mask) override { a().bic(Core(reg), Core(reg), mask); }

  void JumpIfNull(Register reg, Label label) override { CompareWithZero(reg, a32::eq, label); }

  void JumpIfNotEqual(Register reg, int64_t value, int /*size*/, Label label) override {
    std::optional<Scratch> wide;
    const a32::Operand operand = Immediate(static_cast<uint32_t>(value), wide);
    a().cmp(Core(reg), operand);
    JumpIf(a32::ne, label);
  }

  void JumpIfDifferent(Register first, Register second, Label label) override {
    a().cmp(Core(first), Core(second));
    JumpIf(a32::ne, label);
  }

  // Thumb-2 deprecates the stack pointer as a compare's second operand, but not as its first.
  void JumpIfStackBelow(Location limit, Label label) override {
    const Scratch lowest(*this);
    Copy(lowest.location(), limit, 4);
    a().cmp(a32::sp, Core(lowest));
    JumpIf(a32::cc, label);
  }

  void JumpIfAnyBit(Location value, int /*size*/, uint32_t mask, Label label) override {
    std::optional<Scratch> loaded;
    if (value.is_memory()) Copy(loaded.emplace(*this).location(), value, 4);
    const Register reg = loaded ? *loaded : value.reg;
    if (mask == ~0U) return CompareWithZero(reg, a32::ne, label);
    std::optional<Scratch> wide;
    const a32::Operand operand = Immediate(mask, wide);
    a().tst(Core(reg), operand);
    JumpIf(a32::ne, label);
  }

  void Call(Location target) override {
    if (target.is_memory()) Load(Move::Copy(Location::In(kLink), target, 4));
    a().blx(Core(target.is_memory() ? kLink : target.reg));
  }

  void Call(Label label) override { Branch({0xf000, 0xd000}, BranchForm::kThumbJump32, label); }

  void TailCall(Location target) override {
    if (target.is_register()) {
      a().bx(Core(target.reg));
    } else {
      std::optional<Scratch> far;
      const a32::MemOperand memory = Memory(target, kCoreReach, far);
      a().ldr(a32::pc, memory);
    }
    NoteUnreachable();
  }

  // The PC reads as two bytes past this `mov`. One less is its end, with the Thumb bit.
  void LoadProgramCounter(Register to) override {
    const int number = to.number();
    a().GetBuffer()->Emit16(0x4678 | (number & 8) << 4 | (number & 7));
    RecordSafepoint(ResultState::kNone);
    a().sub(Core(to), Core(to), 1);
  }

  void LoadThreadLocal(Register reg) override {
    const Scratch base(*this);
    // vixl lacks `mrc p15, 0, base, c13, c0, 3`, which reads TPIDRURO.
    a().GetBuffer()->Emit16(0xee1d);
    a().GetBuffer()->Emit16(Register(base).number() << 12 | 0x0f70);
    a().ldr(Core(reg), a32::MemOperand(Core(base), Core(reg)));
  }

 private:
  // The displacements that a kind of access can encode.
  struct Reach {
    int32_t lowest;
    int32_t highest;
    int32_t multiple;
  };
  static constexpr Reach kCoreReach = {-255, 4095, 1};
  static constexpr Reach kWordsReach = {-1020, 1020, 4};  // vldr, vstr, ldrd and strd
  static constexpr Reach kExclusiveReach = {0, 1020, 4};

  // vixl would write past the end of a full buffer.
  a32::Assembler& a() {
    if (!assembler_.GetBuffer()->HasSpaceFor(16)) {
      Fail(Fault::kCannotEncode);
      ClearCode();
    }
    return assembler_;
  }

  std::span<uint8_t> code() override {
    if (assembler_.failed) Fail(Fault::kCannotEncode);
    return {buffer_.data(), assembler_.GetSizeOfCodeGenerated()};
  }

  void ClearCode() override {
    assembler_.GetBuffer()->Rewind(0);
    assembler_.failed = false;
  }

  void Barrier() { a().dmb(a32::ISH); }

  void PushList(RegisterSet list) {
    const auto mask = static_cast<uint32_t>(list.bits());
    const bool is_narrow = (mask & ~0x40ffU) == 0;
    list.size() == 1 && !is_narrow ? a().push(Core(list.first()))
                                   : a().push(a32::RegisterList(mask));
    NoteStackGrowth(4 * list.size());
  }

  void Push(std::optional<Register> method, RegisterSet saved) override {
    // One push stores the lowest register lowest.
    const bool together = method && !saved.empty() && method->number() < saved.first().number();
    if (!saved.empty()) PushList(together ? saved | RegisterSet{*method} : saved);
    int32_t position = together ? 4 : 0;
    for (const Register reg : saved) NoteSaved(reg, std::exchange(position, position + 4));
    if (method && !together) PushList({*method});
  }

  void AdjustStack(int32_t bytes) override {
    const uint32_t magnitude = bytes < 0 ? -bytes : bytes;
    for (const uint32_t part : {magnitude & ~0xfffU, magnitude & 0xfffU}) {
      if (part == 0) continue;
      bytes < 0 ? a().add(a32::sp, a32::sp, part) : a().sub(a32::sp, a32::sp, part);
      NoteStackGrowth(static_cast<int32_t>(bytes < 0 ? -part : part));
    }
  }

  void Pop(int32_t below, bool has_method, RegisterSet saved, bool then_return) override {
    if (saved.empty()) return then_return ? a().bx(a32::lr) : void();
    RegisterSet list = saved;
    const RegisterSet spare = scratch().core();
    if (has_method && below == 0 && !spare.empty() &&
        spare.first().number() < list.first().number()) {
      list.Add(spare.first());  // Popping the method into a dead register saves an add.
    } else {
      AdjustStack(-below - (has_method ? 4 : 0));
    }
    if (then_return) list = (list - RegisterSet{kLink}) | RegisterSet{kProgramCounter};
    list.size() == 1 && !then_return
        ? a().pop(Core(list.first()))
        : a().pop(a32::RegisterList(static_cast<uint32_t>(list.bits())));
    // Nothing runs after a pop of the PC, so its effect needs no record.
    if (then_return) return;
    NoteStackGrowth(-4 * list.size());
    for (const Register reg : saved) NoteRestored(reg);
  }

  void Return(int32_t popped) override {
    if (popped != 0) Fail(Fault::kCannotEncode);
    a().bx(a32::lr);
  }

  void Transfer(const Move& move) override {
    const Register to = move.to.reg;
    const Register from = move.from.reg;
    if (move.from.is_constant()) {
      LoadConstant(to, static_cast<uint32_t>(move.from.value));
    } else if (to.is_float() && from.is_float()) {
      move.size == 8 ? a().vmov(a32::F64, Double(to), Double(from))
                     : a().vmov(a32::F32, Single(to), Single(from));
    } else if (to.is_float()) {
      a().vmov(Single(to), Core(from));
    } else if (from.is_float()) {
      a().vmov(Core(to), Single(from));
    } else {
      Extend(Core(to), Core(from), move);
    }
  }

  void Extend(a32::Register to, a32::Register from, const Move& move) {
    switch (move.extension) {
      case Extension::kNone: return a().mov(to, from);
      case Extension::kZero: return move.size == 1 ? a().uxtb(to, from) : a().uxth(to, from);
      case Extension::kSign: return move.size == 1 ? a().sxtb(to, from) : a().sxth(to, from);
      case Extension::kSignBits: return a().asrs(to, from, 31);
      case Extension::kBoolean:
        a().lsls(to, from, 24);
        a().it(a32::ne);
        return a().mov(a32::ne, to, 1);
    }
  }

  // No sequence keeps the flags alive across a move, so the narrow flag-setting form is free.
  void LoadConstant(Register to, uint32_t value) {
    if (IsModifiedImmediate(value)) return a().movs(Core(to), value);
    a().movw(Core(to), value & 0xffff);
    if (value >> 16 != 0) a().movt(Core(to), value >> 16);
  }

  void Load(const Move& move) override {
    const Register to = move.to.reg;
    if (to.is_float()) {
      std::optional<Scratch> far;
      const a32::MemOperand memory = Memory(move.from, kWordsReach, far);
      return move.size == 8 ? a().vldr(Double(to), memory) : a().vldr(Single(to), memory);
    }
    const bool is_near = IsNear(move.from, kCoreReach);
    if (!is_near) AddressOf(to, move.from);
    const a32::MemOperand memory = Near(is_near ? move.from : Location::At(to, 0));
    const bool is_signed = move.extension == Extension::kSign;
    if (move.size == 1) return is_signed ? a().ldrsb(Core(to), memory) : a().ldrb(Core(to), memory);
    if (move.size == 2) return is_signed ? a().ldrsh(Core(to), memory) : a().ldrh(Core(to), memory);
    a().ldr(Core(to), memory);
    if (move.extension == Extension::kSignBits) Extend(Core(to), Core(to), move);
  }

  void Store(const Move& move) override {
    const Register from = move.from.reg;
    std::optional<Scratch> far;
    const a32::MemOperand memory = Memory(move.to, from.is_float() ? kWordsReach : kCoreReach, far);
    if (move.width == 1) return a().strb(Core(from), memory);
    if (move.width == 2) return a().strh(Core(from), memory);
    if (!from.is_float()) return a().str(Core(from), memory);
    move.width == 8 ? a().vstr(Double(from), memory) : a().vstr(Single(from), memory);
  }

  bool AccessPair(const Move& low, const Move& high) override {
    const bool load = low.from.is_memory();
    const Location address = load ? low.from : low.to;
    if ((load ? low.to : low.from).reg.is_float() || !IsNear(address, kWordsReach)) return false;
    load ? a().ldrd(Core(low.to.reg), Core(high.to.reg), Near(address))
         : a().strd(Core(low.from.reg), Core(high.from.reg), Near(address));
    return true;
  }

  void CompareWithZero(Register reg, a32::ConditionType condition, Label label) {
    if (IsLow(reg) && !NextBranchIsLong()) {
      const int opcode = condition == a32::eq ? 0xb100 : 0xb900;  // cbz, cbnz
      return Branch({opcode | reg.number()}, BranchForm::kThumbCompare, label);
    }
    a().cmp(Core(reg), 0);
    JumpIf(condition, label);
  }

  void JumpIf(a32::ConditionType condition, Label label) {
    NextBranchIsLong()
        ? Branch({0xf000 | condition << 6, 0x8000}, BranchForm::kThumbCondition32, label)
        : Branch({0xd000 | condition << 8}, BranchForm::kThumbCondition16, label);
  }

  // vixl's own labels cannot span code that is placed apart, and are not checked for range.
  void Branch(std::initializer_list<int> halfwords, BranchForm form, Label label) {
    NoteBranch(form, offset(), label);
    for (const int halfword : halfwords) a().GetBuffer()->Emit16(halfword);
  }

  static a32::Register Base(Location address) {
    return address.is_stack() ? a32::sp : Core(address.reg);
  }

  bool IsNear(Location address, Reach reach) const {
    const int64_t displacement = Displacement(address);
    return displacement >= reach.lowest && displacement <= reach.highest &&
           displacement % reach.multiple == 0;
  }

  a32::MemOperand Near(Location address) const {
    return {Base(address), static_cast<int32_t>(Displacement(address))};
  }

  a32::MemOperand Memory(Location address, Reach reach, std::optional<Scratch>& far) {
    if (IsNear(address, reach)) return Near(address);
    AddressOf(far.emplace(*this), address);
    return Near(Location::At(*far, 0));
  }

  a32::Operand Immediate(uint32_t value, std::optional<Scratch>& wide) {
    if (IsModifiedImmediate(value)) return value;
    LoadConstant(wide.emplace(*this), value);
    return Core(*wide);
  }

  alignas(4) std::array<uint8_t, kCapacity> buffer_;
  CheckedAssembler assembler_;
};

}  // namespace

std::unique_ptr<MacroAssembler> NewArmAssembler(const NativeAbi& abi) {
  return std::make_unique<Thumb2Assembler>(abi);
}

}  // namespace gangway
