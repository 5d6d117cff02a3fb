// Small helpers for names and messages.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <gangway/result.h>

namespace gangway {

// ASCII letters only.
std::string LowerCase(std::string_view text);

// The words of a text, between blanks or commas.
std::vector<std::string_view> WordsOf(std::string_view text);

// A user's text made fit for a one-line message: quoted, control characters escaped, cut if long.
std::string Quoted(std::string_view text);

// The same without the quotes and never cut, for the name of a file.
std::string OneLine(std::string_view text);

// Takes one character from the front of `text`, which is not empty, or leaves it alone if it is
// malformed there. Beside UTF-8 it reads Java's two additions: a surrogate, and zero in two bytes.
std::optional<uint32_t> TryTakeCodePoint(std::string_view& text);

// The same, but a byte that starts no character is taken, and stands for itself.
uint32_t TakeCodePoint(std::string_view& text);

// Appends UTF-8. A surrogate takes three bytes.
void AppendCodePoint(uint32_t code_point, std::string& out);

// A character that a reader takes for a space: ASCII's, the no-break space and Unicode's others.
bool IsBlank(uint32_t code_point);

// A character that shows as nothing or upsets a line: controls, direction marks, lone surrogates.
bool IsInvisible(uint32_t code_point);

// A list has these in a class or method name only as \uXXXX. As they are, they would mean something
// else, or be a slip that no one notices: `static,a/B.f()V` would name the class `static,a/B`.
constexpr bool IsListPunctuation(char c) {
  return c == '#' || c == '(' || c == ')' || c == ':' || c == ',' || c == '"' || c == '\'' ||
         c == '`' || c == '*' || c == '?' || c == '@';
}

// Java's strings are UTF-16 and may hold a surrogate with no partner, so the strict converters of
// Unicode libraries do not fit them. These functions give the UTF-8 that Method describes.

// The encoding of class and dex files (JVM specification, 4.4.7).
std::optional<std::string> DecodeModifiedUtf8(std::string_view bytes);

// Replaces each \uXXXX.
Result<std::string> DecodeEscapes(std::string_view text);

}  // namespace gangway
