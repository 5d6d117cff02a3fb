// Tells what a file is, and which entries of an archive hold its classes.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "zip_archive.h"

namespace gangway {

enum class InputFormat : uint8_t { kClass, kDex, kZip, kJmod, kList };

// A jmod is these bytes and then a zip archive, whose offsets do not count them.
inline constexpr std::string_view kJmodMagic{"JM\1\0", 4};
inline constexpr size_t kMagicSize = 4;

// The first bytes decide. If they are unknown the name does, so that a damaged jar is reported as
// one, and a jar that starts with a launcher script is read.
InputFormat FormatOf(std::string_view name, std::string_view first_bytes);

// Whether a file in a folder or an archive is read.
bool HoldsClasses(std::string_view name);

// Leaves the entries that the package's runtime would load classes from.
void KeepCodeEntries(std::vector<ZipArchive::Entry>& entries, bool is_jmod);

}  // namespace gangway
