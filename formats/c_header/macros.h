// What a header's macros stand for once it has been read to its end.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "parsed_header.h"

namespace gangway {

class Macros {
 public:
  explicit Macros(const ParsedHeader& header);

  std::set<std::string> Names() const;

  // For each macro that a call could go through, the one of `functions` that is then called with
  // the same arguments. It is empty where a macro hides a function behind something else.
  std::map<std::string, std::string> Renamings(const std::set<std::string>& functions) const;

  // The macros and the constant variables that are numbers or strings.
  std::map<std::string, DeclaredValue> Constants(const std::function<bool(CXCursor)>& wanted) const;

 private:
  struct Macro {
    CXCursor cursor;
    std::optional<size_t> parameter_count;
    bool has_words = false;
    // It may upset the text after it, or depends on where or when it is used.
    bool is_wild = false;
  };

  std::vector<std::string> Expansions(const std::vector<std::string>& uses) const;

  const ParsedHeader& header_;
  std::map<std::string, Macro> macros_;
};

}  // namespace gangway
