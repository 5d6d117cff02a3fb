// Java's strings are UTF-16 and may hold a surrogate with no partner, so the strict converters of
// Unicode libraries do not fit them. These functions give the UTF-8 that Method describes.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <gangway/result.h>

namespace gangway {

// The encoding of class and dex files (JVM specification, 4.4.7).
std::optional<std::string> DecodeModifiedUtf8(std::string_view bytes);

// Replaces each \uXXXX.
Result<std::string> DecodeEscapes(std::string_view text);

}  // namespace gangway
