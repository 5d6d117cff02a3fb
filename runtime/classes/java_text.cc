#include "java_text.h"

#include <algorithm>
#include <cstdint>
#include <optional>

#include "text.h"

namespace gangway::host {
namespace {

constexpr char32_t kReplacement = 0xfffd;

char32_t TakeOrReplace(std::string_view& text) {
  if (const std::optional<uint32_t> code_point = TryTakeCodePoint(text)) return *code_point;
  text.remove_prefix(1);
  return kReplacement;
}

size_t ModifiedLength(char32_t unit) { return unit != 0 && unit < 0x80 ? 1 : unit < 0x800 ? 2 : 3; }

}  // namespace

std::u16string ToUtf16(std::string_view text) {
  std::u16string out;
  out.reserve(text.size());
  while (!text.empty()) {
    char32_t c = TakeOrReplace(text);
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
      AppendCodePoint(0x10000 + ((unit & 0x3ff) << 10 | (text[++i] & 0x3ff)), out);
    } else {
      AppendCodePoint(unit, out);
    }
  }
  return out;
}

std::string ToModifiedUtf8(std::u16string_view text) {
  std::string out;
  out.reserve(text.size());
  for (const char16_t unit : text) {
    if (unit == 0) {
      out += "\xc0\x80";
    } else {
      AppendCodePoint(unit, out);
    }
  }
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
