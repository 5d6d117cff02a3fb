// What a user calls a target. ParseTarget gives only the target, and the command needs the rest.
#pragma once

#include <string>
#include <string_view>

#include <gangway/method.h>
#include <gangway/target.h>

namespace gangway {

struct Triple {
  // Takes what ParseTarget takes, and Android's x86 triples.
  static Result<Triple> Parse(std::string_view name);

  // Refuses a call that the target would make otherwise than this system's compiler.
  Status CheckServes(const Method& method) const;

  Target target = kUnsetTarget;
  std::string for_clang;
  // Without a sysroot, clang would take this machine's headers for those of another system.
  bool needs_sysroot = false;
  // The system's compiler differs from the target in that type, and in nothing else.
  bool has_other_long_double = false;
};

}  // namespace gangway
