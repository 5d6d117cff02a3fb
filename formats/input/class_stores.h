// The places that hold classes. None changes once it is made, and each reads only what is asked
// for.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "byte_source.h"
#include "class_info.h"
#include "zip_archive.h"

namespace gangway {

using FoundClass = Result<std::optional<ClassInfo>>;

// A place is a file and the entries that lead into it: `lib.aar!classes.jar!a/B.class`.
using PlacedClassVisitor = std::function<Status(ClassInfo, const std::string& place)>;

// Errors name their place, the visitor's too.
class ClassStore {
 public:
  virtual ~ClassStore() = default;

  // What lies where a runtime looks for the name. It may turn out to be another class.
  virtual FoundClass Find(std::string_view) const { return std::optional<ClassInfo>(); }

  // Visits at least the classes whose name after the last slash is `simple_name`, wherever they
  // lie, or all if that is empty.
  virtual Status Visit(std::string_view /*simple_name*/, const PlacedClassVisitor&) const {
    return {};
  }
};

using StorePointer = std::unique_ptr<const ClassStore>;

// Finds a class under the first of `roots` that has it, and visits `class_files`.
StorePointer ArchiveStore(std::shared_ptr<const ZipArchive> archive, std::vector<std::string> roots,
                          std::vector<ZipArchive::Entry> class_files, std::string place);
// The errors of these two name only the cause.
Result<StorePointer> DexStore(std::string bytes, std::string place, bool is_indexed);
Result<StorePointer> SingleClassStore(std::string_view bytes, std::string place);
// The first only finds. The second only visits, and stands for one file that was met in a folder.
StorePointer FolderStore(std::string folder, FileOpener open);
StorePointer ClassFileStore(std::string path, FileOpener open);

// What a jar's manifest says of where classes are, by the JAR File Specification.
struct JarManifest {
  static JarManifest Parse(std::string_view text);

  bool is_multi_release = false;
  std::vector<std::string> class_path;  // Paths from the jar's folder. A folder's ends in a slash.
};

}  // namespace gangway
