// Turns a class path's entries into its stores, in order.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "class_stores.h"
#include "input_limits.h"

namespace gangway::host {

class ClassIndex {
 public:
  explicit ClassIndex(bool takes_any_input) : takes_any_input_(takes_any_input) {}

  Status Add(const std::string& entry);

  FoundClass Find(std::string_view name) const;
  // Of the jmods, or of all the rest.
  Status Visit(bool in_jmods, std::string_view simple_name, const ClassVisitor& visit) const;

 private:
  Status AddJarsIn(const std::string& folder);
  Status AddPath(const std::string& path, bool must_exist);
  Status AddFolder(const std::string& folder);
  Status AddBytes(const Result<os::SharedBytes>& file, const std::string& place, int depth);
  Status AddArchive(os::SharedBytes file, bool is_jmod, const std::string& place, int depth);
  Status AddManifestEntries(const ZipIndex& jar, const std::string& path);
  Status Keep(Result<std::unique_ptr<ClassStore>> store);

  const bool takes_any_input_;
  const InputLimits limits_;
  uint64_t expanded_ = 0;
  int manifest_depth_ = 0;
  std::set<std::string> real_paths_;
  std::vector<std::unique_ptr<ClassStore>> stores_;
  std::set<const ClassStore*> jmods_;
};

}  // namespace gangway::host
