// Shared libraries, through the system's loader.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include <gangway/result.h>

namespace gangway::os {

// An empty path means the program itself. A library that is open already gives the same handle, and
// is unloaded when it has been closed as often as it was opened. Later ones see a global one.
Result<void*> OpenLibrary(const std::string& path, bool is_global = false);
void CloseLibrary(void* library);

// Null if there is none. The second looks in the program and the libraries that it was linked with.
void* FindSymbol(void* library, const char* name);
void* FindProcessSymbol(const char* name);

struct ExportedFunction {
  std::string_view name;
  void (*address)();
};

// Gives the loader a library called `name` that has no code, and exports these functions of the
// process at `version`. Every library that is opened later can use them, whether or not it names
// this one. It is never unloaded. If a library of that name is loaded already, it must be the
// one that holds the first function, and then it serves instead.
Status LoadMadeLibrary(std::string_view name, std::string_view version,
                       std::span<const ExportedFunction> functions);

}  // namespace gangway::os
