// What a user calls a target. ParseTarget gives only the target, and the command needs the rest.
#pragma once

#include <string>
#include <string_view>

#include <gangway/target.h>

namespace gangway {

struct Triple {
  // Takes what ParseTarget takes.
  static Result<Triple> Parse(std::string_view name);

  Target target = kUnsetTarget;
  std::string for_clang;
  // Without a sysroot, clang would take this machine's headers for those of another system.
  bool needs_sysroot = false;
  // mingw's for x86-64 is not Microsoft's, which the target has.
  bool has_other_long_double = false;
};

}  // namespace gangway
