// What clang is told, and which of a user's arguments can be trusted.
#pragma once

#include <string>
#include <vector>

#include "c_header.h"

namespace gangway {

// With `as_gcc`, a system whose compiler is gcc shows clang what its headers have for a recent one.
std::vector<std::string> ClangArguments(const Triple& triple, const HeaderOptions& options,
                                        bool as_gcc);

// Refuses the first that is not known to leave every call alone, or to show in the types.
Status CheckClangArguments(const std::vector<std::string>& arguments, Target target);

}  // namespace gangway
