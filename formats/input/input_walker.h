// Finds the classes and lists in files, folders and archives, within the limits. `list` and `gen`
// visit each store as it is found, and the class path keeps them.
#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "byte_source.h"
#include "class_stores.h"
#include "input_limits.h"

namespace gangway {

// What messages call an input: its path, or `<stdin>` for `-`.
std::string InputName(const std::string& path);

struct FoundStore {
  StorePointer classes;
  bool is_buried = false;  // It lies in a folder or an archive, where no runtime would look.
  bool is_jmod = false;
  std::vector<std::string> class_path;  // What the manifest names, if it is a jar on disk.
};

class InputWalker {
 public:
  // An error from any of the functions ends the walk.
  struct Options {
    std::function<Status(FoundStore)> on_store;
    std::function<Status(std::string_view bytes, const std::string& place)> on_list;
    // For what cannot be read inside an input. A fault of the input itself always ends the walk.
    std::function<Status(const Error&)> on_fault = [](const Error& fault) { return fault; };
    InputLimits limits;
    bool digs = true;      // Otherwise it leaves what is buried in archives.
    bool indexes = false;  // Otherwise the stores serve only to visit all their classes.
    FileOpener open = OpenAndHold;
  };

  explicit InputWalker(Options options) : options_(std::move(options)) {}

  Status Walk(const std::string& path);

  // Counts bytes against the limit on all inputs.
  Status Spend(uint64_t size);

  // The files and folders that were met.
  const std::set<std::string>& files() const { return files_; }

 private:
  struct Place {
    std::string name;
    bool is_buried = false;
    int depth = 0;  // Of the archives around it.
  };

  static Result<ByteSource> OpenAndHold(const std::string& path);

  Status WalkFolder(const std::string& path, std::set<std::string>& seen);
  Status WalkChild(const std::string& path, std::set<std::string>& seen);
  Status WalkFile(const Result<ByteSource>& file, const Place& place);
  Status WalkArchive(const std::shared_ptr<const ZipArchive>& archive, bool is_jmod,
                     const Place& place);
  Status Tolerate(const Status& status) {
    return status ? status : options_.on_fault(status.error());
  }

  const Options options_;
  uint64_t spent_ = 0;
  std::set<std::string> files_;
};

}  // namespace gangway
