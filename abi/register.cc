#include <gangway/register.h>

#include "convention.h"
#include "platform.h"
#include "text.h"

namespace gangway {

std::string Name(Target target, Register reg) {
  const RegisterFile& file = reg.is_float() ? IsaOf(target).floats : IsaOf(target).core;
  const char* const name = file.names[reg.number()];
  return *name ? name : file.prefix + std::to_string(reg.number());
}

Result<Register> ParseRegister(Target target, std::string_view name) {
  const Register last_core = Register::Core(IsaOf(target).core.count - 1);
  const Register last_float = Register::Float(IsaOf(target).floats.count - 1);
  const std::string lower = LowerCase(name);
  for (const Register reg : RegisterSet::Range(Register::Core(0), last_core) |
                                RegisterSet::Range(Register::Float(0), last_float)) {
    if (Name(target, reg) == lower) return reg;
  }
  const Convention& c = AbiOf(target).c;
  return Error{std::string(Name(target)) + " has no register " + Quoted(name) +
               ": use full-width names such as " + Name(target, c.core_results[0]) + " and " +
               Name(target, c.float_result_register)};
}

}  // namespace gangway
