// Java's text: UTF-16 that may hold lone surrogates, and the two UTF-8 forms that carry it.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace gangway::host {

// Takes standard and modified UTF-8 alike, as libraries pass both. Any other byte becomes U+FFFD.
std::u16string ToUtf16(std::string_view text);

// From the front of text that is not empty. A surrogate with no partner is returned as it is.
uint32_t TakeCharacter(std::u16string_view& chars);

// A lone surrogate keeps its three-byte form, as in gangway::Method.
std::string ToUtf8(std::u16string_view text);

// Zero takes two bytes, and each half of a surrogate pair three.
size_t ModifiedUtf8Length(std::u16string_view text);
void WriteModifiedUtf8(std::u16string_view text, std::span<char> out);  // Of just that length.

// Text that is all ASCII has a unit of UTF-16 for each byte.
bool IsAscii(std::string_view text);
void WidenAscii(std::string_view text, char16_t* out);

// A name that was passed to a JNI function, as the runtime spells it.
std::string FromJniName(const char* name);

// java/lang/String as java.lang.String.
std::string WithDots(std::string class_name);

}  // namespace gangway::host
