// Reads the functions of a C header through libclang, which is loaded at the first call.
#pragma once

#include <string>
#include <vector>

#include "header_input.h"
#include "triple.h"

namespace gangway {

struct HeaderOptions {
  std::vector<std::string> include_folders;
  std::vector<std::string> macros;  // NAME or NAME=VALUE.
  std::string sysroot;
  std::vector<std::string> clang_arguments;
  bool owns_all = false;       // Every header that it includes counts as the library's own.
  bool describes_all = false;  // With the constants, and the doubts about layouts.
};

// Any error in the header is a refusal, since clang would go on with `int` for what it lacks.
Result<HeaderContents> ReadCHeader(const std::string& input, const Triple& triple,
                                   const HeaderOptions& options);

}  // namespace gangway
