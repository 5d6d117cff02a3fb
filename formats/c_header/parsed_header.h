#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <gangway/c_function.h>
#include <gangway/target.h>

#include "libclang.h"

namespace gangway {

// A file of C that clang has accepted.
class ParsedHeader {
 public:
  struct Position {
    CXFile file = nullptr;
    uint32_t line = 0;
  };
  struct Inclusion {
    CXFile file;
    unsigned depth;  // 0 for the file that was parsed, 1 for those that it includes, ...
  };

  // With `text`, that stands in for the file's contents.
  static Result<ParsedHeader> Parse(const Libclang& clang, const std::string& path,
                                    const std::vector<std::string>& arguments,
                                    const std::string* text = nullptr);

  std::vector<CXCursor> ChildrenOf(CXCursor parent) const;
  std::vector<CXCursor> Declarations() const;
  std::vector<Inclusion> Inclusions() const;

  // Where the macro was used, if one made the text.
  Position PositionOf(CXSourceLocation location) const;
  // With its folder's real name, as clang's own has many a `..` in it.
  std::string PathOf(CXFile file) const;

 private:
  explicit ParsedHeader(const Libclang& clang);
  Status CheckDiagnostics(const std::string& path) const;

  const Libclang& clang_;
  std::unique_ptr<void, void (*)(CXIndex)> index_;
  std::unique_ptr<CXTranslationUnitImpl, void (*)(CXTranslationUnit)> unit_;
};

// The signature of a function type. Every size, alignment and offset is checked against clang's.
// An error's message names what cannot be expressed: "a bit-field".
Result<CSignature> SignatureOf(const Libclang& clang, CXType function, Target target);

}  // namespace gangway
