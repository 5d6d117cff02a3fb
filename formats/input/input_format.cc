#include "input_format.h"

#include <algorithm>
#include <optional>

#include "byte_reader.h"
#include "class_file.h"
#include "dex_file.h"
#include "text.h"

namespace gangway {
namespace {

constexpr std::string_view kJmodMagic{"JM\1\0", 4};
constexpr std::string_view kZipEntry = "PK\3\4";
constexpr std::string_view kZipEnd = "PK\5\6";

// Where the "end of central directory record" is, if it and its comment finish the file.
std::optional<size_t> FindZipEnd(std::string_view tail) {
  constexpr size_t kSize = 22;
  if (tail.size() < kSize) return std::nullopt;
  for (size_t at = tail.size() - kSize; (at = tail.rfind(kZipEnd, at)) != tail.npos; --at) {
    if (at + kSize + NumberAt(tail, at + 20, 2) == tail.size()) return at;
    if (at == 0) break;
  }
  return std::nullopt;
}

InputFormat FormatByName(std::string_view name) {
  const size_t dot = name.rfind('.');
  const std::string extension = dot == name.npos ? "" : LowerCase(name.substr(dot + 1));
  if (extension == "class") return InputFormat::kClass;
  if (extension == "dex") return InputFormat::kDex;
  for (const std::string_view archive : {"jar", "jmod", "apk", "aar", "war", "zip"}) {
    if (extension == archive) return InputFormat::kZip;
  }
  return InputFormat::kList;
}

}  // namespace

// Java's tools count offsets from the directory's real place, which is just before the end records
// (APPNOTE.TXT, 4.3.14 to 4.3.16).
std::optional<ZipDirectory> FindZipDirectory(const FileEnds& file) {
  constexpr size_t kZip64Records = 56 + 20;
  const std::string_view tail = file.tail;
  const std::optional<size_t> end = FindZipEnd(tail);
  if (!end) return std::nullopt;
  const bool is_zip64 =
      *end >= kZip64Records && tail.substr(*end - kZip64Records).starts_with("PK\6\6");
  const size_t at = is_zip64 ? *end - kZip64Records : *end;
  const uint64_t size = is_zip64 ? NumberAt(tail, at + 40, 8) : NumberAt(tail, at + 12, 4);
  const uint64_t offset = is_zip64 ? NumberAt(tail, at + 48, 8) : NumberAt(tail, at + 16, 4);
  const uint64_t directory_end = file.size - tail.size() + at;
  if (size > directory_end || offset > directory_end - size) return std::nullopt;
  return ZipDirectory{directory_end - size - offset, offset, size};
}

bool IsAndroidCode(std::string_view name) {
  if (name == "classes.jar" || (name.starts_with("libs/") && name.ends_with(".jar"))) return true;
  constexpr std::string_view kStem = "classes";
  if (!name.starts_with(kStem) || !name.ends_with(".dex")) return false;
  return name.substr(name.find_first_not_of("0123456789", kStem.size())) == ".dex";
}

FileEnds FileEnds::Of(std::string_view bytes) {
  return {bytes.substr(0, kHeadSize),
          bytes.substr(bytes.size() - std::min(bytes.size(), kTailSize)), bytes.size()};
}

InputFormat FormatOf(std::string_view name, const FileEnds& file) {
  if (file.head.starts_with(kClassMagic)) return InputFormat::kClass;
  if (file.head.starts_with(kDexMagic)) return InputFormat::kDex;
  if (file.head == kJmodMagic) return InputFormat::kJmod;
  if (file.head == kZipEntry || file.head == kZipEnd || FindZipDirectory(file)) {
    return InputFormat::kZip;
  }
  return FormatByName(name);
}

uint64_t ArchiveStart(const FileEnds& file) {
  if (file.head == kJmodMagic) return kJmodMagic.size();
  // Such a file that is cut short may end with an archive that is stored in it.
  if (file.head == kZipEntry) return 0;
  return FindZipDirectory(file).value_or(ZipDirectory{}).archive_start;
}

bool HoldsClasses(std::string_view name) {
  // macOS keeps the attributes of B.class in ._B.class.
  if (name.substr(name.rfind('/') + 1).starts_with("._")) return false;
  // A zip file among classes is a resource, such as the sources.
  return FormatByName(name) != InputFormat::kList && !LowerCase(name).ends_with(".zip");
}

void KeepCodeEntries(std::vector<ZipArchive::Entry>& entries, bool is_jmod) {
  auto has = [&](std::string_view name) {
    return std::ranges::find(entries, name, &ZipArchive::Entry::name) != entries.end();
  };
  // android.jar has a manifest too, but plain class files.
  const bool is_android = has("AndroidManifest.xml") && (has("classes.dex") || has("classes.jar"));
  std::erase_if(entries, [&](const ZipArchive::Entry& entry) {
    if (is_jmod && !entry.name.starts_with("classes/")) return true;
    if (is_android && !IsAndroidCode(entry.name)) return true;
    return !HoldsClasses(entry.name);
  });
}

}  // namespace gangway
