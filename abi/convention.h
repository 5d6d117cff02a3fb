// Calling conventions as data. classifier.h reads them.
#pragma once

#include <optional>
#include <span>

#include "location.h"
#include "platform.h"

namespace gangway {

// How one family of ABIs passes aggregates and long doubles. Each is a file in classifiers/.
struct AbiFamily;
extern const AbiFamily kI386Family;
extern const AbiFamily kSystemV64Family;
extern const AbiFamily kWin64Family;
extern const AbiFamily kAapcs32Family;
extern const AbiFamily kAapcs64Family;
extern const AbiFamily kRiscvFamily;
extern const AbiFamily kByAddressFamily;  // A runtime's own conventions.

enum class FloatResult : uint8_t { kRegister, kCore, kX87 };

struct Convention {
  Target target = kNoDefault;
  const AbiFamily* family = kNoDefault;
  std::span<const Register> core_arguments;
  std::span<const Register> float_arguments;
  std::array<Register, 2> core_results;
  FloatResult float_result = FloatResult::kRegister;
  Register float_result_register = Register::Float(0);
  int32_t stack_slot_size = kNoDefault;  // With 1, scalars are packed at their own sizes.
  int32_t stack_offset = 0;
  bool floats_in_core = false;
  bool floats_overflow_to_core = false;  // Once the float registers have run out.
  bool widens_integers = false;          // See Binding::is_widened.
  bool even_register_pairs = false;
  bool natural_stack_alignment = false;
  bool slot_for_each_argument = false;
  bool registers_by_position = false;  // An argument uses up a register of each class.
  int32_t shadow_space = 0;            // A callee owns this much stack, however few its arguments.

  // A result in memory has its address in this register, or else in a hidden first argument.
  std::optional<Register> result_address;
  bool returns_result_address = false;
  bool pops_result_address = false;

  const Convention* variadic = nullptr;  // If a variadic function follows other rules.
  bool variadic_on_stack = false;  // Each argument after the `...` starts a word of the stack.
  bool variadic_in_core = false;   // No argument after the `...` gets a float register.
  bool variadic_floats_in_both = false;  // A float is in the core register of its position too.
  std::optional<Register> vector_count;  // Tells one how many float registers are in use.
};

// The sizes and alignments that are not the same everywhere.
struct DataModel {
  uint8_t doubleword_alignment = kNoDefault;
  uint8_t long_size = kNoDefault;
  uint8_t long_double_size = kNoDefault;
  uint8_t long_double_alignment = kNoDefault;
};

// A platform's C ABI, and the registers that stubs give a role in it.
struct NativeAbi {
  Convention c;
  DataModel data_model;
  int32_t stack_alignment = kNoDefault;
  int32_t push_alignment =
      kNoDefault;  // What the stack pointer must be a multiple of at all times.
  RegisterSet caller_saved;
  RegisterSet callee_saved;
  RegisterSet reserved;          // Natives may change these, and nobody else should use them.
  std::optional<Register> link;  // Without one, a call pushes its return address.
  Register frame_pointer =
      kNoDefault;                     // Profilers follow it, so it is the last resort for scratch.
  int32_t frame_pointer_bias = 0;     // How far above the start of its record it points.
  Register thread = kNoDefault;       // Keeps the thread across the native, for the `c` entry.
  Register method = kNoDefault;       // Holds the method for the call. Never a native argument.
  std::optional<Register> tail_call;  // A jump to a function's address must go through this one.
  bool needs_frame_records = false;   // The frame pointer has no other use, whatever the profile.
  int32_t saved_float_size = 8;       // What a function preserves of a float register.
  bool system_owns_segments = false;  // It keeps its thread block behind gs, and offers no other.
  bool finds_epilogues_in_code = false;  // Its unwinder does, by their instructions.

  const InstructionSet& isa() const { return IsaOf(c.target); }
  int32_t word() const { return PointerSize(c.target); }
  RegisterSet link_register() const { return link ? RegisterSet{*link} : RegisterSet(); }
  int32_t entry_frame_size() const { return link ? 0 : word(); }
};

}  // namespace gangway
