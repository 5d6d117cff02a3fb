#include "class_index.h"

#include <filesystem>

#include "errors.h"
#include "method_list.h"
#include "pages.h"
#include "text.h"

namespace gangway::host {
namespace {

namespace fs = std::filesystem;

Result<ByteSource> OpenMapped(const std::string& path) {
  Result<os::MappedFile> file = os::MappedFile::Open(path);
  if (!file) return file.error();
  return ByteSource{file->size(), std::bind_front(&os::MappedFile::Copy, *file)};
}

// A list has no classes, but a file of some other kind must not be taken for one.
Status CheckIsList(std::string_view bytes, const std::string& place) {
  return ParseMethodList(bytes, place, [](const Method&, uint32_t) { return Status(); });
}

}  // namespace

ClassIndex::ClassIndex(bool takes_any_input)
    : takes_any_input_(takes_any_input),
      walker_({.on_store =
                   [this](FoundStore store) {
                     stores_.push_back(std::move(store));
                     return Status();
                   },
               .on_list = CheckIsList,
               .on_fault = [this](const Error& fault) { return PassOver(fault); },
               .digs = takes_any_input,
               .indexes = true,
               .open = OpenMapped}) {}

// Java's separator is a colon, which a file's name may also hold.
Status ClassIndex::Add(const std::string& entry) {
  std::error_code absent;
  if (entry.empty()) return {};
  if (fs::exists(entry, absent)) return AddPath(entry, takes_any_input_);
  for (size_t start = 0, end = 0; end != entry.npos; start = end + 1) {
    end = entry.find(':', start);
    const std::string path = entry.substr(start, end - start);
    const Status added = path == "*" || path.ends_with("/*")
                             ? AddJarsIn(path.substr(0, path.size() - 1) + ".")
                         : path.empty() ? AddPath(".", false)
                                        : AddPath(path, takes_any_input_);
    if (!added) return added.error();
  }
  return {};
}

// Java takes them in the folder's own order.
Status ClassIndex::AddJarsIn(const std::string& folder) {
  std::error_code error;
  for (fs::directory_iterator it(folder, error), end; !error && it != end; it.increment(error)) {
    const fs::path& jar = it->path();
    if (jar.extension() != ".jar" && jar.extension() != ".JAR") continue;
    if (jar.filename().native().starts_with("._")) continue;  // macOS's attributes of a jar.
    if (Status added = AddPath(jar, false); !added) return added;
  }
  if (!error || !takes_any_input_) return {};
  return ErrorIn(OneLine(folder), ErrnoError("cannot read the folder", error.value()));
}

// By its real path, as `java` resolves a manifest from there, and the program may change its
// folder.
Status ClassIndex::AddPath(const std::string& path, bool must_open) {
  std::error_code error;
  fs::path real_path = fs::canonical(path, error);
  if (error) real_path = path;
  const bool is_folder = fs::is_directory(real_path, error);
  if (!must_open && !is_folder && !fs::is_regular_file(real_path, error)) return {};
  if (!seen_.insert(real_path).second) return {};

  const size_t first = stores_.size();
  const Status walked = is_folder && !must_open ? AddFolder(real_path) : walker_.Walk(real_path);
  if (Status status = must_open ? walked : PassOver(walked); !status) return status;
  return FollowManifests(first);
}

// Java looks only where a class's name leads. Many manifests name `.`, which is no reason to list
// all that lies beside the jar.
Status ClassIndex::AddFolder(const std::string& folder) {
  stores_.push_back({FolderStore(folder, OpenMapped)});
  unlisted_folders_.push_back(folder);
  return {};
}

// What a jar names comes straight after it, and so does what that names.
Status ClassIndex::FollowManifests(size_t first_store) {
  std::vector<std::string> to_come;
  for (;;) {
    for (size_t i = stores_.size(); i-- > first_store;) {
      const FoundStore& jar = stores_[i];
      if (!jar.is_buried)
        to_come.insert(to_come.end(), jar.class_path.rbegin(), jar.class_path.rend());
    }
    if (to_come.empty()) return {};
    const std::string path = std::move(to_come.back());
    to_come.pop_back();
    first_store = stores_.size();

    std::error_code absent;
    const bool is_folder = path.ends_with('/');
    if (is_folder ? !fs::is_directory(path, absent) : !fs::is_regular_file(path, absent)) continue;
    if (!seen_.insert(fs::canonical(path, absent)).second) continue;
    if (Status added = is_folder ? AddFolder(path) : PassOver(walker_.Walk(path)); !added)
      return added;
  }
}

Status ClassIndex::PassOver(const Status& status) {
  if (status || status.error().code == ErrorCode::kOutOfMemory) return status;
  if (first_fault_.empty()) first_fault_ = status.error().message;
  return {};
}

FoundClass ClassIndex::Find(std::string_view name) const {
  for (const FoundStore& store : stores_) {
    if (store.is_buried) continue;
    FoundClass found = store.classes->Find(name);
    if (!found || (*found && (*found)->name == name)) return found;
    if (*found && !takes_any_input_) {
      return Error{"the class file of " + Quoted(name) + " holds " + Quoted((*found)->name)};
    }
  }
  return takes_any_input_ ? FindBuried(name) : std::optional<ClassInfo>();
}

FoundClass ClassIndex::FindBuried(std::string_view name) const {
  for (const FoundStore& store : stores_) {
    FoundClass found = store.is_buried ? store.classes->Find(name) : std::optional<ClassInfo>();
    if (!found || (*found && (*found)->name == name)) return found;
    if (store.is_jmod) continue;
    std::optional<ClassInfo> first;
    const Status visited = store.classes->Visit(name.substr(name.rfind('/') + 1),
                                                [&](ClassInfo info, const std::string&) {
                                                  if (!first && info.name == name)
                                                    first = std::move(info);
                                                  return Status();
                                                });
    if (!visited) return visited.error();
    if (first) return first;
  }
  return std::optional<ClassInfo>();
}

Status ClassIndex::Visit(bool in_jmods, std::string_view simple_name,
                         const PlacedClassVisitor& visit) const {
  auto visit_store = [&](const FoundStore& store) {
    return store.is_jmod == in_jmods ? store.classes->Visit(simple_name, visit) : Status();
  };
  for (const FoundStore& store : stores_) {
    if (Status visited = visit_store(store); !visited) return visited;
  }
  if (in_jmods) return {};
  InputWalker walker({.on_store = visit_store,
                      .on_list = CheckIsList,
                      .on_fault = [](const Error&) { return Status(); },
                      .indexes = true,
                      .open = OpenMapped});
  for (const std::string& folder : unlisted_folders_) {
    if (Status visited = walker.Walk(folder); !visited) return visited;
  }
  return {};
}

}  // namespace gangway::host
