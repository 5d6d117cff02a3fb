// How C reaches a function: by a symbol, or by code that only the header has.
#pragma once

#include <set>
#include <span>
#include <string>

#include "header_input.h"
#include "parsed_header.h"

namespace gangway {

class Linkage {
 public:
  Linkage(const ParsedHeader& header, Target target);

  // Sets the function's symbol, its address and any wrapper, from all of its declarations. The
  // error's message says why no stub can call it.
  Status Find(std::span<const CXCursor> declarations, HeaderFunction& function) const;

 private:
  std::string SymbolOf(CXCursor declaration) const;
  Status CheckWrappable(CXCursor declaration) const;
  void WriteWrapper(CXCursor definition, HeaderFunction& function) const;

  const Libclang& clang_;
  const Target target_;
  std::set<std::string> assembler_words_;  // Of the `asm` statements outside functions.
};

}  // namespace gangway
