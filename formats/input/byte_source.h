// A file, or an entry of an archive, of which only what is asked for is read.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include <gangway/result.h>

#include "input_limits.h"

namespace gangway {

// Errors name the cause, and the caller adds the place.
struct ByteSource {
  uint64_t size = 0;
  std::function<Result<std::string>(uint64_t offset, size_t count)> copy;  // Within `size`.

  static ByteSource Of(std::string bytes) {
    const auto kept = std::make_shared<const std::string>(std::move(bytes));
    return {kept->size(), [kept](uint64_t at, size_t count) { return kept->substr(at, count); }};
  }

  // Fewer bytes if it ends first.
  Result<std::string> Read(uint64_t offset, size_t count) const {
    if (offset >= size) return std::string();
    return copy(offset, std::min<uint64_t>(count, size - offset));
  }

  Result<std::string> ReadAll(uint64_t limit) const {
    if (size > limit) return Error{"it is larger than the limit of " + SizeText(limit)};
    return Read(0, size);
  }
};

// Opens a regular file.
using FileOpener = Result<ByteSource> (*)(const std::string& path);

}  // namespace gangway
