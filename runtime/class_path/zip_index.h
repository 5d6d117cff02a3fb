// A zip archive in memory, for reading a few of its entries. libzip decodes every entry's record as
// it opens an archive, which for java.base.jmod takes longer than all the rest of a call.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include <gangway/result.h>

#include "mapped_file.h"

namespace gangway::host {

// Errors name the cause, and the caller adds the place.
class ZipIndex {
 public:
  static Result<ZipIndex> Open(os::SharedBytes file);

  const std::vector<std::string_view>& names() const { return names_; }

  // Never expands more than the declared size, which may be at most `limit`, and checks the CRC.
  Result<os::SharedBytes> Read(size_t index, uint64_t limit) const;

 private:
  os::SharedBytes archive_;
  std::vector<std::string_view> names_;  // Each lies in its entry's record.
};

}  // namespace gangway::host
