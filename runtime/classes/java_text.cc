#include "java_text.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

namespace gangway::host {
namespace {

constexpr char32_t kReplacement = 0xfffd;

// Returns the length of the sequence at the front, or zero if it is malformed.
size_t DecodeSequence(std::string_view text, char32_t& code_point) {
  constexpr std::array<char32_t, 5> kSmallest = {0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<uint8_t>(text.front());
  const size_t length = std::countl_one(lead);
  code_point = lead & (0x7f >> length);
  if (length == 0) return 1;
  if (length == 1 || length > 4 || length > text.size()) return 0;
  for (const char byte : text.substr(1, length - 1)) {
    if ((byte & 0xc0) != 0x80) return 0;
    code_point = code_point << 6 | (byte & 0x3f);
  }
  const bool is_modified_zero = length == 2 && code_point == 0;
  return is_modified_zero || (code_point >= kSmallest[length] && code_point <= 0x10ffff) ? length
                                                                                         : 0;
}

size_t ModifiedLength(char32_t unit) { return unit != 0 && unit < 0x80 ? 1 : unit < 0x800 ? 2 : 3; }

void AppendSequence(char32_t code_point, size_t length, std::string& out) {
  const uint32_t lead = length == 1 ? 0 : 0xff00 >> length;
  out += static_cast<char>(lead | code_point >> 6 * (length - 1));
  while (--length > 0) out += static_cast<char>(0x80 | (code_point >> 6 * (length - 1) & 0x3f));
}

}  // namespace

std::u16string ToUtf16(std::string_view text) {
  std::u16string out;
  out.reserve(text.size());
  while (!text.empty()) {
    char32_t c = 0;
    const size_t length = DecodeSequence(text, c);
    if (length == 0) c = kReplacement;
    text.remove_prefix(std::max<size_t>(length, 1));
    if (c >= 0x10000) {
      out += static_cast<char16_t>(0xd800 + ((c - 0x10000) >> 10));
      c = 0xdc00 + (c & 0x3ff);
    }
    out += static_cast<char16_t>(c);
  }
  return out;
}

std::string ToUtf8(std::u16string_view text) {
  std::string out;
  out.reserve(text.size());
  for (size_t i = 0; i < text.size(); ++i) {
    const char32_t unit = text[i];
    if ((unit & 0xfc00) == 0xd800 && i + 1 < text.size() && (text[i + 1] & 0xfc00) == 0xdc00) {
      AppendSequence(0x10000 + ((unit & 0x3ff) << 10 | (text[++i] & 0x3ff)), 4, out);
    } else {
      AppendSequence(unit, unit == 0 ? 1 : ModifiedLength(unit), out);
    }
  }
  return out;
}

std::string ToModifiedUtf8(std::u16string_view text) {
  std::string out;
  out.reserve(text.size());
  for (const char16_t unit : text) AppendSequence(unit, ModifiedLength(unit), out);
  return out;
}

size_t ModifiedUtf8Length(std::u16string_view text) {
  size_t length = 0;
  for (const char16_t unit : text) length += ModifiedLength(unit);
  return length;
}

std::string FromJniName(const char* name) {
  const std::string_view text = name ? name : "";
  const bool is_ascii = std::ranges::all_of(text, [](char c) { return (c & 0x80) == 0; });
  return is_ascii ? std::string(text) : ToUtf8(ToUtf16(text));
}

std::string WithDots(std::string class_name) {
  std::ranges::replace(class_name, '/', '.');
  return class_name;
}

}  // namespace gangway::host
