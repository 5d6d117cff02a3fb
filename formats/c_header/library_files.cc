#include "library_files.h"

#include <string>

namespace gangway {

LibraryFiles::LibraryFiles(const std::filesystem::path& header)
    : folder_(header.parent_path()), stem_(header.stem()) {
  const std::string name = folder_.filename().string();
  is_shared_ = name == "include" || name.find("-linux-") != name.npos;
}

bool LibraryFiles::Owns(const std::filesystem::path& file, bool is_system, bool is_direct) const {
  // glibc keeps parts of a header there, as all the functions of <math.h>.
  if (is_direct && file.parent_path().filename() == "bits") return true;
  const std::filesystem::path below = file.lexically_relative(folder_);
  if (below.empty() || *below.begin() == "..") return false;
  return !is_shared_ || !is_system || *below.begin() == stem_;
}

}  // namespace gangway
