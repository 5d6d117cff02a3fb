// A file of C that clang has accepted, and questions about its text.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "header_input.h"
#include "libclang.h"

namespace gangway {

class ParsedHeader {
 public:
  struct Position {
    CXFile file = nullptr;
    uint32_t line = 0;
    uint32_t offset = 0;
  };
  struct Inclusion {
    CXFile file;
    std::vector<Position> directives;  // Those that led to it, the outermost first.
  };
  // What clang passed over, with a warning.
  struct Ignored {
    bool is_pragma;
    std::string message;
    CXSourceLocation location;
  };
  struct Token {
    std::string text;
    bool is_word;
    CXSourceLocation location;
  };

  // `input` is a path, or `<name.h>`. Any error is a refusal.
  static Result<ParsedHeader> Parse(const Libclang& clang, const std::string& input,
                                    std::vector<std::string> arguments);

  const Libclang& clang() const { return *clang_; }
  // With the macros and the #include lines.
  const std::vector<CXCursor>& declarations() const { return declarations_; }
  std::vector<Inclusion> Inclusions() const;
  std::vector<Ignored> AllIgnored() const;

  // Where the macro was used, if one made the text.
  Position PositionOf(CXSourceLocation location) const;
  Position PositionOf(CXCursor cursor) const;
  CXSourceLocation LocationOf(CXFile file, uint32_t offset) const;
  // With its folder's real name, as clang's own has many a `..` in it.
  const std::string& PathOf(CXFile file) const;
  std::string_view TextOf(CXFile file) const;
  bool IsSkipped(CXFile file, uint32_t offset) const;  // By an #if.
  // Without comments.
  std::vector<Token> TokensOf(CXSourceRange range) const;

  // The value that each would have after the header, if that is a number or a string. It parses
  // the header again, since libclang has no other way to ask.
  std::vector<std::optional<DeclaredValue>> Evaluate(
      std::span<const std::string> expressions) const;

 private:
  using Texts = std::map<std::string, std::string>;  // They stand in for files' contents.
  struct Diagnostic {
    bool is_error;
    std::string option;
    std::string message;
    CXSourceLocation location;
  };

  ParsedHeader(const Libclang& clang, std::string path, std::vector<std::string> arguments);
  Status Load(const Texts& texts, unsigned options);
  Texts WithWarningsHeard() const;
  std::vector<Diagnostic> Diagnostics() const;
  Status CheckDiagnostics(const std::string& input) const;
  std::optional<DeclaredValue> ValueOf(CXCursor variable) const;

  const Libclang* clang_;
  std::string path_;
  std::string text_;
  std::vector<std::string> arguments_;
  std::unique_ptr<void, void (*)(CXIndex)> index_;
  std::unique_ptr<CXTranslationUnitImpl, void (*)(CXTranslationUnit)> unit_;
  std::vector<CXCursor> declarations_;
  mutable std::map<CXFile, std::string> paths_;
};

}  // namespace gangway
