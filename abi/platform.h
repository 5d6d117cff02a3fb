// What a Target stands for: an instruction set, a C convention and an object format. All that the
// rest of the project knows about a particular target is in these rows.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include <gangway/target.h>

namespace gangway {

struct NativeAbi;

// The default of every fact in a row. It has no value, so a constant that leaves a fact out does
// not compile, and anything else does not link.
struct NoDefault {
  template <typename T>
  operator T() const;
  template <typename T>
  static std::optional<T> Optional();  // An optional's own constructor would rival the conversion.
};
inline constexpr NoDefault kNoDefault;

enum class Isa : uint8_t { kX86, kX86_64, kThumb2, kAarch64, kRiscv64 };

// One class of registers. The first few may have names of their own, and the rest are numbered.
struct RegisterFile {
  int count = kNoDefault;
  const char* prefix = kNoDefault;
  std::array<char[5], 32> names = kNoDefault;
};

// The register numbers of a psABI's call frame information.
struct DwarfNumbers {
  uint8_t stack_pointer = kNoDefault;
  uint8_t return_address = kNoDefault;
  uint8_t first_float = kNoDefault;
  std::array<uint8_t, 8> low_core = kNoDefault;  // The others have their hardware numbers.
};

struct InstructionSet {
  Isa id = kNoDefault;
  int word = kNoDefault;
  RegisterFile core = kNoDefault;
  RegisterFile floats = kNoDefault;
  int float_register_size = kNoDefault;   // The most that an argument can fill...
  int vector_register_size = kNoDefault;  // ...and the most that a vector or an f128 can.
  bool has_paired_floats = kNoDefault;    // A double takes an even float register and the next.
  bool has_segments = kNoDefault;
  bool stores_immediates = kNoDefault;  // A 32-bit constant can go straight to memory.
  bool pushes_arguments = kNoDefault;   // A push from memory beats a load and a store.
  bool signs_returns = kNoDefault;      // It has instructions that sign a return address.
  bool has_coherent_code = kNoDefault;  // New code needs no flush of an instruction cache.
  int code_address_bit = kNoDefault;    // Added to a function's first byte to make its address.
  int function_alignment = kNoDefault;
  uint8_t trap_byte = kNoDefault;  // Code that is filled with it traps.
  DwarfNumbers dwarf = kNoDefault;
};

enum class ObjectFormat : uint8_t { kElf, kCoff, kMachO };
enum class UnwindFormat : uint8_t { kDwarf, kEhabi, kWindows };

// A psABI's numbers for ELF.
struct ElfNumbers {
  uint16_t machine = kNoDefault;
  uint32_t flags = kNoDefault;
  uint32_t pointer_relocation = kNoDefault;
  uint32_t pc_relative_relocation = kNoDefault;  // Of 32 bits.
  const char* code_mapping_symbol = kNoDefault;  // Or "".
  // The GNU property that lists control-flow protections, or 0, and two sets of its bits.
  uint32_t feature_property = kNoDefault;
  uint32_t landing_pad_features = kNoDefault;  // With shadow stacks: every call has its return.
  uint32_t signed_return_features = kNoDefault;
  std::span<const uint8_t> arm_attributes = kNoDefault;  // Tags and values for .ARM.attributes.
};

struct Platform {
  const char* name = kNoDefault;
  const char* triple = kNoDefault;  // As clang spells it. Other triples are matched against this.
  const InstructionSet& isa;
  const NativeAbi& abi;
  ObjectFormat object_format = kNoDefault;
  UnwindFormat unwind_format = kNoDefault;
  const ElfNumbers& elf;
};

// By the value of the target.
extern const std::array<Platform, kTargets.size()> kPlatforms;

inline const Platform& PlatformOf(Target target) { return kPlatforms[static_cast<size_t>(target)]; }
inline const InstructionSet& IsaOf(Target target) { return PlatformOf(target).isa; }
inline const NativeAbi& AbiOf(Target target) { return PlatformOf(target).abi; }

// The target under which a profile has this one's registers.
constexpr Target RegistersKey(Target target) {
  if (target == Target::kX86Android) return Target::kX86;
  return target == Target::kX86_64Android ? Target::kX86_64 : target;
}

}  // namespace gangway
