#pragma once

#include <span>
#include <string_view>

#include <gangway/result.h>

namespace gangway::os {

struct ExportedFunction {
  std::string_view name;
  void (*address)();
};

// Gives the loader a library called `name` that has no code, and exports these functions of the
// process at `version`. Every library that is opened later can use them, whether or not it names
// this one. It is never unloaded. This fails if a library of that name is loaded already.
Status LoadMadeLibrary(std::string_view name, std::string_view version,
                       std::span<const ExportedFunction> functions);

}  // namespace gangway::os
