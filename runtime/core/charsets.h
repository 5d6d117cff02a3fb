// The six charsets that every Java platform has.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gangway::host {

enum class Charset : uint8_t { kUtf8, kLatin1, kAscii, kUtf16, kUtf16Be, kUtf16Le };

// By its name or a common alias, in any case.
std::optional<Charset> CharsetNamed(std::string_view name);
std::string_view NameOf(Charset charset);

// As String does it: what cannot be encoded becomes `?`, or U+FFFD in UTF-16, and what cannot be
// decoded U+FFFD.
std::string Encode(Charset charset, std::u16string_view chars);
std::u16string Decode(Charset charset, std::string_view bytes);

}  // namespace gangway::host
