// The places in which a class path finds classes. None changes once it is made.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <gangway/result.h>

#include "class_info.h"
#include "mapped_file.h"
#include "zip_index.h"

namespace gangway::host {

using FoundClass = Result<std::optional<ClassInfo>>;

// Errors name their place.
class ClassStore {
 public:
  virtual ~ClassStore() = default;

  virtual FoundClass Find(std::string_view name) const = 0;

  // Visits at least those whose name after the last slash is `simple_name`, or all if that is
  // empty.
  virtual Status Visit(std::string_view simple_name, const ClassVisitor& visit) const = 0;
};

// With a `root`, a class's entry is named by that and the class's name. Otherwise it may be
// anywhere.
std::unique_ptr<ClassStore> ArchiveStore(std::shared_ptr<const ZipIndex> archive,
                                         std::optional<std::string> root, const std::string& place);
std::unique_ptr<ClassStore> FolderStore(const std::string& folder);
std::unique_ptr<ClassStore> ListedFilesStore(std::vector<std::string> paths);
Result<std::unique_ptr<ClassStore>> DexStore(os::SharedBytes file, const std::string& place);
Result<std::unique_ptr<ClassStore>> SingleClassStore(std::string_view bytes,
                                                     const std::string& place);

// The files below a folder that hold classes, sorted.
Result<std::vector<std::string>> ListCodeFiles(const std::string& folder);

bool IsClassFileName(std::string_view name);

}  // namespace gangway::host
