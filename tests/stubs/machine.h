// Runs real code on this processor, from any register state, until it reaches a trap.
//
// What this file knows of the C ABIs is written apart from abi/, so that the two check each other.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <random>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include <gangway/host_target.h>
#include <gangway/method.h>
#include <gangway/profile.h>
#include <gangway/result.h>

namespace gangway::test {

inline constexpr int kWord = sizeof(uintptr_t);
inline constexpr bool kIsWindows = kHostTarget == Target::kX86_64Windows;
inline constexpr bool kIsRiscv = kHostTarget == Target::kRiscv64;
inline constexpr bool kHasSegments = kHostTarget == Target::kX86 || kHostTarget == Target::kX86_64;
inline constexpr bool kHasLinkRegister =
    IsThumb(kHostTarget) || kHostTarget == Target::kArm64 || kIsRiscv;
inline constexpr uintptr_t kStackAlignment = IsThumb(kHostTarget) ? 8 : 16;
inline constexpr Register kFramePointer = Register::Core(kHostTarget == Target::kArm64 ? 29
                                                         : kIsRiscv                    ? 8
                                                         : IsThumb(kHostTarget)        ? 7
                                                                                       : 5);
// RISC-V's points just past its record.
inline constexpr uintptr_t kFramePointerBias = kIsRiscv ? 2 * kWord : 0;
inline constexpr Register kFloatResult = Register::Float(kIsRiscv ? 10 : 0);
inline constexpr uintptr_t kThumbBit = IsThumb(kHostTarget) ? 1 : 0;

// The same numbers from the same seed with any standard library.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  uint64_t Bits() { return engine_(); }
  int Below(size_t bound) { return static_cast<int>(Bits() % bound); }
  bool OneIn(size_t n) { return Below(n) == 0; }
  template <typename List>
  auto From(const List& list) {
    return list[Below(std::size(list))];
  }
  // Removes it from the set.
  Register TakeFrom(RegisterSet& set);

 private:
  std::mt19937_64 engine_;
};

template <typename T>
uintptr_t AddressOf(T* pointer) {
  return reinterpret_cast<uintptr_t>(pointer);
}
inline uint64_t Peek(uintptr_t address, int size = kWord) {
  uint64_t value = 0;
  std::memcpy(&value, reinterpret_cast<void*>(address), size);
  return value;
}
inline void Poke(uintptr_t address, uint64_t value, int size = kWord) {
  std::memcpy(reinterpret_cast<void*>(address), &value, size);
}

// These throw std::runtime_error if something is wrong.
inline void Check(bool holds, const char* promise) {
  if (!holds) throw std::runtime_error(std::string("broken: ") + promise);
}
void CheckEqual(uint64_t actual, uint64_t expected, const char* what, size_t index = 0);
template <typename T>
T Must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  return *std::move(result);
}

RegisterSet CallerSaved();
RegisterSet CalleeSaved(CConvention convention = CConvention::kDefault);
Register CoreResult(int index);
// Whether a word holds an integer of up to 32 bits as C wants it: on RISC-V, sign-extended.
inline bool IsWidened(uint64_t word) {
  return !kIsRiscv || word == uint64_t(int64_t{static_cast<int32_t>(word)});
}

// The first traps stand for the entry points that have those numbers as a LayoutField.
inline constexpr size_t kEntryPointCount = static_cast<size_t>(LayoutField::kFastEnd) + 1;
enum class Trap : uint8_t {
  kNative = kEntryPointCount,
  kResolve,
  kReadBarrier,
  kReturn,
  kStub,
  kExceptionExit,
  kDispatchExit,
  kDetour,
  kErrnoLocation,
};
uintptr_t AddressOf(Trap trap);
// Instructions that jump to a trap and change no register, for an address `at`.
std::vector<uint8_t> JumpTo(Trap trap, uintptr_t at);

class Machine {
 public:
  // The stack is empty and aligned, and the registers hold noise.
  explicit Machine(Random& random);

  Trap Run(uintptr_t pc);

  // For a float register, `size` 8 on ARM means the pair. A narrow write keeps the other bytes,
  // but on RISC-V a float is written with its NaN box, and reads as a NaN without one.
  uint64_t Get(Register reg, int size) const;
  void Set(Register reg, uint64_t value, int size);
  static int WidthOf(Register reg) { return reg.is_float() && !IsThumb(kHostTarget) ? 8 : kWord; }
  void Trash(RegisterSet registers, Random& random);
  void Restore(RegisterSet registers, const Machine& from);
  // The upper half of a vector register, where functions preserve that too. Otherwise 0.
  uint64_t PreservedUpperHalf(Register reg) const;

  // Being at the first instruction of a function, or just before the call.
  void PushReturnAddress(uintptr_t address);
  uintptr_t PopReturnAddress();
  // An argument of pointer size, just before the call.
  uintptr_t Argument(int index) const;
  void SetArgument(int index, uintptr_t value);
  // Just after a call: overwrites the bytes above the stack pointer that any callee may use.
  void TrashShadowSpace() const;
  int X87Depth() const;

  uintptr_t sp;
  bool is_microsoft_caller = kIsWindows;

 private:
  // As machine_switch.S pushes it.
  struct [[gnu::packed]] Image {
#ifdef _WIN32
    uint64_t floats[32];
    uintptr_t core[16];
#elif defined(__riscv)
    uint64_t floats[32];
    uintptr_t core[31];
#else
    uint64_t floats[kHostTarget == Target::kX86_64 ? 32 : kHostTarget == Target::kArm64 ? 64 : 16];
#ifdef __i386__
    uint32_t x87[27];
#endif
    uintptr_t core[kHostTarget == Target::kX86      ? 8
                   : kHostTarget == Target::kArm64  ? 31
                   : kHostTarget == Target::kX86_64 ? 16
                                                    : 15];
#endif
    uintptr_t pc_or_trap;
  };

  uintptr_t Storage(Register reg) const;

  Image image_{};
};

// The stack pointer, and those registers.
void CheckPreserved(const Machine& after, const Machine& expected, RegisterSet registers);
void PinThread(Machine& machine, const std::variant<Register, Segment>& where, uintptr_t thread);

// Executable memory that the test fills itself.
class CodePages {
 public:
  // `hint` is where they should be, if that is free.
  explicit CodePages(size_t size, uintptr_t hint = 0);
  ~CodePages();
  CodePages(const CodePages&) = delete;
  CodePages& operator=(const CodePages&) = delete;

  std::span<uint8_t> bytes() const { return bytes_; }
  uintptr_t address() const { return AddressOf(bytes_.data()); }
  void Seal();

 private:
  std::span<uint8_t> bytes_;
};

}  // namespace gangway::test
