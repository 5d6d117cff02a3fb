// Shared libraries, through the system's loader.
#pragma once

#include <string>

#include <gangway/result.h>

namespace gangway::os {

// An empty path means the program itself. A library that is open already gives the same handle, and
// is unloaded when it has been closed as often as it was opened. Later ones see a global one.
Result<void*> OpenLibrary(const std::string& path, bool is_global = false);
void CloseLibrary(void* library);

// Null if there is none. The second looks in the program and the libraries that it was linked with.
void* FindSymbol(void* library, const char* name);
void* FindProcessSymbol(const char* name);

}  // namespace gangway::os
