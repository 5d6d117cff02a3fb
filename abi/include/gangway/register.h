// Registers, their names, and sets of them.
#pragma once

#include <bit>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include <gangway/result.h>
#include <gangway/target.h>

namespace gangway {

// A register by its hardware number. On 32-bit ARM, floating-point registers are numbered as
// s0-s31, and a double lies in an even register and the next.
class Register {
 public:
  constexpr Register() = default;
  static constexpr Register Core(int number) { return Register(number & 31); }
  static constexpr Register Float(int number) { return Register(32 + (number & 31)); }

  constexpr bool is_float() const { return index_ >= 32; }
  constexpr int number() const { return index_ & 31; }
  // Core registers are 0-31, and floating-point registers 32-63.
  constexpr int index() const { return index_; }

  friend constexpr bool operator==(Register, Register) = default;

 private:
  friend class RegisterSet;
  explicit constexpr Register(int index) : index_(static_cast<uint8_t>(index)) {}

  uint8_t index_ = 0;
};

// Iterates in the order of Register::index().
class RegisterSet {
 public:
  class Iterator {
   public:
    explicit constexpr Iterator(uint64_t rest) : rest_(rest) {}
    constexpr Register operator*() const { return RegisterSet(rest_).first(); }
    constexpr void operator++() { rest_ &= rest_ - 1; }
    friend constexpr bool operator==(Iterator, Iterator) = default;

   private:
    uint64_t rest_;
  };

  constexpr RegisterSet() = default;
  constexpr RegisterSet(std::initializer_list<Register> registers) {
    for (Register reg : registers) Add(reg);
  }
  // From `first` to `last`, both included.
  static constexpr RegisterSet Range(Register first, Register last) {
    return RegisterSet((~uint64_t{0} << first.index()) & (~uint64_t{0} >> (63 - last.index())));
  }

  constexpr void Add(Register reg) { bits_ |= uint64_t{1} << reg.index(); }
  constexpr void Remove(Register reg) { bits_ &= ~(uint64_t{1} << reg.index()); }
  constexpr bool Contains(Register reg) const { return ((bits_ >> reg.index()) & 1) != 0; }
  constexpr bool empty() const { return bits_ == 0; }
  constexpr int size() const { return std::popcount(bits_); }
  constexpr uint64_t bits() const { return bits_; }
  constexpr Register first() const { return Register(std::countr_zero(bits_)); }
  constexpr RegisterSet core() const { return RegisterSet(bits_ & 0xffffffff); }
  constexpr RegisterSet floats() const { return *this - core(); }
  constexpr Iterator begin() const { return Iterator(bits_); }
  constexpr Iterator end() const { return Iterator(0); }

  friend constexpr RegisterSet operator|(RegisterSet a, RegisterSet b) {
    return RegisterSet(a.bits_ | b.bits_);
  }
  friend constexpr RegisterSet operator&(RegisterSet a, RegisterSet b) {
    return RegisterSet(a.bits_ & b.bits_);
  }
  friend constexpr RegisterSet operator-(RegisterSet a, RegisterSet b) {
    return RegisterSet(a.bits_ & ~b.bits_);
  }
  friend constexpr bool operator==(RegisterSet, RegisterSet) = default;

 private:
  explicit constexpr RegisterSet(uint64_t bits) : bits_(bits) {}

  uint64_t bits_ = 0;
};

// Names are the full-width ones: eax, rax, xmm0; r0, s0 (arm); x0, d0 (arm64); a0, fa0 (riscv64).
std::string Name(Target target, Register reg);
Result<Register> ParseRegister(Target target, std::string_view name);

}  // namespace gangway
