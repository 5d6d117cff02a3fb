#include "libclang.h"

#include <dlfcn.h>

#include <filesystem>
#include <set>

#include "text.h"

namespace gangway {
namespace {

Error CannotLoadLibclang() {
  return {"C headers need libclang: " + OneLine(dlerror()), ErrorCode::kUnsupported};
}

template <typename Function>
bool FindInLibclang(void* library, const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(dlsym(library, name));
  return function != nullptr;
}

}  // namespace

Result<Libclang> Libclang::Load() {
  void* const library = dlopen(GANGWAY_LIBCLANG, RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) return CannotLoadLibclang();
  Libclang clang;
#define GANGWAY_FIND(name) \
  if (!FindInLibclang(library, "clang_" #name, clang.name)) return CannotLoadLibclang();
  GANGWAY_LIBCLANG_FUNCTIONS(GANGWAY_FIND)
#undef GANGWAY_FIND
  return clang;
}

std::string Libclang::ResourceFolder() {
  namespace fs = std::filesystem;
  std::set<fs::path> found;
  std::error_code ignored;
  const fs::path versions = fs::path(GANGWAY_LIBCLANG).replace_filename("clang");
  for (const fs::path& folder : fs::directory_iterator(versions, ignored)) {
    if (exists(folder / "include/stdbool.h", ignored)) found.insert(canonical(folder, ignored));
  }
  return found.size() == 1 ? found.begin()->string() : "";
}

std::string Libclang::Take(CXString text) const {
  const char* const characters = getCString(text);
  std::string copy = characters != nullptr ? characters : "";
  disposeString(text);
  return copy;
}

}  // namespace gangway
