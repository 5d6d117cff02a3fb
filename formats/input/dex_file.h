// Android's Dalvik Executable format, versions 035 to 041.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "class_info.h"

namespace gangway {

inline constexpr std::string_view kDexMagic = "dex\n";

// Visits the classes that the file defines, in every part of a version 041 container. An error
// names the cause, and the caller adds the file.
Status ParseDexFile(std::string_view bytes, const ClassVisitor& visit);

// For reading one class at a time.
struct DexPlace {
  uint64_t header;
  uint32_t index;
};
using DexPlaces = std::map<std::string, DexPlace, std::less<>>;
Result<DexPlaces> ListDexClasses(std::string_view bytes);
Result<ClassInfo> ParseDexClass(std::string_view bytes, DexPlace place);

}  // namespace gangway
