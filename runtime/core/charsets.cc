#include "charsets.h"

#include <algorithm>

#include "classes/java_text.h"
#include "text.h"

namespace gangway::host {
namespace {

constexpr char16_t kUndecodable = 0xfffd;

struct CharsetName {
  std::string_view name;
  Charset charset;
};

// The first for each is its own.
constexpr CharsetName kCharsetNames[] = {
    {"UTF-8", Charset::kUtf8},       {"ISO-8859-1", Charset::kLatin1},
    {"US-ASCII", Charset::kAscii},   {"UTF-16", Charset::kUtf16},
    {"UTF-16BE", Charset::kUtf16Be}, {"UTF-16LE", Charset::kUtf16Le},
    {"UTF8", Charset::kUtf8},        {"ISO8859_1", Charset::kLatin1},
    {"ISO8859-1", Charset::kLatin1}, {"ISO_8859_1", Charset::kLatin1},
    {"8859_1", Charset::kLatin1},    {"latin1", Charset::kLatin1},
    {"ASCII", Charset::kAscii},      {"US_ASCII", Charset::kAscii},
    {"UTF16", Charset::kUtf16},      {"ANSI_X3.4-1968", Charset::kAscii},
    {"UTF_16", Charset::kUtf16},     {"UTF_16BE", Charset::kUtf16Be},
    {"UTF_16LE", Charset::kUtf16Le}, {"UTF_8", Charset::kUtf8},
};

bool IsSurrogate(uint32_t unit) { return unit >= 0xd800 && unit < 0xe000; }
bool IsUtf16(Charset charset) { return charset >= Charset::kUtf16; }

void AppendCharacter(uint32_t character, std::u16string& out) {
  if (character < 0x10000) {
    out += IsSurrogate(character) ? kUndecodable : static_cast<char16_t>(character);
  } else {
    out += static_cast<char16_t>(0xd800 + ((character - 0x10000) >> 10));
    out += static_cast<char16_t>(0xdc00 + (character & 0x3ff));
  }
}

std::u16string WithoutLoneSurrogates(std::u16string_view chars) {
  std::u16string whole;
  while (!chars.empty()) AppendCharacter(TakeCharacter(chars), whole);
  return whole;
}

// The longest start of a sequence that could be right counts as one fault (Unicode, table 3-7).
uint32_t TakeUtf8(std::string_view& bytes) {
  const auto lead = static_cast<uint8_t>(bytes.front());
  bytes.remove_prefix(1);
  if (lead < 0x80) return lead;
  if (lead < 0xc2 || lead > 0xf4) return kUndecodable;
  const int following = lead < 0xe0 ? 1 : lead < 0xf0 ? 2 : 3;
  uint8_t low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  uint8_t high = lead == 0xf4 ? 0x8f : 0xbf;
  uint32_t character = lead & (0x3f >> following);
  for (int i = 0; i < following; ++i, low = 0x80, high = 0xbf) {
    const auto next = static_cast<uint8_t>(bytes.empty() ? 0 : bytes.front());
    if (next < low || next > high) return kUndecodable;
    character = character << 6 | (next & 0x3f);
    bytes.remove_prefix(1);
  }
  return character;
}

std::string EncodeUtf16(Charset charset, std::u16string_view chars) {
  std::string bytes = charset == Charset::kUtf16 && !chars.empty() ? "\xfe\xff" : "";
  const int first_shift = charset == Charset::kUtf16Le ? 0 : 8;
  for (const char16_t unit : WithoutLoneSurrogates(chars)) {
    bytes += static_cast<char>(unit >> first_shift);
    bytes += static_cast<char>(unit >> (8 - first_shift));
  }
  return bytes;
}

std::u16string DecodeUtf16(Charset charset, std::string_view bytes) {
  if (charset == Charset::kUtf16 && bytes.starts_with("\xff\xfe")) {
    return DecodeUtf16(Charset::kUtf16Le, bytes.substr(2));
  }
  if (charset == Charset::kUtf16 && bytes.starts_with("\xfe\xff")) bytes.remove_prefix(2);
  const size_t high = charset == Charset::kUtf16Le ? 1 : 0;
  std::u16string units;
  for (; bytes.size() >= 2; bytes.remove_prefix(2)) {
    units += static_cast<char16_t>(static_cast<uint8_t>(bytes[high]) << 8 |
                                   static_cast<uint8_t>(bytes[1 - high]));
  }
  if (!bytes.empty()) units += kUndecodable;
  return WithoutLoneSurrogates(units);
}

}  // namespace

std::optional<Charset> CharsetNamed(std::string_view name) {
  const std::string wanted = LowerCase(name);
  for (const CharsetName& known : kCharsetNames) {
    if (LowerCase(known.name) == wanted) return known.charset;
  }
  return std::nullopt;
}

std::string_view NameOf(Charset charset) {
  return std::ranges::find(kCharsetNames, charset, &CharsetName::charset)->name;
}

std::string Encode(Charset charset, std::u16string_view chars) {
  if (IsUtf16(charset)) return EncodeUtf16(charset, chars);
  const uint32_t last_byte = charset == Charset::kLatin1 ? 0xff : 0x7f;
  std::string bytes;
  while (!chars.empty()) {
    const uint32_t character = TakeCharacter(chars);
    if (charset == Charset::kUtf8 && !IsSurrogate(character)) {
      AppendCodePoint(character, bytes);
    } else {
      bytes += character <= last_byte ? static_cast<char>(character) : '?';
    }
  }
  return bytes;
}

std::u16string Decode(Charset charset, std::string_view bytes) {
  if (IsUtf16(charset)) return DecodeUtf16(charset, bytes);
  std::u16string chars;
  if (charset == Charset::kUtf8) {
    while (!bytes.empty()) AppendCharacter(TakeUtf8(bytes), chars);
  } else {
    for (const char signed_byte : bytes) {
      const auto byte = static_cast<uint8_t>(signed_byte);
      chars += byte < 0x80 || charset == Charset::kLatin1 ? char16_t{byte} : kUndecodable;
    }
  }
  return chars;
}

}  // namespace gangway::host
