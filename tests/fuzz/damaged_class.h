// Runs the methods of a class file that may be damaged in any way.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <gangway/host/runtime.h>

namespace gangway::host {

// Class files by their classes' names. It needs no archive library, so cross builds have it.
class ClassFiles final : public ClassSource {
 public:
  Result<std::optional<ClassDescription>> Describe(std::string_view name) const override;

  std::map<std::string, std::string, std::less<>> files;
};

// Calls each method of the class, or only the one at that place in its file, while objects move.
// One that runs long is stopped. It gives the class of what each threw, or "" if it returned, and
// ends the process if the heap is no longer whole.
std::vector<std::string> RunMethodsOf(std::string bytes, ClassFiles others = {},
                                      std::optional<size_t> only = {});

}  // namespace gangway::host
