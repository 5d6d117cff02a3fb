// What the calls of JNI natives and of C functions share.
#pragma once

#include <charconv>
#include <string>
#include <string_view>

#include <gangway/method.h>

namespace gangway {

// Whether the whole text is a number in range.
template <typename T>
bool ReadNumber(std::string_view text, T& number, auto... base) {
  const char* end = text.data() + text.size();
  const std::from_chars_result read = std::from_chars(text.data(), end, number, base...);
  return read.ec == std::errc() && read.ptr == end;
}

// A number or a boolean, as its bytes on this machine. `type` is for messages: "an int".
Status ReadScalar(CScalar scalar, std::string_view word, std::string_view type, void* to);
std::string ScalarText(CScalar scalar, const void* from);

// The FILE of an argument `@FILE`.
Result<std::string> ReadArgumentFile(const std::string& path);

Status CheckArgumentCount(const Method& method, size_t wanted, size_t given);

// On standard error.
void PrintErrno(int number);

}  // namespace gangway
