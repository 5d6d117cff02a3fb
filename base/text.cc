#include "text.h"

#include <algorithm>
#include <bit>
#include <iterator>

#include <utf8cpp/utf8/unchecked.h>

namespace gangway {
namespace {

void AppendPrintable(unsigned char c, std::string& out) {
  constexpr std::string_view kHex = "0123456789abcdef";
  if (c < 0x20 || c == 0x7f) {
    out += {'\\', 'x', kHex[c >> 4], kHex[c & 15]};
  } else {
    out += static_cast<char>(c);
  }
}

// The sequences that Java writes and Unicode forbids (JVM specification, 4.4.7).
bool IsJavaOnly(std::string_view sequence) {
  const auto continues = [](char byte) { return (byte & 0xc0) == 0x80; };
  return sequence == "\xc0\x80" || (sequence.size() == 3 && sequence[0] == '\xed' &&
                                    continues(sequence[1]) && continues(sequence[2]));
}

}  // namespace

std::string LowerCase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return lower;
}

std::vector<std::string_view> WordsOf(std::string_view text) {
  constexpr std::string_view kSeparators = " \t\r\n,";
  std::vector<std::string_view> words;
  for (size_t end = 0, at; (at = text.find_first_not_of(kSeparators, end)) != text.npos;) {
    end = text.find_first_of(kSeparators, at);
    words.push_back(text.substr(at, end - at));
  }
  return words;
}

std::string Quoted(std::string_view text) {
  constexpr size_t kLongest = 200;
  std::string quoted = "'";
  for (const unsigned char c : text) {
    const bool continues_a_character = (c & 0xc0) == 0x80;
    if (quoted.size() > kLongest + (continues_a_character ? 3 : 0)) return quoted + "...'";
    AppendPrintable(c, quoted);
  }
  return quoted + "'";
}

std::string OneLine(std::string_view text) {
  std::string line;
  for (const char c : text) AppendPrintable(c, line);
  return line;
}

std::optional<uint32_t> TryTakeCodePoint(std::string_view& text) {
  const auto lead = static_cast<uint8_t>(text.front());
  const std::string_view sequence = text.substr(0, std::max(std::countl_one(lead), 1));
  if (lead >= 0x80 && !utf8::is_valid(sequence.begin(), sequence.end()) && !IsJavaOnly(sequence)) {
    return std::nullopt;
  }
  text.remove_prefix(sequence.size());
  return utf8::unchecked::peek_next(sequence.begin());
}

uint32_t TakeCodePoint(std::string_view& text) {
  if (const std::optional<uint32_t> code_point = TryTakeCodePoint(text)) return *code_point;
  const auto byte = static_cast<uint8_t>(text.front());
  text.remove_prefix(1);
  return byte;
}

void AppendCodePoint(uint32_t code_point, std::string& out) {
  utf8::unchecked::append(code_point, std::back_inserter(out));
}

bool IsBlank(uint32_t code_point) {
  const uint32_t c = code_point;
  if (c < 0x80) return c == ' ' || c == '\t' || c == '\v' || c == '\f';
  return c == 0xa0 || c == 0x1680 || (c >= 0x2000 && c <= 0x200a) || c == 0x202f || c == 0x205f ||
         c == 0x3000;
}

bool IsInvisible(uint32_t code_point) {
  const uint32_t c = code_point;
  if (c < 0xa0) return c < 0x20 || c >= 0x7f;
  return c == 0xad || (c >= 0x200b && c <= 0x200f) || (c >= 0x2028 && c <= 0x202e) ||
         (c >= 0x2060 && c <= 0x206f) || (c >= 0xd800 && c <= 0xdfff) || c == 0xfeff;
}

}  // namespace gangway
