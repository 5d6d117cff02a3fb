// Tells what a file is, and which entries of an archive hold its classes.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "zip_archive.h"

namespace gangway {

enum class InputFormat : uint8_t { kClass, kDex, kZip, kJmod, kList };

// Enough of a file to tell its format, and where an archive starts in it.
struct FileEnds {
  static constexpr size_t kHeadSize = 4;
  // The records that end a zip archive, with the longest comment.
  static constexpr size_t kTailSize = 56 + 20 + 22 + 65535;

  static FileEnds Of(std::string_view bytes);

  std::string_view head;
  std::string_view tail;
  uint64_t size = 0;
};

// The contents decide. If they are unknown the name does, so that a damaged jar is reported as one.
InputFormat FormatOf(std::string_view name, const FileEnds& file);

// The bytes that an archive's offsets do not count: a jmod's magic, or a launcher that `cat` has
// put in front of a jar. It is at most the file's size.
uint64_t ArchiveStart(const FileEnds& file);

struct ZipDirectory {
  uint64_t archive_start = 0;  // What the archive's offsets count from, this one's too.
  uint64_t offset = 0;
  uint64_t size = 0;
};

// It lies within the file.
std::optional<ZipDirectory> FindZipDirectory(const FileEnds& file);

// An apk's classes.dex, classes2.dex, ..., and an aar's classes.jar and libs/*.jar. Assets may
// have such extensions too, and are often encrypted.
bool IsAndroidCode(std::string_view name);

// Whether a file in a folder or an archive is read.
bool HoldsClasses(std::string_view name);

// Leaves the entries that the package's runtime would load classes from.
void KeepCodeEntries(std::vector<ZipArchive::Entry>& entries, bool is_jmod);

}  // namespace gangway
