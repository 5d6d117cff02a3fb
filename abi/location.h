// Where values are.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include <gangway/register.h>

#include "align.h"
#include "platform.h"

namespace gangway {

struct Location {
  enum class Kind : uint8_t {
    kNone,
    kRegister,
    kStack,     // `value` bytes from the CFA, so it stays valid while the stack pointer moves.
    kMemory,    // `value` bytes from `reg`.
    kFs,        // `value` bytes into an x86 segment.
    kGs,        // Likewise.
    kIndirect,  // Memory whose address is itself in memory, or a constant: see Through.
    kConstant,  // `value` itself.
    kX87,       // `value` deep in the x87 stack. Reading pops it, and writing pushes.
  };

  constexpr Location() = default;
  constexpr Location(Kind of_kind, Register base = {}, int64_t number = 0)
      : kind(of_kind), reg(base), value(number) {}

  static constexpr Location In(Register reg) { return {Kind::kRegister, reg}; }
  static constexpr Location Stack(int64_t offset) { return {Kind::kStack, {}, offset}; }
  static constexpr Location At(Register base, int64_t offset) {
    return {Kind::kMemory, base, offset};
  }
  static constexpr Location Constant(int64_t bits) { return {Kind::kConstant, {}, bits}; }
  // The memory that `pointer` holds the address of. The pointer is not itself indirect.
  static constexpr Location Through(Location pointer) {
    if (pointer.is_register()) return At(pointer.reg, 0);
    pointer.pointer_kind = std::exchange(pointer.kind, Kind::kIndirect);
    return pointer;
  }

  constexpr bool is_none() const { return kind == Kind::kNone; }
  constexpr bool is_register() const { return kind == Kind::kRegister; }
  constexpr bool is_float_register() const { return is_register() && reg.is_float(); }
  constexpr bool is_stack() const { return kind == Kind::kStack; }
  constexpr bool is_memory() const { return kind >= Kind::kStack && kind <= Kind::kIndirect; }
  constexpr bool is_indirect() const { return kind == Kind::kIndirect; }
  constexpr bool is_constant() const { return kind == Kind::kConstant; }
  constexpr bool is_x87() const { return kind == Kind::kX87; }

  // Of an indirect location, which lies `beyond_pointer` bytes from where this points.
  constexpr Location pointer() const { return {pointer_kind, reg, value}; }

  constexpr Location Plus(int64_t bytes) const {
    Location moved = *this;
    is_indirect() ? moved.beyond_pointer += static_cast<int32_t>(bytes) : moved.value += bytes;
    return moved;
  }

  // The low (0) or high (1) half of `size` bytes in memory, a constant or an ARM d or q register.
  constexpr Location Half(int half, int size = 8) const {
    if (is_constant()) return Constant(static_cast<int32_t>(value >> (32 * half)));
    return is_register() ? In(Register::Float(reg.number() + half * size / 8))
                         : Plus(half * size / 2);
  }

  // It has no padding, so two words say all.
  using Words = std::array<uint64_t, 2>;
  friend constexpr bool operator==(const Location& a, const Location& b) {
    const auto [x, y] = std::pair(std::bit_cast<Words>(a), std::bit_cast<Words>(b));
    return x[0] == y[0] && x[1] == y[1];
  }

  Kind kind = Kind::kNone;
  Register reg;
  Kind pointer_kind = Kind::kNone;
  uint8_t unused = 0;
  int32_t beyond_pointer = 0;
  int64_t value = 0;
};

// How a value is widened to fill its container.
enum class Extension : uint8_t {
  kNone,
  kZero,
  kSign,
  kBoolean,   // 1 if the low byte is not zero, else 0.
  kSignBits,  // The high word of a 32-bit value's sign extension.
};

// One step in passing a value. Read one way it calls a function, and the other way it receives.
struct Binding {
  enum class Op : uint8_t {
    kMove,      // These bytes of the value are at the location, extended if need be.
    kCopy,      // They are a block of memory that starts there.
    kAddress,   // The location has the address of the value, or of a copy that the callee may
                // change.
    kHandle,    // It has the address of a root that holds the reference, or null.
    kLength,    // It has the length of the array, or 0 for null...
    kElements,  // ...and the next one the address of its first element, or null.
  };

  constexpr Binding() = default;
  constexpr Binding(Location at, int from_byte, int bytes, Extension how = Extension::kNone,
                    Op operation = Op::kMove)
      : location(at),
        size(bytes),
        offset(static_cast<uint8_t>(from_byte)),
        extension(how),
        op(operation) {}

  friend constexpr bool operator==(const Binding&, const Binding&) = default;

  Location location;
  int32_t size = 0;    // The bytes that carry information: of an address or a handle, a word.
  uint8_t offset = 0;  // Within the value. Only registers come before a value's last binding.
  Extension extension = Extension::kNone;
  Op op = Op::kMove;
  // An integer fills 8 bytes: extended to 32 bits, and on from there by the top one of those.
  bool is_widened = false;
};

// Where one argument or result is: its bindings in the order of their offsets. Padding may have
// none, and so has void, or a type of no size.
class Value {
 public:
  Value() { std::construct_at(bindings_); }
  Value(const Binding& only) { Add(only); }
  Value(const Binding& low, const Binding& high) : Value(low) { Add(high); }
  static Value Pair(Location low, Location high) {
    return {Binding(low, 0, 4), Binding(high, 4, 4)};
  }
  static Value Block(Location at, int size) {
    return {Binding(at, 0, size, Extension::kNone, Binding::Op::kCopy)};
  }
  static constexpr int kX87Size = 10;
  static Value X87Extended() { return {Binding({Location::Kind::kX87}, 0, kX87Size)}; }
  static Value Address(Location pointer, int word) {
    return {Binding(pointer, 0, word, Extension::kNone, Binding::Op::kAddress)};
  }

  void Add(const Binding& binding) {
    if (count_ == std::size(bindings_)) std::abort();
    std::construct_at(&bindings_[count_++], binding);
  }

  std::span<const Binding> bindings() const { return {bindings_, count_}; }
  std::span<Binding> bindings() { return {bindings_, count_}; }
  bool empty() const { return count_ == 0; }
  const Binding& front() const { return bindings_[0]; }
  const Location& location() const { return front().location; }
  bool is_address() const { return front().op == Binding::Op::kAddress; }
  // Whether all its bytes lie together in memory, and if so where.
  bool is_in_memory() const { return is_address() || location().is_memory(); }
  Location bytes() const { return is_address() ? Location::Through(location()) : location(); }

  friend bool operator==(const Value& a, const Value& b) {
    return std::ranges::equal(a.bindings(), b.bindings());
  }

 private:
  // Most values have one binding, and in a union the others cost nothing to make.
  union {
    Binding bindings_[5];  // AAPCS32 needs the most: four registers and the stack.
  };
  uint8_t count_ = 0;
};

// The part of the stack that a call's arguments take.
struct StackArguments {
  int32_t size = 0;
  int32_t alignment = 1;  // The most that any of them asks for.
  int32_t popped = 0;     // What the callee takes off the stack.
};

// The registers that hold, or address, `size` bytes at `location`.
inline RegisterSet RegistersOf(Target target, const Location& location, int size) {
  if (location.is_float_register() && size >= 8 && IsaOf(target).has_paired_floats) {
    return RegisterSet::Range(location.reg, Register::Float(location.reg.number() + size / 4 - 1));
  }
  const bool has_register = location.is_register() || location.kind == Location::Kind::kMemory ||
                            location.pointer_kind == Location::Kind::kMemory;
  return has_register ? RegisterSet{location.reg} : RegisterSet();
}

inline RegisterSet RegistersOf(Target target, const Value& value) {
  RegisterSet registers;
  for (const Binding& binding : value.bindings()) {
    registers = registers | RegistersOf(target, binding.location, binding.size);
  }
  return registers;
}

inline RegisterSet RegistersOf(Target target, std::span<const Value> values) {
  RegisterSet registers;
  for (const Value& value : values) registers = registers | RegistersOf(target, value);
  return registers;
}

std::string ToString(Target target, const Location& location, int size);
// Only the places, such as `r2:r3` or `x8 (address)`.
std::string ToString(Target target, const Value& value);

}  // namespace gangway
