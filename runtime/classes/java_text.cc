#include "java_text.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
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

// Most text is ASCII. It is tested and converted in runs of a fixed length, which compilers
// turn into a few vector instructions.
constexpr size_t kTextRun = 16;

// Not zero, which takes two bytes.
bool TakesOneByte(char16_t unit) { return static_cast<char16_t>(unit - 1) < 0x7f; }

bool RunTakesOneByteEach(const char16_t* units) {
  char16_t bits = 0;
  for (size_t i = 0; i < kTextRun; ++i) bits |= units[i] | static_cast<char16_t>(units[i] - 1);
  return bits < 0x80;
}

template <typename From, typename To>
void ConvertRun(const From* __restrict from, To* __restrict to) {
  for (size_t i = 0; i < kTextRun; ++i) to[i] = static_cast<To>(from[i]);
}

char* WriteUnit(char16_t unit, char* out) {
  if (TakesOneByte(unit)) {
    *out++ = static_cast<char>(unit);
    return out;
  }
  if (unit < 0x800) {
    *out++ = static_cast<char>(0xc0 | unit >> 6);
  } else {
    *out++ = static_cast<char>(0xe0 | unit >> 12);
    *out++ = static_cast<char>(0x80 | (unit >> 6 & 0x3f));
  }
  *out++ = static_cast<char>(0x80 | (unit & 0x3f));
  return out;
}

}  // namespace

bool IsAscii(std::string_view text) {
  uint64_t bits = 0;
  size_t i = 0;
  for (uint64_t word = 0; i + sizeof(word) <= text.size(); i += sizeof(word)) {
    std::memcpy(&word, &text[i], sizeof(word));
    bits |= word;
  }
  for (; i < text.size(); ++i) bits |= static_cast<uint8_t>(text[i]);
  return (bits & 0x8080'8080'8080'8080) == 0;
}

void WidenAscii(std::string_view text, char16_t* out) {
  const auto* const bytes = reinterpret_cast<const uint8_t*>(text.data());
  size_t i = 0;
  for (; i + kTextRun <= text.size(); i += kTextRun) ConvertRun(bytes + i, out + i);
  for (; i < text.size(); ++i) out[i] = bytes[i];
}

std::u16string ToUtf16(std::string_view text) {
  std::u16string units(text.size(), 0);
  char16_t* out = units.data();
  while (!text.empty()) {
    char32_t c = static_cast<uint8_t>(text.front());
    if (c < 0x80) {
      text.remove_prefix(1);
    } else if (c = TakeOrReplace(text); c >= 0x10000) {
      *out++ = static_cast<char16_t>(0xd800 + ((c - 0x10000) >> 10));
      c = 0xdc00 + (c & 0x3ff);
    }
    *out++ = static_cast<char16_t>(c);
  }
  units.resize(out - units.data());
  return units;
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
  std::string out(ModifiedUtf8Length(text), 0);
  WriteModifiedUtf8(text, out.data());
  return out;
}

size_t ModifiedUtf8Length(std::u16string_view text) {
  size_t length = text.size();
  for (size_t i = 0; i < text.size(); i += kTextRun) {
    if (i + kTextRun <= text.size() && RunTakesOneByteEach(&text[i])) continue;
    for (const char16_t unit : text.substr(i, kTextRun)) {
      if (!TakesOneByte(unit)) length += unit < 0x800 ? 1 : 2;
    }
  }
  return length;
}

char* WriteModifiedUtf8(std::u16string_view text, char* out) {
  for (size_t i = 0; i < text.size(); i += kTextRun) {
    if (i + kTextRun <= text.size() && RunTakesOneByteEach(&text[i])) {
      ConvertRun(&text[i], out);
      out += kTextRun;
    } else {
      for (const char16_t unit : text.substr(i, kTextRun)) out = WriteUnit(unit, out);
    }
  }
  return out;
}

std::string FromJniName(const char* name) {
  const std::string_view text = name ? name : "";
  return IsAscii(text) ? std::string(text) : ToUtf8(ToUtf16(text));
}

std::string WithDots(std::string class_name) {
  std::ranges::replace(class_name, '/', '.');
  return class_name;
}

}  // namespace gangway::host
