#include "class_index.h"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <sstream>

#include "errors.h"
#include "failures.h"
#include "input_format.h"
#include "method_list.h"
#include "text.h"
#include "text_file.h"

namespace gangway::host {
namespace {

namespace fs = std::filesystem;

constexpr int kLongestManifestChain = 100;

// A pipe can be neither mapped nor read again.
Result<os::SharedBytes> ReadStream(Result<InputFile> file, uint64_t limit) {
  const auto bytes = std::make_shared<std::string>();
  if (Status read = file ? file->ReadRest(limit, *bytes) : file.error(); !read) return read.error();
  return os::SharedBytes{*bytes, bytes};
}

std::string WithoutPercentEscapes(std::string_view url) {
  std::string path;
  for (; !url.empty(); url.remove_prefix(1)) {
    uint8_t byte = url.front();
    if (byte == '%' && url.size() > 2 &&
        std::from_chars(url.data() + 1, url.data() + 3, byte, 16).ptr == url.data() + 3) {
      url.remove_prefix(2);
    }
    path += static_cast<char>(byte);
  }
  return path;
}

// By the JAR File Specification: a value goes on in the lines that start with a space.
std::vector<std::string> ClassPathOfManifest(std::string_view manifest) {
  constexpr std::string_view kKey = "class-path:";
  std::istringstream lines{std::string(manifest)};
  std::string value;
  bool is_in_value = false;
  for (std::string line; std::getline(lines, line);) {
    if (line.ends_with('\r')) line.pop_back();
    if (line.empty()) break;
    const bool goes_on = line.starts_with(' ');
    if (!goes_on) is_in_value = LowerCase(line).starts_with(kKey);
    if (is_in_value) value += line.substr(goes_on ? 1 : kKey.size());
  }
  std::vector<std::string> paths;
  std::istringstream urls(value);
  for (std::string url; urls >> url;) {
    paths.push_back(WithoutPercentEscapes(url.starts_with("file:") ? url.substr(5) : url));
  }
  return paths;
}

}  // namespace

// Java's separator is a colon, which a file's name may also hold.
Status ClassIndex::Add(const std::string& entry) {
  std::error_code absent;
  if (fs::exists(entry, absent)) return AddPath(entry, true);
  std::istringstream parts(entry);
  for (std::string path; std::getline(parts, path, ':');) {
    if (path.empty()) continue;
    const bool is_wildcard = path == "*" || path.ends_with("/*");
    const Status added = is_wildcard ? AddJarsIn(path.substr(0, path.size() - 1) + ".")
                                     : AddPath(path, takes_any_input_);
    if (!added) return added.error();
  }
  return {};
}

Status ClassIndex::AddJarsIn(const std::string& folder) {
  std::set<std::string> jars;
  std::error_code error;
  for (fs::directory_iterator it(folder, error), end; !error && it != end; it.increment(error)) {
    if (LowerCase(it->path().native()).ends_with(".jar")) jars.insert(it->path());
  }
  if (error && takes_any_input_) {
    return ErrorIn(OneLine(folder), ErrnoError("cannot read the folder", error.value()));
  }
  for (const std::string& jar : jars) {
    if (Status added = AddPath(jar, false); !added) return added;
  }
  return {};
}

Status ClassIndex::AddPath(const std::string& path, bool must_exist) {
  if (path == "-" && takes_any_input_) {
    return AddBytes(ReadStream(InputFile::StandardInput(), limits_.entry_size), "<stdin>", 0);
  }
  std::error_code error;
  const fs::file_status kind = fs::status(path, error);
  if (!must_exist && kind.type() == fs::file_type::not_found) return {};
  if (fs::is_fifo(kind) && must_exist) {
    return AddBytes(ReadStream(InputFile::Open(path), limits_.entry_size), path, 0);
  }
  const fs::path real_path = fs::canonical(path, error);
  if (!error && !real_paths_.insert(real_path).second) return {};
  // The program may change its folder before a class is read.
  if (fs::is_directory(kind)) return AddFolder(error ? path : real_path.native());
  return AddBytes(os::MapFile(path), path, 0);
}

Status ClassIndex::AddFolder(const std::string& folder) {
  if (!takes_any_input_) return Keep(FolderStore(folder));
  const Result<std::vector<std::string>> paths = ListCodeFiles(folder);
  if (!paths) return paths.error();
  stores_.push_back(ListedFilesStore(*paths));
  for (const std::string& path : *paths) {
    if (IsClassFileName(path)) continue;
    if (Status added = AddPath(path, false); !added) return added;
  }
  return {};
}

// `depth` counts the archives around the bytes.
Status ClassIndex::AddBytes(const Result<os::SharedBytes>& file, const std::string& place,
                            int depth) {
  if (!file) return ErrorIn(OneLine(place), file.error());
  const InputFormat format = FormatOf(place, FileEnds::Of(file->bytes));
  switch (format) {
    case InputFormat::kClass: return Keep(SingleClassStore(file->bytes, place));
    case InputFormat::kDex: return Keep(DexStore(*file, place));
    case InputFormat::kZip:
    case InputFormat::kJmod:
      return AddArchive(*file, format == InputFormat::kJmod, place, depth + 1);
    case InputFormat::kList: break;
  }
  if (!takes_any_input_)
    return Error{OneLine(place) + ": it is no archive, dex file or class file"};
  // A list has no classes, but a file of some other kind must not be taken for one.
  return ParseMethodList(file->bytes, place, [](const Method&, uint32_t) { return Status(); });
}

Status ClassIndex::AddArchive(os::SharedBytes file, bool is_jmod, const std::string& place,
                              int depth) {
  if (depth > limits_.nesting) {
    return Error{OneLine(place) + ": archives nest deeper than the limit of " +
                 std::to_string(limits_.nesting)};
  }
  Result<ZipIndex> opened = ZipIndex::Open(std::move(file));
  if (!opened) return ErrorIn(OneLine(place), opened.error());
  const auto archive = std::make_shared<const ZipIndex>(*std::move(opened));
  if (is_jmod) {
    jmods_.insert(stores_.emplace_back(ArchiveStore(archive, "classes/", place)).get());
    return {};
  }
  stores_.push_back(ArchiveStore(
      archive, takes_any_input_ ? std::nullopt : std::optional<std::string>(""), place));

  const std::vector<std::string_view>& names = archive->names();
  const bool is_android = std::ranges::count(names, "AndroidManifest.xml") != 0;
  for (size_t i = 0; i < names.size(); ++i) {
    const bool is_nested_code =
        is_android || !takes_any_input_
            ? IsAndroidCode(names[i]) && (is_android || names[i].ends_with(".dex"))
            : !IsClassFileName(names[i]) && HoldsClasses(names[i]);
    if (!is_nested_code) continue;
    const Result<os::SharedBytes> nested =
        archive->Read(i, std::min(limits_.entry_size, limits_.total_size - expanded_));
    if (nested) expanded_ += nested->bytes.size();
    if (Status added = AddBytes(nested, (place + "!").append(names[i]), depth); !added)
      return added;
  }
  return depth == 1 ? AddManifestEntries(*archive, place) : Status();
}

Status ClassIndex::AddManifestEntries(const ZipIndex& jar, const std::string& path) {
  const auto found = std::ranges::find(jar.names(), "META-INF/MANIFEST.MF");
  if (found == jar.names().end()) return {};
  const Result<os::SharedBytes> manifest =
      jar.Read(found - jar.names().begin(), limits_.entry_size);
  if (!manifest) return ErrorIn(OneLine(path) + "!META-INF/MANIFEST.MF", manifest.error());
  if (++manifest_depth_ > kLongestManifestChain) {
    return Error{OneLine(path) + ": manifests lead through more than 100 jars"};
  }
  const ScopeExit back([&] { --manifest_depth_; });
  std::error_code gone;
  const fs::path folder = fs::canonical(path, gone).parent_path();
  for (const std::string& relative : ClassPathOfManifest(manifest->bytes)) {
    const fs::path named = folder / relative;
    // Many name `.`, which is no reason to search all that lies beside the jar.
    const Status added =
        fs::is_directory(named, gone) ? Keep(FolderStore(named)) : AddPath(named, false);
    if (!added) return ErrorIn(OneLine(path) + ": its Class-Path", added.error());
  }
  return {};
}

Status ClassIndex::Keep(Result<std::unique_ptr<ClassStore>> store) {
  if (!store) return store.error();
  stores_.push_back(*std::move(store));
  return {};
}

FoundClass ClassIndex::Find(std::string_view name) const {
  for (const std::unique_ptr<ClassStore>& store : stores_) {
    FoundClass found = store->Find(name);
    if (!found || *found) return found;
  }
  return std::optional<ClassInfo>();
}

Status ClassIndex::Visit(bool in_jmods, std::string_view simple_name,
                         const ClassVisitor& visit) const {
  for (const std::unique_ptr<ClassStore>& store : stores_) {
    if (jmods_.contains(store.get()) != in_jmods) continue;
    if (Status visited = store->Visit(simple_name, visit); !visited) return visited;
  }
  return {};
}

}  // namespace gangway::host
