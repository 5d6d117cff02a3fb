// libclang takes longer to load than most commands take to run, so nothing links it.
#pragma once

#include <clang-c/Index.h>

#include <string>

#include <gangway/result.h>

// clang-format off
#define GANGWAY_LIBCLANG_FUNCTIONS(X) \
  X(createIndex) X(disposeIndex) X(parseTranslationUnit2) X(disposeTranslationUnit) \
  X(getCString) X(disposeString) X(getFileName) X(getInclusions) X(getExpansionLocation) \
  X(Location_isInSystemHeader) X(getNumDiagnostics) X(getDiagnostic) X(disposeDiagnostic) \
  X(getDiagnosticSeverity) X(getDiagnosticSpelling) X(getDiagnosticLocation) \
  X(getTranslationUnitCursor) X(visitChildren) X(getCursorSpelling) X(getCursorLocation) \
  X(getCursorType) X(getCursorLinkage) X(getCursorPrettyPrinted) X(Cursor_getStorageClass) \
  X(Cursor_isFunctionInlined) X(Cursor_isBitField) X(Cursor_getOffsetOfField) \
  X(getTypedefDeclUnderlyingType) X(getEnumDeclIntegerType) X(getCanonicalType) \
  X(getTypeDeclaration) X(getTypeSpelling) X(getPointeeType) X(getResultType) X(getNumArgTypes) \
  X(getArgType) X(isFunctionTypeVariadic) X(getFunctionTypeCallingConv) X(getArrayElementType) \
  X(getArraySize) X(Type_getSizeOf) X(Type_getAlignOf) X(Type_visitFields)
// clang-format on

namespace gangway {

// libclang's functions, without their `clang_`.
struct Libclang {
  static Result<Libclang> Load();
  // The folder beside the library whose `include` has the compiler's own headers, such as
  // <stdbool.h>. Empty unless there is exactly one.
  static std::string ResourceFolder();

  // Frees the string.
  std::string Take(CXString text) const;

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define GANGWAY_DECLARE(name) decltype(&clang_##name) name = nullptr;
  GANGWAY_LIBCLANG_FUNCTIONS(GANGWAY_DECLARE)
#undef GANGWAY_DECLARE
};

}  // namespace gangway
