#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include <gangway/result.h>

namespace gangway::os {

// Bytes, and what keeps them.
struct SharedBytes {
  std::string_view bytes;
  std::shared_ptr<const void> owner;
};

// Maps a regular file, so that only the pages that are read cost anything, and keeps no descriptor.
// As with a shared library, the file may be replaced meanwhile but not overwritten. Errors name the
// cause, and the caller adds the file.
Result<SharedBytes> MapFile(const std::string& path);

}  // namespace gangway::os
