#include "class_stores.h"

#include <filesystem>

#include "class_file.h"
#include "dex_file.h"
#include "errors.h"
#include "text.h"

namespace gangway {
namespace {

constexpr std::string_view kClassSuffix = ".class";

template <typename T>
Result<T> Placed(const std::string& place, Result<T> result) {
  if (!result) return ErrorIn(OneLine(place), result.error());
  return result;
}

FoundClass ParseAt(const std::string& place, Result<std::string> bytes) {
  Result<ClassInfo> info =
      Placed(place, bytes ? ParseClassWithCode(*std::move(bytes)) : bytes.error());
  return info ? FoundClass(*std::move(info)) : info.error();
}

Status VisitAt(const std::string& place, FoundClass found, const PlacedClassVisitor& visit) {
  return found ? Placed(place, visit(std::move(**found), place)) : found.error();
}

bool HasSimpleName(std::string_view name, std::string_view simple_name) {
  return simple_name.empty() ||
         (name.ends_with(simple_name) && name.substr(name.rfind('/') + 1) == simple_name);
}

bool IsFileOf(std::string_view path, std::string_view simple_name) {
  return HasSimpleName(path.substr(0, path.size() - kClassSuffix.size()), simple_name);
}

FoundClass ParseFile(const std::string& path, FileOpener open) {
  const Result<ByteSource> file = open(path);
  return ParseAt(path, file ? file->ReadAll(InputLimits().entry_size) : file.error());
}

class ArchiveClasses final : public ClassStore {
 public:
  ArchiveClasses(std::shared_ptr<const ZipArchive> archive, std::vector<std::string> roots,
                 std::vector<ZipArchive::Entry> class_files, std::string place)
      : archive_(std::move(archive)),
        roots_(std::move(roots)),
        class_files_(std::move(class_files)),
        place_(std::move(place)) {}

  FoundClass Find(std::string_view name) const override {
    for (std::string path : roots_) {
      const auto entry = archive_->Find(path.append(name).append(kClassSuffix));
      if (entry) return ParseAt(PlaceOf(*entry), archive_->Read(*entry));
    }
    return std::optional<ClassInfo>();
  }

  Status Visit(std::string_view simple_name, const PlacedClassVisitor& visit) const override {
    for (const ZipArchive::Entry entry : class_files_) {
      if (!IsFileOf(entry.name, simple_name)) continue;
      const std::string place = PlaceOf(entry);
      if (Status s = VisitAt(place, ParseAt(place, archive_->Read(entry)), visit); !s) return s;
    }
    return {};
  }

 private:
  std::string PlaceOf(ZipArchive::Entry entry) const { return (place_ + "!").append(entry.name); }

  const std::shared_ptr<const ZipArchive> archive_;
  const std::vector<std::string> roots_;
  const std::vector<ZipArchive::Entry> class_files_;
  const std::string place_;
};

class DexClasses final : public ClassStore {
 public:
  DexClasses(std::string bytes, DexPlaces index, std::string place)
      : bytes_(std::move(bytes)), index_(std::move(index)), place_(std::move(place)) {}

  FoundClass Find(std::string_view name) const override {
    const auto found = index_.find(name);
    if (found == index_.end()) return std::optional<ClassInfo>();
    Result<ClassInfo> info = Placed(place_, ParseDexClass(bytes_, found->second));
    return info ? FoundClass(*std::move(info)) : info.error();
  }

  Status Visit(std::string_view simple_name, const PlacedClassVisitor& visit) const override {
    if (simple_name.empty()) {  // In one pass, which has one allowance of work.
      auto at_place = [&](ClassInfo info) { return visit(std::move(info), place_); };
      return Placed(place_, ParseDexFile(bytes_, at_place));
    }
    for (const auto& [name, ignored] : index_) {
      if (!HasSimpleName(name, simple_name)) continue;
      if (Status visited = VisitAt(place_, Find(name), visit); !visited) return visited;
    }
    return {};
  }

 private:
  const std::string bytes_;
  const DexPlaces index_;
  const std::string place_;
};

class SingleClass final : public ClassStore {
 public:
  SingleClass(ClassInfo info, std::string place)
      : info_(std::move(info)), place_(std::move(place)) {}

  FoundClass Find(std::string_view name) const override {
    return name == info_.name ? std::optional(info_) : std::nullopt;
  }
  Status Visit(std::string_view, const PlacedClassVisitor& visit) const override {
    return Placed(place_, visit(info_, place_));
  }

 private:
  const ClassInfo info_;
  const std::string place_;
};

class FolderClasses final : public ClassStore {
 public:
  FolderClasses(std::string folder, FileOpener open) : folder_(std::move(folder)), open_(open) {}

  FoundClass Find(std::string_view name) const override {
    const std::string path = (folder_ + "/").append(name).append(kClassSuffix);
    std::error_code absent;
    if (!std::filesystem::is_regular_file(path, absent)) return std::optional<ClassInfo>();
    return ParseFile(path, open_);
  }

 private:
  const std::string folder_;
  const FileOpener open_;
};

class ClassFile final : public ClassStore {
 public:
  ClassFile(std::string path, FileOpener open) : path_(std::move(path)), open_(open) {}

  Status Visit(std::string_view simple_name, const PlacedClassVisitor& visit) const override {
    return IsFileOf(path_, simple_name) ? VisitAt(path_, ParseFile(path_, open_), visit) : Status();
  }

 private:
  const std::string path_;
  const FileOpener open_;
};

}  // namespace

StorePointer ArchiveStore(std::shared_ptr<const ZipArchive> archive, std::vector<std::string> roots,
                          std::vector<ZipArchive::Entry> class_files, std::string place) {
  return std::make_unique<ArchiveClasses>(std::move(archive), std::move(roots),
                                          std::move(class_files), std::move(place));
}

Result<StorePointer> DexStore(std::string bytes, std::string place, bool is_indexed) {
  Result<DexPlaces> index = is_indexed ? ListDexClasses(bytes) : DexPlaces();
  if (!index) return index.error();
  return StorePointer(new DexClasses(std::move(bytes), *std::move(index), std::move(place)));
}

Result<StorePointer> SingleClassStore(std::string_view bytes, std::string place) {
  Result<ClassInfo> info = ParseClassWithCode(std::string(bytes));
  if (!info) return info.error();
  return StorePointer(new SingleClass(*std::move(info), std::move(place)));
}

StorePointer FolderStore(std::string folder, FileOpener open) {
  return std::make_unique<FolderClasses>(std::move(folder), open);
}

StorePointer ClassFileStore(std::string path, FileOpener open) {
  return std::make_unique<ClassFile>(std::move(path), open);
}

}  // namespace gangway
