// Calling conventions as data. classifier.h reads them.
#pragma once

#include <algorithm>
#include <optional>
#include <span>

#include <gangway/method.h>

#include "location.h"
#include "platform.h"

namespace gangway {

// How one family of ABIs passes the types that go by address. Each is a file in classifiers/.
struct AbiFamily;
extern const AbiFamily kI386Family;
extern const AbiFamily kSystemV64Family;
extern const AbiFamily kWin64Family;
extern const AbiFamily kAapcs32Family;
extern const AbiFamily kAapcs64Family;
extern const AbiFamily kRiscvFamily;
extern const AbiFamily kByAddressFamily;  // A runtime's own conventions.

enum class FloatArguments : uint8_t { kFloatRegisters, kCoreRegisters, kFloatThenCore };
enum class FloatResult : uint8_t { kRegister, kCore, kX87 };

// Which register an argument takes.
enum class RegisterOrder : uint8_t {
  kNextFree,
  kEvenPairs,   // The same, but two words start in an even-numbered one.
  kByPosition,  // An argument uses up a register of each class.
};

// What a callee does with the address of a result in memory.
enum class ResultAddressUse : uint8_t { kForgets, kReturns, kReturnsAndPops };

// How the arguments after a `...` differ from the others.
enum class VariadicArguments : uint8_t {
  kAsFixed,
  kOnStack,       // Each starts a word of the stack.
  kInCore,        // None gets a float register.
  kFloatsInBoth,  // Every float of the call is in the core register of its position too.
};

struct Convention {
  Target target = kNoDefault;
  CConvention name = kNoDefault;  // The default, if a list has no word for it.
  const AbiFamily* family = kNoDefault;
  // The system has no other compiler, so where every clang leaves the psABI, stubs do too.
  bool follows_clang = kNoDefault;

  std::span<const Register> core_arguments = kNoDefault;
  std::span<const Register> float_arguments = kNoDefault;
  std::span<const Register> vector_arguments = kNoDefault;  // If floats take no registers.
  FloatArguments floats = kNoDefault;
  RegisterOrder order = kNoDefault;
  bool widens_integers = kNoDefault;  // See Binding::is_widened.

  int32_t stack_slot_size = kNoDefault;  // With 1, scalars are packed at their own sizes.
  int32_t stack_offset = kNoDefault;
  int32_t shadow_space = kNoDefault;  // A callee owns this much stack, however few its arguments.
  bool natural_stack_alignment = kNoDefault;
  bool slot_for_each_argument = kNoDefault;

  std::array<Register, 2> core_results = kNoDefault;
  FloatResult float_result = kNoDefault;
  Register float_result_register = kNoDefault;
  // A result in memory has its address in this register, or else in a hidden first argument.
  std::optional<Register> result_address = NoDefault::Optional<Register>();
  ResultAddressUse result_address_use = kNoDefault;

  const Convention* variadic = kNoDefault;  // If a variadic function follows other rules.
  VariadicArguments variadic_arguments = kNoDefault;
  // Tells a variadic function how many float registers are in use.
  std::optional<Register> vector_count = NoDefault::Optional<Register>();
};

// With Arm's rules, those with no name align their structure too.
enum class BitFields : uint8_t { kSystemV, kArm, kMicrosoft };

// The sizes and alignments that are not the same everywhere.
struct DataModel {
  uint8_t doubleword_alignment = kNoDefault;
  uint8_t long_size = kNoDefault;
  uint8_t long_double_size = kNoDefault;
  uint8_t long_double_alignment = kNoDefault;
  uint8_t most_vector_alignment = kNoDefault;
  BitFields bit_fields = kNoDefault;
  bool has_f16 = kNoDefault;
  bool has_f128 = kNoDefault;
  bool has_x87_long_double = kNoDefault;  // Otherwise it is an f64 or an f128, by its size.
};

// A second convention that a function may ask for, and what such a function preserves.
struct OtherConvention {
  Convention c = kNoDefault;
  RegisterSet callee_saved = kNoDefault;
  int32_t saved_float_size = kNoDefault;
};

// A platform's C ABI, and the registers that stubs give a role in it.
struct NativeAbi {
  Convention c = kNoDefault;
  const OtherConvention* other = kNoDefault;  // Or null.
  DataModel data_model = kNoDefault;
  int32_t stack_alignment = kNoDefault;
  int32_t callers_alignment = kNoDefault;  // All that C code has in practice, as it calls.
  int32_t push_alignment = kNoDefault;     // The stack pointer is a multiple of it at all times.
  RegisterSet caller_saved = kNoDefault;
  RegisterSet callee_saved = kNoDefault;
  int32_t saved_float_size = kNoDefault;  // What a function preserves of a float register.
  RegisterSet reserved = kNoDefault;  // Natives may change these, and nobody else should use them.
  // Without one, a call pushes its return address.
  std::optional<Register> link = NoDefault::Optional<Register>();
  Register frame_pointer = kNoDefault;  // Profilers follow it, so it is the last scratch register.
  int32_t frame_pointer_bias = kNoDefault;  // How far above the start of its record it points.
  bool needs_frame_records = kNoDefault;    // It has no other use, whatever the profile.
  Register thread = kNoDefault;  // Keeps the thread across the native, for the `c` entry.
  Register method = kNoDefault;  // Holds the method for the call. Never a native argument.
  // A jump to a function's address must go through this one.
  std::optional<Register> tail_call = NoDefault::Optional<Register>();
  bool system_owns_segments = kNoDefault;     // Its thread block is behind gs, and it has no other.
  bool finds_epilogues_in_code = kNoDefault;  // Its unwinder does, by their instructions.

  bool IsOther(CConvention name) const { return other && other->c.name == name; }
  const Convention& Named(CConvention name) const { return IsOther(name) ? other->c : c; }
  RegisterSet PreservedBy(CConvention name) const {
    return IsOther(name) ? other->callee_saved : callee_saved;
  }
  int32_t SavedFloatSize(CConvention name) const {
    return IsOther(name) ? std::max(other->saved_float_size, saved_float_size) : saved_float_size;
  }
  // The usual caller-saved registers, and any more that such a function may change.
  RegisterSet ChangedBy(CConvention name) const {
    return caller_saved | (callee_saved - PreservedBy(name));
  }
  const InstructionSet& isa() const { return IsaOf(c.target); }
  int32_t word() const { return PointerSize(c.target); }
  RegisterSet link_register() const { return link ? RegisterSet{*link} : RegisterSet(); }
  int32_t entry_frame_size() const { return link ? 0 : word(); }
};

}  // namespace gangway
