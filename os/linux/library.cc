#include "library.h"

#include <dlfcn.h>

namespace gangway::os {

Result<void*> OpenLibrary(const std::string& path) {
  void* library = dlopen(path.empty() ? nullptr : path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (library) return library;
  const char* cause = dlerror();
  return Error{cause ? cause : "the loader gives no cause", ErrorCode::kSystem};
}

void CloseLibrary(void* library) { dlclose(library); }

void* FindSymbol(void* library, const char* name) { return dlsym(library, name); }
void* FindProcessSymbol(const char* name) { return dlsym(RTLD_DEFAULT, name); }

}  // namespace gangway::os
