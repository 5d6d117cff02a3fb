#include "libclang.h"

#include <dlfcn.h>

#include <filesystem>
#include <memory>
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

std::vector<CXCursor> Libclang::ChildrenOf(CXCursor parent) const {
  std::vector<CXCursor> children;
  const auto add = [](CXCursor child, CXCursor, CXClientData list) {
    static_cast<std::vector<CXCursor>*>(list)->push_back(child);
    return CXChildVisit_Continue;
  };
  visitChildren(parent, add, &children);
  return children;
}

std::vector<CXCursor> Libclang::FieldsOf(CXType record) const {
  std::vector<CXCursor> fields;
  const auto add = [](CXCursor field, CXClientData list) {
    static_cast<std::vector<CXCursor>*>(list)->push_back(field);
    return CXVisit_Continue;
  };
  Type_visitFields(record, add, &fields);
  return fields;
}

// clang makes one up for an unnamed structure.
std::string Libclang::FieldName(CXCursor field) const {
  std::string name = NameOf(field);
  if (name.find('(') != name.npos) name.clear();
  return name;
}

bool Libclang::HasEllipsis(CXType function) const {
  const CXType canonical = getCanonicalType(function);
  return canonical.kind == CXType_FunctionProto && isFunctionTypeVariadic(canonical) != 0;
}

bool Libclang::IsDefinedWithNoParameters(CXCursor declaration) const {
  const CXCursor definition = getCursorDefinition(declaration);
  return definition.kind == CXCursor_FunctionDecl &&
         Cursor_getArgument(definition, 0).kind != CXCursor_ParmDecl &&
         getCanonicalType(getCursorType(declaration)).kind == CXType_FunctionNoProto;
}

std::string Libclang::Printed(CXCursor declaration) const {
  const std::unique_ptr<void, void (*)(CXPrintingPolicy)> policy(
      getCursorPrintingPolicy(declaration), PrintingPolicy_dispose);
  PrintingPolicy_setProperty(policy.get(), CXPrintingPolicy_TerseOutput, 1);
  PrintingPolicy_setProperty(policy.get(), CXPrintingPolicy_AnonymousTagLocations, 0);
  return Take(getCursorPrettyPrinted(declaration, policy.get()));
}

CXType Libclang::Bare(CXType written, std::vector<CXCursor>* typedefs) const {
  while (written.kind == CXType_Elaborated || written.kind == CXType_Typedef) {
    if (written.kind == CXType_Elaborated) {
      written = Type_getNamedType(written);
      continue;
    }
    const CXCursor name = getTypeDeclaration(written);
    if (typedefs != nullptr) typedefs->push_back(name);
    written = getTypedefDeclUnderlyingType(name);
  }
  const CXType canonical = getCanonicalType(written);
  return written.kind == canonical.kind ? written : canonical;  // As for `typeof`.
}

}  // namespace gangway
