// Android's Dalvik Executable format, versions 035 to 041.
#pragma once

#include <string_view>

#include <gangway/result.h>

#include "class_info.h"

namespace gangway {

inline constexpr std::string_view kDexMagic = "dex\n";

// Visits the classes that the file defines, in every part of a version 041 container. An error
// names the cause, and the caller adds the file.
Status ParseDexFile(std::string_view bytes, const ClassVisitor& visit);

}  // namespace gangway
