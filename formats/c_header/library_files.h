#pragma once

#include <filesystem>

namespace gangway {

// Tells the headers of one library from those of the libraries that it uses. Paths are absolute.
class LibraryFiles {
 public:
  explicit LibraryFiles(const std::filesystem::path& header);

  // `is_system` says that clang found it in the system's folders, and not beside its includer or
  // by -I. `is_direct` says that the library's header includes it itself.
  bool Owns(const std::filesystem::path& file, bool is_system, bool is_direct) const;

 private:
  std::filesystem::path folder_;
  std::filesystem::path stem_;
  bool is_shared_;  // With other libraries, as /usr/include is.
};

}  // namespace gangway
