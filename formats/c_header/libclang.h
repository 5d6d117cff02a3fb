// libclang takes longer to load than most commands take to run, so nothing links it.
#pragma once

#include <clang-c/Index.h>

#include <string>
#include <vector>

#include <gangway/result.h>

// clang-format off
#define GANGWAY_LIBCLANG_FUNCTIONS(X) \
  X(createIndex) X(disposeIndex) X(parseTranslationUnit2) X(disposeTranslationUnit) \
  X(getCString) X(disposeString) X(getFileName) X(getInclusions) X(getExpansionLocation) \
  X(Location_isInSystemHeader) X(getNumDiagnostics) X(getDiagnostic) X(disposeDiagnostic) \
  X(getDiagnosticSeverity) X(getDiagnosticSpelling) X(getDiagnosticLocation) \
  X(getTranslationUnitCursor) X(visitChildren) X(getCursorSpelling) X(getCursorLocation) \
  X(getCursorType) X(getCursorLinkage) X(getCursorPrettyPrinted) \
  X(Cursor_isBitField) X(Cursor_getOffsetOfField) X(getCursorAvailability) \
  X(getTypedefDeclUnderlyingType) X(getEnumDeclIntegerType) X(getCanonicalType) \
  X(getTypeDeclaration) X(getTypeSpelling) X(getPointeeType) X(getResultType) X(getNumArgTypes) \
  X(getArgType) X(isFunctionTypeVariadic) X(getFunctionTypeCallingConv) X(getArrayElementType) \
  X(getArraySize) X(Type_getSizeOf) X(Type_getAlignOf) X(Type_visitFields) \
  X(Type_getNamedType) X(Type_getValueType) X(getElementType) X(getNumElements) \
  X(isConstQualifiedType) X(getFieldDeclBitWidth) X(Cursor_isAnonymous) X(Cursor_getArgument) \
  X(getCursorDefinition) X(getCursorExtent) X(getCursorPrintingPolicy) X(PrintingPolicy_dispose) \
  X(PrintingPolicy_setProperty) X(getEnumConstantDeclValue) X(getEnumConstantDeclUnsignedValue) \
  X(getRange) X(getRangeStart) X(getRangeEnd) X(getLocationForOffset) X(getFileContents) \
  X(getIncludedFile) X(getDiagnosticOption) X(tokenize) X(disposeTokens) X(getTokenKind) \
  X(getTokenSpelling) X(getTokenLocation) X(Cursor_isMacroFunctionLike) X(Cursor_Evaluate) \
  X(EvalResult_getKind) X(EvalResult_isUnsignedInt) X(EvalResult_getAsUnsigned) \
  X(EvalResult_getAsLongLong) X(EvalResult_getAsDouble) X(EvalResult_getAsStr) \
  X(EvalResult_dispose) X(getSkippedRanges) X(disposeSourceRangeList)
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
  std::string NameOf(CXCursor cursor) const { return Take(getCursorSpelling(cursor)); }
  std::vector<CXCursor> ChildrenOf(CXCursor parent) const;
  // With the unnamed ones, which are not among a record's children.
  std::vector<CXCursor> FieldsOf(CXType record) const;
  std::string FieldName(CXCursor field) const;  // Empty if it has none.
  bool HasEllipsis(CXType function) const;  // libclang calls one with no prototype variadic too.
  // As `int f() {...}` is: it has no prototype, and yet is known to take nothing.
  bool IsDefinedWithNoParameters(CXCursor declaration) const;
  // A declaration as clang writes it: with its attributes, and without macros or a body.
  std::string Printed(CXCursor declaration) const;
  // Looks through typedefs, and adds each to `typedefs`. Those further in, as of an array's
  // element, stay.
  CXType Bare(CXType written, std::vector<CXCursor>* typedefs = nullptr) const;

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define GANGWAY_DECLARE(name) decltype(&clang_##name) name = nullptr;
  GANGWAY_LIBCLANG_FUNCTIONS(GANGWAY_DECLARE)
#undef GANGWAY_DECLARE
};

}  // namespace gangway
