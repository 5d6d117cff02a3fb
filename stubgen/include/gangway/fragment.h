// Downcalls inlined into a JIT's own code. docs/jit.md shows them in use.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include <gangway/branch.h>
#include <gangway/code_blob.h>
#include <gangway/profile.h>

namespace gangway {

// Where a JIT has a value, or wants one.
struct Place {
  enum class Kind : uint8_t { kNowhere, kRegister, kPair, kSlot, kConstant, kSlotAddress };

  static constexpr Place In(Register reg) { return {Kind::kRegister, reg}; }
  // A long or a double in two core registers of a 32-bit target.
  static constexpr Place Pair(Register low, Register high) { return {Kind::kPair, low, high}; }
  // `offset` bytes above the stack pointer, beyond the fragment's own frame space.
  static constexpr Place Slot(int32_t offset) { return {Kind::kSlot, {}, {}, offset}; }
  // A float's or a double's bits, or an integer, or an address that never moves.
  static constexpr Place Constant(int64_t bits) { return {Kind::kConstant, {}, {}, bits}; }
  // The address of a slot, for a C type that goes by address and lies in the JIT's own frame.
  static constexpr Place SlotAddress(int32_t offset) {
    return {Kind::kSlotAddress, {}, {}, offset};
  }

  Kind kind = Kind::kNowhere;
  Register reg;
  Register high;
  int64_t value = 0;
};

// What a fragment assumes. Each assumption has a guard, tested before anything else happens.
struct Specialization {
  struct Argument {
    uint32_t index;  // Into CallSite::arguments. Not a reference.
    int64_t bits;
  };

  // The receiver has `value`, which must never move, in its `size` bytes (4 or a pointer's) at
  // `offset`. If it does not, the fragment leaves by its dispatch exit with its inputs intact.
  struct ReceiverClass {
    int32_t offset;
    int32_t size;
    uint64_t value;
  };

  uint64_t native = 0;              // The method's native, to be called directly; 0 if unknown.
  std::vector<Argument> arguments;  // To be passed as constants.
  // The `c`-entry stub of the same shape and profile, called if either of those two fails.
  // A C function needs none: its fragment has a second, plain call among its slow paths.
  uint64_t shared_stub = 0;
  std::optional<ReceiverClass> receiver_class;
};

// On entry the stack pointer is aligned as for a C call. The fragment never moves it.
struct CallSite {
  std::variant<Register, Segment> thread;  // A register that C functions preserve.
  Place method;
  std::vector<Place> arguments;  // The receiver comes first. Of some C types, their addresses.
  // Nowhere discards it. An integer is extended by its type to a whole word, in a slot too.
  // For a C type that goes by address, this is an input: the address to store the result at.
  Place result;
  // Registers that C functions preserve but the fragment may change. It takes only what it needs.
  // Three that hold no input are always enough.
  RegisterSet free_registers;
  // After an exception, leave by the exception exit. Otherwise go on with a zero result.
  bool has_exception_exit = false;
  Specialization specialization;
};

// Two pieces of code that may lie anywhere within a conditional branch's reach of each other.
// Execution enters at the start of `main`, and falls off its end.
struct Fragment {
  enum class Part : uint8_t { kMain, kSlow };

  struct Relocation {
    enum class Symbol : uint8_t {
      kMain,
      kSlow,
      kExceptionExit,
      kDispatchExit,
      kNative,  // `native` if the call can reach it, and otherwise as kSlow.
    };

    Part part;
    uint32_t offset;
    BranchForm form;
    Symbol symbol;
    uint32_t addend;
  };

  struct Call {
    Part part;
    Safepoint safepoint;
  };

  // Where the code will run, without a Thumb bit. Unless `native` is set, only their differences
  // matter, so offsets in a buffer will do.
  struct Addresses {
    uint64_t main = 0;
    uint64_t slow = 0;
    uint64_t exception_exit = 0;
    uint64_t dispatch_exit = 0;
  };

  // Copies both parts and applies the relocations.
  Status CopyTo(std::span<uint8_t> main_bytes, std::span<uint8_t> slow_bytes,
                const Addresses& addresses) const;

  Target target = kUnsetTarget;
  std::vector<uint8_t> main;
  std::vector<uint8_t> slow;
  std::vector<Relocation> relocations;
  uint64_t native = 0;

  int32_t frame_size = 0;  // Bytes from the stack pointer up that the fragment writes.
  // All that a C call changes, the link register, the result and the free registers that it took.
  // If the profile spills preserved registers, those too: none may hold a reference.
  RegisterSet clobbered;

  std::vector<Call> calls;
  int32_t method_slot = 0;  // From the stack pointer. The frame map's offsets count from here.
  FrameMap frame;
};

}  // namespace gangway
