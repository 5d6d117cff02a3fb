#include "native_lookup.h"

#include <dlfcn.h>
#include <link.h>

#include <string>
#include <vector>

#include "descriptor.h"
#include "java_half.h"

namespace gangway::hotspot {
namespace {

std::vector<std::string> LoadedLibraries() {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t, void* list) {
        static_cast<std::vector<std::string>*>(list)->emplace_back(library->dlpi_name);
        return 0;
      },
      &paths);
  return paths;
}

// The VM does not list its agents, but each has one of two entry points.
void* FindInAgents(const std::string& symbol) {
  for (const std::string& path : LoadedLibraries()) {
    void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (!library) continue;
    const bool is_agent = dlsym(library, "Agent_OnLoad") || dlsym(library, "Agent_OnAttach");
    void* function = is_agent ? dlsym(library, symbol.c_str()) : nullptr;
    dlclose(library);
    if (function) return function;
  }
  return nullptr;
}

const void* FindInLibrary(void* library, const Method& method, std::string_view prefix) {
  for (const std::string& symbol : JniSymbols(method, prefix)) {
    if (const void* function = dlsym(library, symbol.c_str())) return function;
  }
  return nullptr;
}

}  // namespace

const void* LookUpNative(JNIEnv* env, jobject loader, const Method& method,
                         std::string_view prefix) {
  for (const std::string& symbol : JniSymbols(method, prefix)) {
    const void* function = FindInLibrariesOf(env, loader, symbol);
    if (env->ExceptionCheck()) return nullptr;
    if (!function) function = FindInAgents(symbol);
    if (function) return function;
  }
  return nullptr;
}

const void* CriticalTwinOf(const void* function, const Method& method) {
  Dl_info info;
  void* library =
      dladdr(function, &info) ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  if (!library) return nullptr;
  const void* twin = FindInLibrary(library, method, kCriticalPrefix);
  const bool is_pair = function == twin || function == FindInLibrary(library, method, kJniPrefix);
  dlclose(library);
  return is_pair ? twin : nullptr;
}

}  // namespace gangway::hotspot
