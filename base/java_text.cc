#include "text.h"

#include <algorithm>
#include <charconv>

namespace gangway {
namespace {

// Appends a UTF-16 unit, joining a low surrogate to a high one just before it.
void AppendUnit(uint32_t unit, std::string& out) {
  if (unit >= 0xdc00 && unit <= 0xdfff && out.size() >= 3 && out[out.size() - 3] == '\xed') {
    std::string_view last = std::string_view(out).substr(out.size() - 3);
    if (const uint32_t high = TakeCodePoint(last); high >= 0xd800 && high <= 0xdbff) {
      out.resize(out.size() - 3);
      unit = 0x10000 + ((high - 0xd800) << 10) + (unit - 0xdc00);
    }
  }
  AppendCodePoint(unit, out);
}

}  // namespace

std::optional<std::string> DecodeModifiedUtf8(std::string_view bytes) {
  if (std::ranges::all_of(bytes, [](uint8_t byte) { return byte != 0 && byte < 0x80; })) {
    return std::string(bytes);
  }
  std::string text;
  while (!bytes.empty()) {
    if (bytes.front() == '\0') return std::nullopt;
    const std::optional<uint32_t> unit = TryTakeCodePoint(bytes);
    if (!unit || *unit > 0xffff) return std::nullopt;
    AppendUnit(*unit, text);
  }
  return text;
}

Result<std::string> DecodeEscapes(std::string_view text) {
  std::string decoded;
  for (size_t at = text.find('\\'); at != text.npos; at = text.find('\\')) {
    decoded += text.substr(0, at);
    const std::string_view escape = text.substr(at, 6);
    const char* const end = escape.data() + escape.size();
    uint32_t unit = 0;
    if (escape.size() < 6 || escape[1] != 'u' ||
        std::from_chars(escape.data() + 2, end, unit, 16).ptr != end) {
      return Error{"a backslash must start \\uXXXX, at " + Quoted(text.substr(at)) +
                   ": separate packages with '/' or '.'"};
    }
    AppendUnit(unit, decoded);
    text.remove_prefix(at + escape.size());
  }
  decoded += text;
  return decoded;
}

}  // namespace gangway
