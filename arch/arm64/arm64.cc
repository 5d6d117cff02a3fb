// The AArch64 backend, for ARMv8.0. Release builds of vixl check nothing and mis-encode what is
// out of range, so every immediate is tested here first.
#include <aarch64/assembler-aarch64.h>

#include "backends.h"

namespace gangway {
namespace {

namespace a64 = vixl::aarch64;

constexpr Register kLink = Register::Core(30);

a64::Register Core(Register reg, int size = 8) {
  return a64::Register(reg.number(), size == 8 ? a64::kXRegSize : a64::kWRegSize);
}

a64::VRegister Float(Register reg, int size) { return a64::VRegister(reg.number(), size * 8); }

a64::CPURegister Any(Register reg, int size) {
  if (reg.is_float()) return Float(reg, size);
  return Core(reg, size);
}

// A vixl that is built with its checks insists on being told what it may emit. The landing pad and
// the signing instructions are hints, which an older processor ignores.
class PermittedAssembler final : public a64::Assembler {
 public:
  PermittedAssembler(uint8_t* buffer, size_t size) : Assembler(buffer, size) {
    using Features = vixl::CPUFeatures;
    SetAllowAssembler(true);
    SetCPUFeatures(Features(Features::kFP, Features::kNEON, Features::kBTI, Features::kPAuth));
  }
};

class Arm64Assembler final : public MacroAssembler {
 public:
  explicit Arm64Assembler(const NativeAbi& abi)
      : MacroAssembler(abi), assembler_(buffer_.data(), buffer_.size()) {}
  ~Arm64Assembler() override { assembler_.FinalizeCode(); }

  void LandingPad() override { a().bti(a64::EmitBTI_c); }

  void AddressOf(Register to, Location address) override {
    const int64_t displacement = Displacement(address);
    const int64_t magnitude = displacement < 0 ? -displacement : displacement;
    if (magnitude >> 24 != 0) Fail(Fault::kCannotEncode);
    a64::Register from = Base(address);
    for (const int64_t part : {magnitude & 0xfff000, magnitude & 0xfff}) {
      if (part == 0) continue;
      displacement < 0 ? a().sub(Core(to), from, part) : a().add(Core(to), from, part);
      from = Core(to);
    }
    if (!from.Is(Core(to))) a().mov(Core(to), from);
  }

  void AddressOfUnlessNull(Register reg, Location address) override {
    const Scratch slot(*this);
    AddressOf(slot, address);
    a().cmp(Core(reg), 0);
    a().csel(Core(reg), Core(slot), a64::xzr, a64::ne);
  }

  void StoreConstant(Location address, uint32_t value, int size) override {
    if (value != 0) return MacroAssembler::StoreConstant(address, value, size);
    std::optional<Scratch> far;
    const a64::MemOperand memory = Memory(address, size, far);
    a().str(size == 8 ? a64::Register(a64::xzr) : a64::Register(a64::wzr), memory);
  }

  void LoadAcquire(Register to, Location address) override {
    AddressOf(to, address);
    a().ldar(Core(to, 4), a64::MemOperand(Core(to)));
  }

  void StoreRelease(Location address, uint32_t value) override {
    std::optional<Scratch> base;
    std::optional<Scratch> state;
    const a64::MemOperand memory = Exact(address, base);
    const a64::Register source = Word32(Location::Constant(value), state);
    a().stlr(source, memory);
  }

  // An ldar is never reordered before an earlier stlr.
  void StoreFenced(Location address, uint32_t value) override { StoreRelease(address, value); }

  void CompareAndSwap(Location address, Location expected, Location desired, Ordering ordering,
                      Label failed) override {
    std::array<std::optional<Scratch>, 3> held;
    const a64::MemOperand memory = Exact(address, held[0]);
    const a64::Register old_value = Word32(expected, held[1]);
    const a64::Register new_value = Word32(desired, held[2]);
    const Scratch seen(*this);
    const Label retry = NewLabel();
    Bind(retry);
    const a64::Register w = Core(seen, 4);
    ordering == Ordering::kRelease ? a().ldxr(w, memory) : a().ldaxr(w, memory);
    if (old_value.IsZero()) {
      JumpIfNotZero(w, failed);
    } else {
      a().cmp(w, old_value);
      JumpIf(a64::ne, failed);
    }
    ordering == Ordering::kAcquire ? a().stxr(w, new_value, memory)
                                   : a().stlxr(w, new_value, memory);
    JumpIfNotZero(w, retry);
  }

  void Jump(Label label) override {
    NoteBranch(BranchForm::kArm64Imm26, offset(), label);
    a().b(int64_t{0});
    NoteUnreachable();
  }

  void Add(Register to, Location word) override {
    const Scratch loaded(*this);
    Copy(loaded.location(), word, this->word());
    a().add(Core(to), Core(to), Core(loaded));
  }

  void SetStackPointer(Register to) override { a().mov(a64::sp, Core(to)); }

  void ClearLowBits(Register reg, uint32_t mask) override {
    a().and_(Core(reg), Core(reg), ~uint64_t{mask});
  }

  void JumpIfNull(Register reg, Label label) override {
    NoteBranch(BranchForm::kArm64Imm19, offset(), label);
    a().cbz(Core(reg), int64_t{0});
  }

  void JumpIfNotEqual(Register reg, int64_t value, int size, Label label) override {
    if (value == 0) return JumpIfNotZero(Core(reg, size), label);
    if (value > 0 && value < 4096) {
      a().cmp(Core(reg, size), value);
    } else {
      const Scratch wide(*this);
      LoadConstant(wide, value, size);
      a().cmp(Core(reg, size), Core(wide, size));
    }
    JumpIf(a64::ne, label);
  }

  void JumpIfDifferent(Register first, Register second, Label label) override {
    a().cmp(Core(first), Core(second));
    JumpIf(a64::ne, label);
  }

  void JumpIfStackBelow(Location limit, Label label) override {
    const Scratch lowest(*this);
    Copy(lowest.location(), limit, 8);
    a().cmp(a64::sp, a64::Operand(Core(lowest), a64::UXTX));
    JumpIf(a64::lo, label);
  }

  void JumpIfAnyBit(Location value, int size, uint32_t mask, Label label) override {
    std::optional<Scratch> loaded;
    if (value.is_memory()) Copy(loaded.emplace(*this).location(), value, size);
    const Register reg = loaded ? *loaded : value.reg;
    if (mask == ~0U) return JumpIfNotZero(Core(reg, size), label);
    if (a64::Assembler::IsImmLogical(mask, a64::kWRegSize)) {
      a().tst(Core(reg, 4), mask);
    } else {
      std::optional<Scratch> bits;
      const a64::Register wide = Word32(Location::Constant(mask), bits);
      a().tst(Core(reg, 4), wide);
    }
    JumpIf(a64::ne, label);
  }

  void Call(Location target) override {
    if (target.is_memory()) Load(Move::Copy(Location::In(kLink), target, 8));
    a().blr(Core(target.is_memory() ? kLink : target.reg));
  }

  void Call(Label label) override {
    NoteBranch(BranchForm::kArm64Imm26, offset(), label);
    a().bl(int64_t{0});
  }

  void TailCall(Location target) override {
    Copy(Location::In(*abi().tail_call), target, 8);
    a().br(Core(*abi().tail_call));
    NoteUnreachable();
  }

  void LoadProgramCounter(Register to) override {
    a().adr(Core(to), int64_t{4});
    RecordSafepoint(ResultState::kNone);
  }

  // vixl has neither system register. Apple's points at the values of the thread's pthread keys,
  // and some of its kernels keep the processor's number in the low bits. Windows has its
  // thread block in x18.
  void LoadThreadLocal(Register reg) override {
    if (is_windows()) return a().ldr(Core(reg), a64::MemOperand(a64::x18, Core(reg)));
    const Scratch base(*this);
    if (PlatformOf(target()).object_format == ObjectFormat::kMachO) {
      a().dci(0xd53bd060 | Register(base).number());  // mrs base, tpidrro_el0
      a().and_(Core(base), Core(base), ~uint64_t{7});
    } else {
      a().dci(0xd53bd040 | Register(base).number());  // mrs base, tpidr_el0
    }
    a().ldr(Core(reg), a64::MemOperand(Core(base), Core(reg)));
  }

 private:
  // The registers of a frame's pushed part, lowest address first.
  struct PushList {
    PushList(std::optional<a64::Register> first, RegisterSet saved) {
      if (first) registers[count++] = *first;
      for (const Register reg : saved) registers[count++] = Core(reg);
    }
    int32_t size() const { return AlignUp(8 * count, 16); }

    std::array<a64::Register, 32> registers;
    int count = 0;
  };

  bool is_windows() const { return target() == Target::kArm64Windows; }

  // vixl would write past the end of a full buffer.
  a64::Assembler& a() {
    if (!assembler_.GetBuffer()->HasSpaceFor(16)) {
      Fail(Fault::kCannotEncode);
      ClearCode();
    }
    return assembler_;
  }

  std::span<uint8_t> code() override {
    return {buffer_.data(), assembler_.GetSizeOfCodeGenerated()};
  }
  void ClearCode() override { assembler_.GetBuffer()->Rewind(0); }

  void AccessPushed(const PushList& list, int i, const a64::MemOperand& memory, bool store) {
    const a64::Register& low = list.registers[i];
    if (i + 1 == list.count) return store ? a().str(low, memory) : a().ldr(low, memory);
    const a64::Register& high = list.registers[i + 1];
    store ? a().stp(low, high, memory) : a().ldp(low, high, memory);
  }

  void Push(std::optional<Register> method, RegisterSet saved) override {
    const PushList list(method ? std::optional(Core(*method)) : std::nullopt, saved);
    if (list.count == 0) return;
    AccessPushed(list, 0, a64::MemOperand(a64::sp, -list.size(), a64::PreIndex), true);
    NoteStackGrowth(list.size());
    for (int i = 2; i < list.count; i += 2) {
      AccessPushed(list, i, a64::MemOperand(a64::sp, 8 * i), true);
    }
    int32_t position = method ? 8 : 0;
    for (const Register reg : saved) NoteSaved(reg, std::exchange(position, position + 8));
  }

  void AdjustStack(int32_t bytes) override {
    const int32_t magnitude = bytes < 0 ? -bytes : bytes;
    for (const int32_t part : {magnitude & ~0xfff, magnitude & 0xfff}) {
      if (part == 0) continue;
      bytes < 0 ? a().add(a64::sp, a64::sp, part) : a().sub(a64::sp, a64::sp, part);
      NoteStackGrowth(bytes < 0 ? -part : part);
    }
  }

  void Pop(int32_t below, bool has_method, RegisterSet saved, bool then_return) override {
    AdjustStack(-below);
    const PushList list(has_method ? std::optional<a64::Register>(a64::xzr) : std::nullopt, saved);
    for (int i = 2; i < list.count; i += 2) {
      AccessPushed(list, i, a64::MemOperand(a64::sp, 8 * i), false);
    }
    if (list.count != 0) {
      AccessPushed(list, 0, a64::MemOperand(a64::sp, list.size(), a64::PostIndex), false);
    }
    NoteStackGrowth(-list.size());
    for (const Register reg : saved) NoteRestored(reg);
    if (then_return) a().ret();
  }

  void Return(int32_t popped) override {
    if (popped != 0) Fail(Fault::kCannotEncode);
    a().ret();
  }

  // Windows's unwind code for this stands for the B key.
  void SignReturnAddress() override { is_windows() ? a().pacibsp() : a().paciasp(); }
  void AuthenticateReturnAddress() override { is_windows() ? a().autibsp() : a().autiasp(); }

  void Transfer(const Move& move) override {
    const Register to = move.to.reg;
    const Register from = move.from.reg;
    if (move.from.is_constant()) {
      LoadConstant(to, move.from.value, move.width);
    } else if (move.size == 16) {
      a().mov(Float(to, 16).V16B(), Float(from, 16).V16B());
    } else if (to.is_float() && from.is_float()) {
      a().fmov(Float(to, move.size), Float(from, move.size));
    } else if (to.is_float()) {
      a().fmov(Float(to, move.size), Core(from, move.size));
    } else if (from.is_float()) {
      a().fmov(Core(to, move.size), Float(from, move.size));
    } else {
      Extend(move);
    }
  }

  void Extend(const Move& move) {
    const Register to = move.to.reg;
    const Register from = move.from.reg;
    const unsigned top_bit = move.size * 8 - 1;
    if (move.extension == Extension::kBoolean) {
      a().tst(Core(from, 4), 0xff);
      a().cset(Core(to, 4), a64::ne);
    } else if (move.extension == Extension::kSign) {
      a().sbfm(Core(to, move.width), Core(from, move.width), 0, top_bit);
    } else if (move.size < 4) {
      a().ubfm(Core(to, 4), Core(from, 4), 0, top_bit);
    } else {
      a().mov(Core(to, move.size), Core(from, move.size));
    }
  }

  void LoadConstant(Register to, int64_t value, int size) {
    bool first = true;
    for (int shift = 0; shift < size * 8; shift += 16) {
      const uint64_t part = (value >> shift) & 0xffff;
      if (part == 0) continue;
      first ? a().movz(Core(to, size), part, shift) : a().movk(Core(to, size), part, shift);
      first = false;
    }
    if (first) a().movz(Core(to, 4), 0, 0);
  }

  void Load(const Move& move) override {
    const Register to = move.to.reg;
    std::optional<Scratch> far;
    Location from = move.from;
    if (!to.is_float() && !IsNear(from, move.size)) {
      AddressOf(to, from);
      from = Location::At(to, 0);
    }
    const a64::MemOperand memory = Memory(from, move.size, far);
    if (move.extension == Extension::kSign) {
      const a64::Register wide = Core(to, move.width);
      if (move.size == 4) return a().ldrsw(wide, memory);
      return move.size == 1 ? a().ldrsb(wide, memory) : a().ldrsh(wide, memory);
    }
    if (move.size >= 4) return a().ldr(Any(to, move.size), memory);
    move.size == 1 ? a().ldrb(Core(to, 4), memory) : a().ldrh(Core(to, 4), memory);
  }

  void Store(const Move& move) override {
    std::optional<Scratch> far;
    const a64::MemOperand memory = Memory(move.to, move.width, far);
    if (move.width == 1) return a().strb(Core(move.from.reg, 4), memory);
    if (move.width == 2) return a().strh(Core(move.from.reg, 4), memory);
    a().str(Any(move.from.reg, move.width), memory);
  }

  bool AccessPair(const Move& low, const Move& high) override {
    const bool load = low.from.is_memory();
    const Location address = load ? low.from : low.to;
    const int64_t displacement = Displacement(address);
    const int size = low.size;
    if (size < 4) return false;
    if (displacement % size != 0 || displacement < -64 * size || displacement > 63 * size) {
      return false;
    }
    const a64::MemOperand memory(Base(address), displacement);
    load ? a().ldp(Any(low.to.reg, size), Any(high.to.reg, size), memory)
         : a().stp(Any(low.from.reg, size), Any(high.from.reg, size), memory);
    return true;
  }

  void JumpIfNotZero(const a64::Register& reg, Label label) {
    NoteBranch(BranchForm::kArm64Imm19, offset(), label);
    a().cbnz(reg, int64_t{0});
  }

  void JumpIf(a64::Condition condition, Label label) {
    NoteBranch(BranchForm::kArm64Imm19, offset(), label);
    a().b(int64_t{0}, condition);
  }

  static a64::Register Base(Location address) {
    return address.is_stack() ? a64::Register(a64::sp) : Core(address.reg);
  }

  bool IsNear(Location address, int size) const {
    const int64_t displacement = Displacement(address);
    if (displacement >= -256 && displacement < 256) return true;
    return displacement > 0 && displacement % size == 0 && displacement / size < 4096;
  }

  a64::MemOperand Memory(Location address, int size, std::optional<Scratch>& far) {
    if (!IsNear(address, size)) return Exact(address, far);
    return a64::MemOperand(Base(address), Displacement(address));
  }

  // An operand with no displacement, as the ordered and exclusive accesses need.
  a64::MemOperand Exact(Location address, std::optional<Scratch>& base) {
    if (Displacement(address) == 0) return a64::MemOperand(Base(address));
    AddressOf(base.emplace(*this), address);
    return a64::MemOperand(Core(*base));
  }

  a64::Register Word32(Location value, std::optional<Scratch>& holder) {
    if (value == Location::Constant(0)) return a64::wzr;
    Copy(holder.emplace(*this).location(), value, 4);
    return Core(*holder, 4);
  }

  alignas(4) std::array<uint8_t, kCapacity> buffer_;
  PermittedAssembler assembler_;
};

}  // namespace

std::unique_ptr<MacroAssembler> NewArm64Assembler(const NativeAbi& abi) {
  return std::make_unique<Arm64Assembler>(abi);
}

}  // namespace gangway
