#include "pack_pragmas.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <span>
#include <vector>

#include "method_list.h"

namespace gangway {
namespace {

// The rest of a line that has `#pragma` or `_Pragma`, up to any comment, with spaces between words.
std::string PragmaAt(std::string_view text) {
  text = text.substr(0, text.find_first_of("\n/)"));
  std::string words(text);
  std::ranges::replace_if(
      words, [](unsigned char c) { return !std::isalnum(c) && c != '_'; }, ' ');
  return words;
}

// `text` ends just before `ragma`. In a comment that word has others before it.
bool EndsInPragma(std::string_view text) {
  constexpr size_t kLongestIndent = 200;
  if (text.ends_with("_P")) return true;
  text.remove_prefix(text.size() - std::min(text.size(), kLongestIndent));
  const size_t before = text.find_last_not_of("p# \t");
  if (before == text.npos) return true;
  return std::ranges::any_of(std::array{"\n", "\r", "*/", "\xef\xbb\xbf"}, [&](const char* end) {
    return text.substr(0, before + 1).ends_with(end);
  });
}

}  // namespace

PackPragmas::PackPragmas(const ParsedHeader& header, const std::set<std::string>& macros)
    : header_(header) {
  for (const ParsedHeader::Inclusion& each : header.Inclusions()) {
    if (offsets_.try_emplace(each.file).second) Scan(each.file, macros);
  }
}

void PackPragmas::Scan(CXFile file, const std::set<std::string>& macros) {
  // mingw's own is 8, and is around all of its headers.
  const auto is_macro = [&](std::string_view word) {
    return word != "_CRT_PACKING" && macros.contains(std::string(word));
  };
  constexpr size_t kLongestPragma = 200;
  const std::string_view text = header_.TextOf(file);
  for (size_t at = text.find("ragma"); at != text.npos; at = text.find("ragma", at + 1)) {
    if (!EndsInPragma(text.substr(0, at))) continue;
    const std::string line = PragmaAt(text.substr(at, kLongestPragma));
    const std::vector<std::string_view> words = WordsOf(line);
    if (words.size() < 2 || (words[1] != "pack" && words[1] != "options" && words[1] != "align")) {
      continue;
    }
    offsets_[file].insert(at);
    const bool is_odd =
        words[1] != "pack" || std::ranges::any_of(std::span(words).subspan(2), is_macro);
    if (is_odd && !any_is_clangs_alone_) any_is_clangs_alone_ = !header_.IsSkipped(file, at);
  }
}

bool PackPragmas::AnyIsInside(CXCursor record) const {
  const Libclang& clang = header_.clang();
  const CXSourceRange extent = clang.getCursorExtent(record);
  const ParsedHeader::Position begin = header_.PositionOf(clang.getRangeStart(extent));
  const auto file = offsets_.find(begin.file);
  if (file == offsets_.end()) return false;
  const uint32_t end = std::max(begin.offset, header_.PositionOf(clang.getRangeEnd(extent)).offset);
  return std::any_of(file->second.lower_bound(begin.offset), file->second.lower_bound(end),
                     [&](uint32_t at) { return !header_.IsSkipped(begin.file, at); });
}

}  // namespace gangway
