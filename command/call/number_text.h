// Numbers and booleans as `gangway call` reads and prints them. `type` is for messages: "an int".
#pragma once

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <limits>
#include <string>
#include <string_view>
#include <type_traits>

#include <gangway/result.h>

#include "text.h"

namespace gangway {

// Whether the whole text is a number in range.
template <typename T>
bool ReadNumber(std::string_view text, T& number, auto... base) {
  const char* end = text.data() + text.size();
  const std::from_chars_result read = std::from_chars(text.data(), end, number, base...);
  return read.ec == std::errc() && read.ptr == end;
}

// As in Java, hexadecimal gives the bits, so 0xffffffff is the int -1.
template <typename T>
Result<T> ParseInteger(std::string_view word, std::string_view type) {
  T number = 0;
  std::make_unsigned_t<T> bits = 0;
  if (word.starts_with("0x") || word.starts_with("0X")) {
    if (ReadNumber(word.substr(2), bits, 16)) return static_cast<T>(bits);
  } else if (ReadNumber(word, number, 10)) {
    return number;
  }
  return Error{fmt::format("{} is not {}: give a whole number from {} to {}", Quoted(word), type,
                           +std::numeric_limits<T>::min(), +std::numeric_limits<T>::max())};
}

template <typename T>
Result<T> ParseReal(std::string_view word, std::string_view type) {
  if (T number = 0; ReadNumber(word, number)) return number;
  return Error{fmt::format("{} is not {}: give a number in its range, such as 1.5, -2e-3 or NaN",
                           Quoted(word), type)};
}

inline Result<bool> ParseBoolean(std::string_view word) {
  const std::string lower = LowerCase(word);
  if (lower == "true" || lower == "false") return lower == "true";
  return Error{Quoted(word) + " is not a boolean: give true or false"};
}

// The shortest text that reads back the same, with Java's names for what is not finite.
template <typename T>
std::string RealText(T number) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number < 0 ? "-Infinity" : "Infinity";
  return fmt::format("{}", number);
}

}  // namespace gangway
