#include "class_stores.h"

#include <algorithm>
#include <filesystem>
#include <functional>
#include <set>

#include "class_file.h"
#include "dex_file.h"
#include "errors.h"
#include "input_format.h"
#include "input_limits.h"
#include "text.h"

namespace gangway::host {
namespace {

constexpr std::string_view kClassSuffix = ".class";

std::string_view LastPart(std::string_view path) { return path.substr(path.rfind('/') + 1); }

Result<ClassInfo> ParseAt(const Result<os::SharedBytes>& file, const std::string& place) {
  Result<ClassInfo> info = file ? ParseClassFile(file->bytes) : file.error();
  if (!info) return ErrorIn(OneLine(place), info.error());
  return info;
}

// Class files, found by the last part of their names. A class is the one that its file says it is.
class NamedFiles : public ClassStore {
 public:
  FoundClass Find(std::string_view name) const override {
    const std::string path = root_.value_or("").append(name).append(kClassSuffix);
    for (const size_t index : Candidates(path)) {
      Result<ClassInfo> info = Parse(index);
      if (!info) return info.error();
      if (info->name == name) return std::optional(*std::move(info));
    }
    return std::optional<ClassInfo>();
  }

  Status Visit(std::string_view simple_name, const ClassVisitor& visit) const override {
    const std::string wanted = std::string(simple_name).append(kClassSuffix);
    for (size_t i = 0; i < names_.size(); ++i) {
      if (!IsClassFileName(names_[i]) || !names_[i].starts_with(root_.value_or(""))) continue;
      if (!simple_name.empty() && LastPart(names_[i]) != wanted) continue;
      Result<ClassInfo> info = Parse(i);
      if (Status visited = info ? visit(*std::move(info)) : info.error(); !visited) return visited;
    }
    return {};
  }

 protected:
  // A table of chains, which unlike a map takes no allocation for each name.
  void Index(std::span<const std::string_view> names, std::optional<std::string> root) {
    names_ = names;
    root_ = std::move(root);
    first_.assign(names.size() + 1, kNone);
    next_.resize(names.size());
    for (size_t i = names.size(); i-- > 0;) next_[i] = std::exchange(first_[Chain(names[i])], i);
  }

  virtual Result<ClassInfo> Parse(size_t index) const = 0;

 private:
  static constexpr size_t kNone = SIZE_MAX;

  size_t Chain(std::string_view path) const {
    return std::hash<std::string_view>()(LastPart(path)) % first_.size();
  }

  // Those in the class's own package come first, and of them the one with the least before it.
  std::vector<size_t> Candidates(std::string_view path) const {
    std::vector<size_t> found;
    for (size_t i = first_[Chain(path)]; i != kNone; i = next_[i]) {
      if (root_ ? names_[i] == path : LastPart(names_[i]) == LastPart(path)) found.push_back(i);
    }
    std::ranges::stable_sort(found, {}, [&](size_t i) {
      return names_[i].ends_with(path) ? names_[i].size() : SIZE_MAX;
    });
    return found;
  }

  std::span<const std::string_view> names_;
  std::optional<std::string> root_;
  std::vector<size_t> first_;
  std::vector<size_t> next_;
};

class ArchiveClasses final : public NamedFiles {
 public:
  ArchiveClasses(std::shared_ptr<const ZipIndex> archive, std::optional<std::string> root,
                 std::string place)
      : archive_(std::move(archive)), place_(std::move(place)) {
    Index(archive_->names(), std::move(root));
  }

 private:
  Result<ClassInfo> Parse(size_t index) const override {
    return ParseAt(archive_->Read(index, InputLimits().entry_size),
                   (place_ + "!").append(archive_->names()[index]));
  }

  const std::shared_ptr<const ZipIndex> archive_;
  const std::string place_;
};

class ListedClasses final : public NamedFiles {
 public:
  explicit ListedClasses(std::vector<std::string> paths)
      : paths_(std::move(paths)), views_(paths_.begin(), paths_.end()) {
    Index(views_, std::nullopt);
  }

 private:
  Result<ClassInfo> Parse(size_t index) const override {
    return ParseAt(os::MapFile(paths_[index]), paths_[index]);
  }

  const std::vector<std::string> paths_;
  const std::vector<std::string_view> views_;
};

class FolderClasses final : public ClassStore {
 public:
  explicit FolderClasses(std::string folder) : folder_(std::move(folder)) {}

  FoundClass Find(std::string_view name) const override {
    const std::string path = (folder_ + "/").append(name).append(kClassSuffix);
    std::error_code absent;
    if (!std::filesystem::is_regular_file(path, absent)) return std::optional<ClassInfo>();
    Result<ClassInfo> info = ParseAt(os::MapFile(path), path);
    if (!info) return info.error();
    if (info->name != name) return Error{OneLine(path) + ": it holds " + Quoted(info->name)};
    return std::optional(*std::move(info));
  }

  Status Visit(std::string_view simple_name, const ClassVisitor& visit) const override {
    Result<std::vector<std::string>> paths = ListCodeFiles(folder_);
    return paths ? ListedClasses(*std::move(paths)).Visit(simple_name, visit) : paths.error();
  }

 private:
  const std::string folder_;
};

class DexClasses final : public ClassStore {
 public:
  DexClasses(os::SharedBytes file, DexPlaces places, std::string place)
      : file_(std::move(file)), places_(std::move(places)), place_(std::move(place)) {}

  FoundClass Find(std::string_view name) const override {
    const auto found = places_.find(name);
    if (found == places_.end()) return std::optional<ClassInfo>();
    Result<ClassInfo> info = ParseDexClass(file_.bytes, found->second);
    if (!info) return ErrorIn(OneLine(place_), info.error());
    return std::optional(*std::move(info));
  }

  Status Visit(std::string_view simple_name, const ClassVisitor& visit) const override {
    for (const auto& [name, place] : places_) {
      if (!simple_name.empty() && LastPart(name) != simple_name) continue;
      Result<ClassInfo> info = ParseDexClass(file_.bytes, place);
      if (!info) return ErrorIn(OneLine(place_), info.error());
      if (Status visited = visit(*std::move(info)); !visited) return visited;
    }
    return {};
  }

 private:
  const os::SharedBytes file_;
  const DexPlaces places_;
  const std::string place_;
};

class SingleClass final : public ClassStore {
 public:
  explicit SingleClass(ClassInfo info) : info_(std::move(info)) {}

  FoundClass Find(std::string_view name) const override {
    return name == info_.name ? std::optional(info_) : std::nullopt;
  }
  Status Visit(std::string_view, const ClassVisitor& visit) const override { return visit(info_); }

 private:
  const ClassInfo info_;
};

}  // namespace

bool IsClassFileName(std::string_view name) {
  return name.ends_with(kClassSuffix) && !LastPart(name).starts_with("._");
}

// Symbolic links are followed, as build systems make trees of them, but to each folder only once.
Result<std::vector<std::string>> ListCodeFiles(const std::string& folder) {
  namespace fs = std::filesystem;
  std::vector<std::string> paths;
  std::error_code error;
  std::set<fs::path> seen = {fs::canonical(folder, error)};
  fs::recursive_directory_iterator it(folder, fs::directory_options::follow_directory_symlink,
                                      error);
  for (; !error && it != fs::recursive_directory_iterator(); it.increment(error)) {
    std::error_code dangling;
    if (!it->is_directory(dangling)) {
      if (HoldsClasses(it->path().native())) paths.push_back(it->path());
    } else if (!seen.insert(fs::canonical(it->path(), dangling)).second) {
      it.disable_recursion_pending();
    }
  }
  if (error) return ErrorIn(OneLine(folder), ErrnoError("cannot read the folder", error.value()));
  std::ranges::sort(paths);
  return paths;
}

std::unique_ptr<ClassStore> ArchiveStore(std::shared_ptr<const ZipIndex> archive,
                                         std::optional<std::string> root,
                                         const std::string& place) {
  return std::make_unique<ArchiveClasses>(std::move(archive), std::move(root), place);
}

std::unique_ptr<ClassStore> FolderStore(const std::string& folder) {
  return std::make_unique<FolderClasses>(folder);
}

std::unique_ptr<ClassStore> ListedFilesStore(std::vector<std::string> paths) {
  return std::make_unique<ListedClasses>(std::move(paths));
}

Result<std::unique_ptr<ClassStore>> DexStore(os::SharedBytes file, const std::string& place) {
  Result<DexPlaces> places = ListDexClasses(file.bytes);
  if (!places) return ErrorIn(OneLine(place), places.error());
  return std::unique_ptr<ClassStore>(new DexClasses(std::move(file), *std::move(places), place));
}

Result<std::unique_ptr<ClassStore>> SingleClassStore(std::string_view bytes,
                                                     const std::string& place) {
  Result<ClassInfo> info = ParseAt(os::SharedBytes{bytes}, place);
  if (!info) return info.error();
  return std::unique_ptr<ClassStore>(new SingleClass(*std::move(info)));
}

}  // namespace gangway::host
