// The uses of `#pragma pack` that gcc reads otherwise than clang. libclang shows no pragmas, so
// they are found in the text.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "parsed_header.h"

namespace gangway {

class PackPragmas {
 public:
  PackPragmas(const ParsedHeader& header, const std::set<std::string>& macros);

  // Whether one packs by a macro, which gcc does not expand, or is Apple's `options align`.
  bool any_is_clangs_alone() const { return any_is_clangs_alone_; }
  // gcc packs a structure as at its end, and clang as at its start.
  bool AnyIsInside(CXCursor record) const;

 private:
  void Scan(CXFile file, const std::set<std::string>& macros);

  const ParsedHeader& header_;
  std::map<CXFile, std::set<uint32_t>> offsets_;
  bool any_is_clangs_alone_ = false;
};

}  // namespace gangway
