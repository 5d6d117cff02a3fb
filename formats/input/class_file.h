// Class files, by chapter 4 of the JVM specification. This needs no archive library.
#pragma once

#include <string>
#include <string_view>

#include "class_info.h"

namespace gangway {

inline constexpr std::string_view kClassMagic = "\xca\xfe\xba\xbe";

// Takes any version. An error names the cause, and the caller adds the file.
Result<ClassInfo> ParseClassFile(std::string_view bytes);

// The same, and the result keeps the bytes as its `code`.
Result<ClassInfo> ParseClassWithCode(std::string bytes);

}  // namespace gangway
