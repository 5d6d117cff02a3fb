// A runtime's description of itself. The generator knows nothing else about a runtime.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <gangway/layout.h>
#include <gangway/register.h>
#include <gangway/result.h>
#include <gangway/target.h>

namespace gangway {

enum class Segment : uint8_t { kFs, kGs };

// The `registers` entry on one target. The receiver is the first argument. The stack is aligned as
// for a C call, and results come back in the C convention's core registers or in float register 0.
struct RegisterConvention {
  std::variant<Register, Segment> thread;
  Register method;
  // On 32-bit targets a long takes the next two registers, or else ends the use of core registers.
  std::vector<Register> core_arguments;
  // On ARM these are s registers: a double takes an even one and the next, and floats back-fill.
  std::vector<Register> float_arguments;
  RegisterSet preserved;
  int32_t stack_slot_size = 0;          // 4 or 8. A wider value takes two slots, with no padding.
  int32_t stack_offset = 0;             // Of the first slot, from the caller's stack pointer.
  bool slot_for_each_argument = false;  // Arguments in registers have a slot too.
  bool even_register_pairs = false;     // A long starts in an even-numbered register.

  friend bool operator==(const RegisterConvention&, const RegisterConvention&) = default;
};

struct Profile {
  std::string name;
  Entry entry = Entry::kC;
  Policy policy;
  std::optional<Layout> layout32;
  std::optional<Layout> layout64;
  std::map<Target, RegisterConvention> registers;

  friend bool operator==(const Profile&, const Profile&) = default;
};

// `plain`, `host`, `host-jit` or `art-like`.
Result<Profile> BundledProfile(std::string_view name);
std::span<const std::string_view> BundledProfileNames();

}  // namespace gangway
