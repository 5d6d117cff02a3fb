// Finds the classes and lists in files, folders and archives, within the limits.
#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <string_view>

#include <gangway/result.h>

#include "class_info.h"
#include "input_limits.h"
#include "zip_archive.h"

namespace gangway {

// What messages call an input: its path, or `<stdin>` for `-`.
std::string InputName(const std::string& path);

// A place is a file and the entries that lead into it: `lib.aar!classes.jar!a/B.class`.
class InputWalker {
 public:
  // The walker adds the place to an error of `on_class`. One of `on_list` must have it already.
  struct Visitor {
    std::function<Status(ClassInfo, const std::string& place)> on_class;
    std::function<Status(std::string_view bytes, const std::string& place)> on_list;
  };

  InputWalker(const InputLimits& limits, Visitor visitor)
      : limits_(limits), visitor_(std::move(visitor)) {}

  Status Walk(const std::string& path);

  // The files and folders that were read.
  const std::set<std::string>& files() const { return files_; }

 private:
  Status WalkFolder(const std::string& path, std::set<std::string>& seen);
  Status WalkFile(const std::string& path);
  Status WalkBytes(std::string_view bytes, const std::string& place, int depth);
  Status WalkArchive(Result<ZipArchive> archive, bool is_jmod, const std::string& place, int depth);
  Status VisitClass(ClassInfo info, const std::string& place);
  Status Spend(uint64_t size);

  InputLimits limits_;
  Visitor visitor_;
  uint64_t spent_ = 0;
  std::set<std::string> files_;
};

}  // namespace gangway
