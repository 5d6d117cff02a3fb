#include "input_format.h"

#include <algorithm>

#include "class_file.h"
#include "dex_file.h"
#include "text.h"

namespace gangway {
namespace {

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

// An apk's classes.dex, classes2.dex, ..., and an aar's classes.jar and libs/*.jar. Assets may
// have such extensions too, and are often encrypted.
bool IsAndroidCode(std::string_view name) {
  if (name == "classes.jar" || (name.starts_with("libs/") && name.ends_with(".jar"))) return true;
  constexpr std::string_view kStem = "classes";
  if (!name.starts_with(kStem) || !name.ends_with(".dex")) return false;
  return name.substr(name.find_first_not_of("0123456789", kStem.size())) == ".dex";
}

}  // namespace

InputFormat FormatOf(std::string_view name, std::string_view first_bytes) {
  if (first_bytes.starts_with(kClassMagic)) return InputFormat::kClass;
  if (first_bytes.starts_with(kDexMagic)) return InputFormat::kDex;
  if (first_bytes.starts_with(kJmodMagic)) return InputFormat::kJmod;
  if (first_bytes.starts_with("PK\3\4") || first_bytes.starts_with("PK\5\6")) {
    return InputFormat::kZip;
  }
  return FormatByName(name);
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
