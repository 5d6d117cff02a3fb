#include "java_text.h"

#include <algorithm>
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

// Not zero, which takes two bytes.
bool TakesOneByte(char16_t unit) { return static_cast<char16_t>(unit - 1) < 0x7f; }

// Most text is ASCII. It is tested and converted in runs of 16 bytes, which compilers turn into a
// few vector instructions. The last run overlaps the one before.
template <typename Unit>
constexpr size_t kTextRun = 16 / sizeof(Unit);

template <typename Unit>
bool IsEachBelow128(const Unit* units, size_t size, auto bits_of) {
  constexpr size_t kRun = kTextRun<Unit>;
  Unit bits = 0;
  if (size < kRun) {
    for (size_t i = 0; i < size; ++i) bits |= bits_of(units[i]);
    return bits < 0x80;
  }
  Unit lanes[kRun];
  for (size_t i = 0; i < kRun; ++i) lanes[i] = bits_of(units[size - kRun + i]);
  for (size_t start = 0; start + kRun < size; start += kRun) {
    for (size_t i = 0; i < kRun; ++i) lanes[i] |= bits_of(units[start + i]);
  }
  for (const Unit lane : lanes) bits |= lane;
  return bits < 0x80;
}

template <size_t kRun, typename From, typename To>
void ConvertRun(const From* from, To* to) {
  From run[kRun];  // A copy, which cannot overlap `to`.
  std::memcpy(run, from, sizeof(run));
  for (size_t i = 0; i < kRun; ++i) to[i] = static_cast<To>(run[i]);
}

template <typename From, typename To>
void ConvertAscii(const From* from, size_t size, To* to) {
  constexpr size_t kRun = kTextRun<char>;
  if (size < kRun) {
    std::copy_n(from, size, to);
    return;
  }
  for (size_t i = 0; i + kRun < size; i += kRun) ConvertRun<kRun>(from + i, to + i);
  ConvertRun<kRun>(from + size - kRun, to + size - kRun);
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
  return IsEachBelow128(reinterpret_cast<const uint8_t*>(text.data()), text.size(),
                        [](uint8_t byte) { return byte; });
}

void WidenAscii(std::string_view text, char16_t* out) {
  ConvertAscii(reinterpret_cast<const uint8_t*>(text.data()), text.size(), out);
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

uint32_t TakeCharacter(std::u16string_view& chars) {
  const uint32_t unit = chars.front();
  const bool is_pair =
      (unit & 0xfc00) == 0xd800 && chars.size() > 1 && (chars[1] & 0xfc00) == 0xdc00;
  const uint32_t character = is_pair ? 0x10000 + ((unit & 0x3ff) << 10 | (chars[1] & 0x3ff)) : unit;
  chars.remove_prefix(is_pair ? 2 : 1);
  return character;
}

std::string ToUtf8(std::u16string_view text) {
  std::string out;
  out.reserve(text.size());
  while (!text.empty()) AppendCodePoint(TakeCharacter(text), out);
  return out;
}

size_t ModifiedUtf8Length(std::u16string_view text) {
  size_t length = text.size();
  auto bits_of = [](char16_t unit) { return static_cast<char16_t>(unit | (unit - 1)); };
  if (IsEachBelow128(text.data(), text.size(), bits_of)) return length;
  for (const char16_t unit : text) {
    if (!TakesOneByte(unit)) length += unit < 0x800 ? 1 : 2;
  }
  return length;
}

void WriteModifiedUtf8(std::u16string_view text, std::span<char> out) {
  char* next = out.data();
  if (out.size() == text.size()) return ConvertAscii(text.data(), text.size(), next);
  for (const char16_t unit : text) next = WriteUnit(unit, next);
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
