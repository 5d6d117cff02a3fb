// The attributes and pragmas of a header. Each is harmless, or is served elsewhere in this folder,
// or casts doubt on the declarations that it may reach.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "parsed_header.h"

namespace gangway {

// A cause that also puts a type's layout in doubt, where others only keep a list from spelling it.
inline Error Doubt(std::string cause) { return {std::move(cause), ErrorCode::kBadState}; }
inline bool IsDoubt(const Error& error) { return error.code == ErrorCode::kBadState; }

struct Attribute {
  std::string name;  // Without a scope or the underscores around it.
  std::string arguments;
};

// Those in a text that clang has printed.
std::vector<Attribute> AttributesIn(std::string_view printed);
bool HasAttribute(const std::vector<Attribute>& attributes, std::string_view name);
// The error's message names the first that is not understood: "the attribute regparm".
Status CheckAttributes(const std::vector<Attribute>& attributes);

class Doubts {
 public:
  explicit Doubts(const ParsedHeader& header);

  // A declaration's attributes, if those and all that clang passed over near it are understood.
  Result<std::vector<Attribute>> Check(CXCursor declaration) const;

 private:
  // An attribute that clang drops belongs to no declaration, so it counts for all between two `;`.
  struct Stretch {
    uint32_t begin;
    std::string attribute;
  };
  using Order = std::vector<uint64_t>;  // Of a place in all that the preprocessor reads.

  void AddAttribute(const ParsedHeader::Ignored& ignored, const std::string& word);
  void AddPragma(const ParsedHeader::Ignored& ignored, const std::string& word);
  Order OrderOf(ParsedHeader::Position at, bool at_latest) const;

  const ParsedHeader& header_;
  std::multimap<CXFile, std::vector<ParsedHeader::Position>> inclusions_;
  std::map<CXFile, std::vector<uint32_t>> semicolons_;
  std::map<CXFile, std::map<uint32_t, Stretch>> stretches_;  // By their ends.
  std::string pragma_;  // The first that is not understood. It may reach all that follows.
  Order pragma_order_;
};

}  // namespace gangway
