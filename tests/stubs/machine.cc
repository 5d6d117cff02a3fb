#include "machine.h"

#include <cinttypes>
#include <cstdio>

#include "../../command/bench/segment_base.h"
#include "system.h"

extern "C" void* EnterImage(void* image);
extern "C" void FirstTrap();

namespace gangway::test {
namespace {

constexpr Register R(int number) { return Register::Core(number); }
constexpr Register F(int number) { return Register::Float(number); }
constexpr Register kLink = R(kHostTarget == Target::kArm64 ? 30 : kIsRiscv ? 1 : 14);
constexpr auto Range = RegisterSet::Range;

// Room for the largest frames below, and for a JIT's slots above.
alignas(128) std::array<uint8_t, 128 * 1024> guest_stack;

bool IsQuad(Register reg) { return !IsThumb(kHostTarget) && !kIsRiscv && reg.is_float(); }

bool IsBoxed(Register reg, int size) { return kIsRiscv && reg.is_float() && size == 4; }

Register ArgumentRegister(int index) {
  if (kIsWindows) return R(std::array{1, 2, 8, 9}[index]);
  if (kIsRiscv) return R(10 + index);
  return R(kHostTarget == Target::kX86_64 ? std::array{7, 6, 2, 1}[index] : index);
}

}  // namespace

Register Random::TakeFrom(RegisterSet& set) {
  RegisterSet rest = set;
  for (int skip = Below(set.size()); skip > 0; --skip) rest.Remove(rest.first());
  set.Remove(rest.first());
  return rest.first();
}

void CheckEqual(uint64_t actual, uint64_t expected, const char* what, size_t index) {
  if (actual == expected) return;
  std::array<char, 200> text{};
  std::snprintf(text.data(), text.size(), "%s (%zu) is %#" PRIx64 ", not %#" PRIx64, what, index,
                actual, expected);
  throw std::runtime_error(text.data());
}

RegisterSet CallerSaved() {
  if (kIsWindows) return Range(R(0), R(2)) | Range(R(8), R(11)) | Range(F(0), F(5));
  switch (kHostTarget) {
    case Target::kX86: return Range(R(0), R(2)) | Range(F(0), F(7));
    case Target::kX86_64: return Range(R(0), R(2)) | Range(R(6), R(11)) | Range(F(0), F(15));
    case Target::kArm64: return Range(R(0), R(17)) | Range(F(0), F(7)) | Range(F(16), F(31));
    case Target::kRiscv64:
      return Range(R(5), R(7)) | Range(R(10), R(17)) | Range(R(28), R(30)) | Range(F(0), F(7)) |
             Range(F(10), F(17)) | Range(F(28), F(31));
    default: return Range(R(0), R(3)) | RegisterSet{R(12)} | Range(F(0), F(15));
  }
}

RegisterSet CalleeSaved(CConvention convention) {
  if (convention == CConvention::kMsAbi || (kIsWindows && convention != CConvention::kSysvAbi)) {
    return RegisterSet{R(3)} | Range(R(5), R(7)) | Range(R(12), R(15)) | Range(F(6), F(15));
  }
  switch (kHostTarget) {
    case Target::kX86: return RegisterSet{R(3)} | Range(R(5), R(7));
    case Target::kX86_64:
    case Target::kX86_64Windows: return RegisterSet{R(3), R(5)} | Range(R(12), R(15));
    case Target::kArm64: return Range(R(19), R(29)) | Range(F(8), F(15));
    case Target::kRiscv64:
      return Range(R(8), R(9)) | Range(R(18), R(27)) | Range(F(8), F(9)) | Range(F(18), F(27));
    default: return Range(R(4), R(11)) | Range(F(16), F(31));
  }
}

Register CoreResult(int index) { return kHasLinkRegister ? ArgumentRegister(index) : R(2 * index); }

uintptr_t AddressOf(Trap trap) { return AddressOf(&FirstTrap) + 16 * static_cast<int>(trap); }

std::vector<uint8_t> JumpTo(Trap trap, uintptr_t at) {
  std::vector<uint8_t> code;
  auto add = [&](uint64_t value, int size) {
    for (int i = 0; i < size; ++i) code.push_back(static_cast<uint8_t>(value >> (8 * i)));
  };
  if (kHostTarget == Target::kX86) add(0x68, 1);                     // push address; ...
  if (kHostTarget == Target::kX86_64 || kIsWindows) add(0x25ff, 6);  // jmp [rip]
  if (kHostTarget == Target::kArm64) add(0xd65f024058000052, 8);     // ldr x18, .+8; ret x18
  if (IsThumb(kHostTarget) && at % 4 != 0) add(0xbf00, 2);           // nop
  if (IsThumb(kHostTarget)) add(0xf000f8df, 4);                      // ldr pc, [pc]
  if (kIsRiscv) add(0x00afbf8300000f97, 8);                          // auipc t6, 0; ld t6, 10(t6)
  if (kIsRiscv) add(0x8f82, 2);                                      // jr t6
  add(AddressOf(trap), kWord);
  if (kHostTarget == Target::kX86) add(0xc3, 1);  // ...ret
  return code;
}

Machine::Machine(Random& random) : sp(AddressOf(guest_stack.data()) + 48 * 1024) {
#ifdef __i386__
  image_.x87[0] = 0x37f;   // The default control word.
  image_.x87[2] = 0xffff;  // Every register is empty.
#endif
  Trash(CallerSaved() | CalleeSaved(), random);
}

Trap Machine::Run(uintptr_t pc) {
  image_.pc_or_trap = pc;
  void* image = std::memcpy(reinterpret_cast<void*>(sp - sizeof image_), &image_, sizeof image_);
  image = EnterImage(image);
  std::memcpy(&image_, image, sizeof image_);
  sp = AddressOf(image) + sizeof image_;
  return static_cast<Trap>(image_.pc_or_trap);
}

uintptr_t Machine::Storage(Register reg) const {
  const size_t file = reg.is_float() ? offsetof(Image, floats) : offsetof(Image, core);
  return AddressOf(&image_) + file + reg.number() * (IsQuad(reg) ? 16 : WidthOf(reg));
}

uint64_t Machine::Get(Register reg, int size) const {
  if (IsBoxed(reg, size) && Peek(Storage(reg) + 4, 4) != 0xffffffff) return 0x7fc00000;
  return Peek(Storage(reg), size);
}

void Machine::Set(Register reg, uint64_t value, int size) {
  if (IsBoxed(reg, size)) Poke(Storage(reg) + 4, 0xffffffff, 4);
  Poke(Storage(reg), value, size);
}

void Machine::Trash(RegisterSet registers, Random& random) {
  uint64_t noise = random.Bits();
  for (const Register reg : registers) {
    Set(reg, noise += 0x9e3779b97f4a7c15, WidthOf(reg));
    if (IsQuad(reg)) Poke(Storage(reg) + 8, ~noise, 8);
  }
}

void Machine::Restore(RegisterSet registers, const Machine& from) {
  for (const Register reg : registers) {
    Set(reg, from.Get(reg, WidthOf(reg)), WidthOf(reg));
    if (IsQuad(reg)) Poke(Storage(reg) + 8, Peek(from.Storage(reg) + 8, 8), 8);
  }
}

uint64_t Machine::PreservedUpperHalf(Register reg) const {
  return is_microsoft_caller && reg.is_float() ? Peek(Storage(reg) + 8, 8) : 0;
}

void Machine::PushReturnAddress(uintptr_t address) {
  kHasLinkRegister ? Set(kLink, address, kWord) : Poke(sp -= kWord, address);
}

uintptr_t Machine::PopReturnAddress() {
  if (!kHasLinkRegister) return Peek((sp += kWord) - kWord);
  const uintptr_t address = Get(kLink, kWord);
  Set(kLink, 0xbad0, kWord);
  return address;
}

uintptr_t Machine::Argument(int index) const {
  return kHostTarget == Target::kX86 ? Peek(sp + 4 * index) : Get(ArgumentRegister(index), kWord);
}

void Machine::SetArgument(int index, uintptr_t value) {
  kHostTarget == Target::kX86 ? Poke(sp + 4 * index, value)
                              : Set(ArgumentRegister(index), value, kWord);
}

void Machine::TrashShadowSpace() const {
  if (kIsWindows) std::memset(reinterpret_cast<void*>(sp), 0xbd, 32);
}

int Machine::X87Depth() const {
#ifdef __i386__
  int depth = 0;
  for (int i = 0; i < 8; ++i) depth += ((image_.x87[2] >> (2 * i)) & 3) != 3 ? 1 : 0;
  const bool stack_fault = (image_.x87[1] & 0x40) != 0;
  return stack_fault ? -1 : depth;
#else
  return 0;
#endif
}

void CheckPreserved(const Machine& after, const Machine& expected, RegisterSet registers) {
  CheckEqual(after.sp, expected.sp, "the stack pointer");
  for (const Register reg : registers) {
    const int width = Machine::WidthOf(reg);
    CheckEqual(after.Get(reg, width), expected.Get(reg, width), "a preserved register",
               reg.index());
    CheckEqual(after.PreservedUpperHalf(reg), expected.PreservedUpperHalf(reg),
               "the upper half of a preserved register", reg.index());
  }
}

void PinThread(Machine& machine, const std::variant<Register, Segment>& where, uintptr_t thread) {
  if (const Register* reg = std::get_if<Register>(&where)) return machine.Set(*reg, thread, kWord);
  bench::SetSegmentBase(std::get<Segment>(where), thread);
}

CodePages::CodePages(size_t size, uintptr_t hint) : bytes_(MapPages(size, hint)) {}
CodePages::~CodePages() { UnmapPages(bytes_); }

void CodePages::Seal() {
  ProtectPages(bytes_, Access::kExecute);
  char* start = reinterpret_cast<char*>(bytes_.data());
  __builtin___clear_cache(start, start + bytes_.size());
}

}  // namespace gangway::test
