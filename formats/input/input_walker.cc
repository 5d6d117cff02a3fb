#include "input_walker.h"

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "class_file.h"
#include "dex_file.h"
#include "errors.h"
#include "text.h"
#include "text_file.h"

namespace gangway {
namespace {

namespace fs = std::filesystem;
using ZipEntries = std::vector<ZipArchive::Entry>;

constexpr std::string_view kJmodMagic{"JM\1\0", 4};

// The Java that the host runtime is compared with, and the oldest whose folder a jar may have.
constexpr int kJavaRelease = 17;
constexpr int kOldestRelease = 8;

Error At(std::string_view place, const Error& error) { return ErrorIn(OneLine(place), error); }

enum class InputFormat : uint8_t { kClass, kDex, kArchive, kList };

InputFormat FormatByName(std::string_view name) {
  const size_t dot = name.rfind('.');
  const std::string extension = dot == name.npos ? "" : LowerCase(name.substr(dot + 1));
  if (extension == "class") return InputFormat::kClass;
  if (extension == "dex") return InputFormat::kDex;
  for (const std::string_view archive : {"jar", "jmod", "apk", "aar", "war", "zip"}) {
    if (extension == archive) return InputFormat::kArchive;
  }
  return InputFormat::kList;
}

// Whether a file in a folder or an archive is read. macOS keeps the attributes of B.class in
// ._B.class, and a zip file among classes is a resource, such as the sources.
bool HoldsClasses(std::string_view name) {
  if (name.substr(name.rfind('/') + 1).starts_with("._")) return false;
  return name.ends_with(".class") ||
         (FormatByName(name) != InputFormat::kList && !LowerCase(name).ends_with(".zip"));
}

// classes.dex, classes2.dex, ...
bool IsMainDex(std::string_view name) {
  constexpr std::string_view kStem = "classes";
  return name.starts_with(kStem) && name.ends_with(".dex") &&
         name.substr(name.find_first_not_of("0123456789", kStem.size())) == ".dex";
}

// android.jar has a manifest too, but plain class files.
bool IsAndroidPackage(const ZipArchive& archive) {
  return archive.Find("AndroidManifest.xml") &&
         (archive.Find("classes.dex") || archive.Find("classes.jar"));
}

// Assets may have such extensions too, and are often encrypted.
bool IsAndroidCode(std::string_view name) {
  return IsMainDex(name) || name == "classes.jar" ||
         (name.starts_with("libs/") && name.ends_with(".jar"));
}

ZipEntries CodeEntries(const ZipArchive& archive, bool is_jmod) {
  const bool is_android = IsAndroidPackage(archive);
  ZipEntries entries = archive.entries();
  std::erase_if(entries, [&](ZipArchive::Entry entry) {
    return (is_jmod && !entry.name.starts_with("classes/")) ||
           (is_android && !IsAndroidCode(entry.name)) || !HoldsClasses(entry.name);
  });
  return entries;
}

// Java takes the last, in any letter case.
Result<JarManifest> ManifestOf(const ZipArchive& jar, const std::string& place,
                               InputWalker& walker) {
  constexpr std::string_view kName = "meta-inf/manifest.mf";
  const auto found = std::find_if(jar.entries().rbegin(), jar.entries().rend(), [&](auto entry) {
    return entry.name.size() == kName.size() && LowerCase(entry.name) == kName;
  });
  if (found == jar.entries().rend()) return JarManifest();
  const Result<std::string> text = jar.Read(*found);
  const Status spent = text ? walker.Spend(text->size()) : text.error();
  if (!spent) return At((place + "!").append(found->name), spent.error());
  return JarManifest::Parse(*text);
}

std::vector<std::string> ClassRoots(bool is_jmod, bool is_multi_release) {
  std::vector<std::string> roots;
  for (int release = kJavaRelease; is_multi_release && release >= kOldestRelease; --release) {
    roots.push_back("META-INF/versions/" + std::to_string(release) + "/");
  }
  roots.emplace_back(is_jmod ? "classes/" : "");
  return roots;
}

Result<ByteSource> InMemory(Result<std::string> bytes) {
  if (!bytes) return bytes.error();
  return ByteSource::Of(*std::move(bytes));
}

}  // namespace

std::string InputName(const std::string& path) { return path == "-" ? "<stdin>" : path; }

Result<ByteSource> InputWalker::OpenAndHold(const std::string& path) {
  Result<InputFile> opened = InputFile::Open(path);
  if (!opened) return opened.error();
  const auto file = std::make_shared<InputFile>(*std::move(opened));
  return ByteSource{file->regular_size().value_or(0), std::bind_front(&InputFile::ReadAt, file)};
}

Status InputWalker::Walk(const std::string& path) {
  if (path.empty()) return Error{"the name of an input is empty"};
  std::error_code ignored;  // Opening the path reports it.
  const fs::file_status kind = path == "-" ? fs::file_status() : fs::status(path, ignored);
  if (fs::is_directory(kind)) {
    const Status stored = options_.on_store({FolderStore(path, options_.open)});
    std::set<std::string> seen;
    return stored ? WalkFolder(path, seen) : stored;
  }
  if (fs::is_regular_file(kind)) {
    files_.insert(path);
    return WalkFile(options_.open(path), {path});
  }
  Result<InputFile> stream = path == "-" ? InputFile::StandardInput() : InputFile::Open(path);
  return WalkFile(InMemory(stream ? stream->ReadRest(options_.limits.entry_size) : stream.error()),
                  {InputName(path)});
}

// Symbolic links are followed, as build systems make trees of them, but to each folder only once.
Status InputWalker::WalkFolder(const std::string& path, std::set<std::string>& seen) {
  std::error_code error;
  const fs::path real_path = fs::canonical(path, error);
  if (!error && !seen.insert(real_path.string()).second) return {};
  files_.insert(path);
  std::set<fs::path> children;
  for (fs::directory_iterator it(path, error), end; !error && it != end; it.increment(error)) {
    children.insert(it->path());
  }
  if (error) return At(path, ErrnoError("cannot read the folder", error.value()));
  for (const fs::path& child : children) {
    if (Status status = Tolerate(WalkChild(child.string(), seen)); !status) return status;
  }
  return {};
}

Status InputWalker::WalkChild(const std::string& path, std::set<std::string>& seen) {
  std::error_code error;
  const fs::file_status kind = fs::status(path, error);
  if (fs::is_directory(kind)) return WalkFolder(path, seen);
  // It may be a folder, and to pass over it would lose its methods in silence.
  if (error == std::errc::permission_denied || error == std::errc::filename_too_long) {
    return At(path, ErrnoError("cannot open it", error.value()));
  }
  if (!HoldsClasses(path)) return {};
  // Opening a pipe would wait for ever.
  if (fs::is_other(kind)) return At(path, Error{"it is not a regular file"});
  files_.insert(path);
  if (!path.ends_with(".class")) return WalkFile(options_.open(path), {path, true});
  if (const uint64_t size = fs::file_size(path, error); !error) {
    if (Status spent = Spend(size); !spent) return At(path, spent.error());
  }
  return options_.on_store({ClassFileStore(path, options_.open), true});
}

// The contents decide. If they are unknown the name does, so that a damaged jar is reported as one.
Status InputWalker::WalkFile(const Result<ByteSource>& file, const Place& place) {
  const Result<std::string> head = file ? file->Read(0, 4) : file.error();
  if (!head) return At(place.name, head.error());
  const InputFormat format = *head == kClassMagic ? InputFormat::kClass
                             : *head == kDexMagic ? InputFormat::kDex
                                                  : FormatByName(place.name);
  if (*head != kClassMagic && *head != kDexMagic) {
    // An archive on disk may be of any size, since only its code is read.
    const auto archive = ZipArchive::Open(*file, options_.limits.entry_size);
    if (archive) return WalkArchive(*archive, *head == kJmodMagic, place);
    if (format == InputFormat::kArchive || *head == kJmodMagic || *head == "PK\3\4") {
      return At(place.name, archive.error());
    }
  }
  Result<std::string> bytes = file->ReadAll(options_.limits.entry_size);
  if (!bytes) return At(place.name, bytes.error());
  if (Status s = Spend(place.depth == 0 ? file->size : 0); !s) return At(place.name, s.error());
  if (format == InputFormat::kList) return options_.on_list(*bytes, place.name);

  Result<StorePointer> store = format == InputFormat::kDex
                                   ? DexStore(*std::move(bytes), place.name, options_.indexes)
                                   : SingleClassStore(*bytes, place.name);
  if (!store) return At(place.name, store.error());
  return options_.on_store({*std::move(store), place.is_buried});
}

Status InputWalker::WalkArchive(const std::shared_ptr<const ZipArchive>& archive, bool is_jmod,
                                const Place& place) {
  if (const int limit = options_.limits.nesting; place.depth >= limit) {
    return At(place.name, {"archives nest deeper than the limit of " + std::to_string(limit)});
  }
  auto place_of = [&, is_android = IsAndroidPackage(*archive)](ZipArchive::Entry entry) {
    const bool is_loaded = is_android || IsMainDex(entry.name);
    return Place{(place.name + "!").append(entry.name), place.is_buried || !is_loaded,
                 place.depth + 1};
  };
  ZipEntries class_files;
  ZipEntries containers;
  // The declared sizes are binding, so an archive past a limit is refused before any is expanded.
  for (const ZipArchive::Entry entry : CodeEntries(*archive, is_jmod)) {
    const bool is_class = entry.name.ends_with(".class");
    if (!is_class && !options_.digs && place_of(entry).is_buried) continue;
    const Result<uint64_t> size = archive->SizeOf(entry);
    if (const Status spent = size ? Spend(*size) : size.error(); spent) {
      (is_class ? class_files : containers).push_back(entry);
    } else if (Status s = Tolerate(At(place_of(entry).name, spent.error())); !s) {
      return s;
    }
  }
  Result<JarManifest> manifest = is_jmod ? JarManifest() : ManifestOf(*archive, place.name, *this);
  if (!manifest) return manifest.error();
  if (place.depth != 0) manifest->class_path.clear();
  for (std::string& named : manifest->class_path) {
    named = (fs::path(place.name).parent_path() / named).lexically_normal().string();
  }
  const Status stored =
      options_.on_store({ArchiveStore(archive, ClassRoots(is_jmod, manifest->is_multi_release),
                                      std::move(class_files), place.name),
                         place.is_buried, is_jmod, std::move(manifest->class_path)});
  if (!stored) return stored.error();

  // As Android loads them: classes.dex, classes2.dex, ..., classes10.dex.
  std::ranges::sort(containers, {}, [](auto entry) {
    return std::pair(IsMainDex(entry.name) ? entry.name.size() : SIZE_MAX, entry.name);
  });
  for (const ZipArchive::Entry entry : containers) {
    if (Status s = Tolerate(WalkFile(InMemory(archive->Read(entry)), place_of(entry))); !s)
      return s;
  }
  return {};
}

Status InputWalker::Spend(uint64_t size) {
  if (const uint64_t limit = options_.limits.total_size; size > limit - spent_) {
    return Error{"the inputs expand past the limit of " + SizeText(limit) + " in all"};
  }
  spent_ += size;
  return {};
}

}  // namespace gangway
