// For the writers that lay out a whole file themselves.
#pragma once

#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <span>

#include "errors.h"

namespace gangway {

inline Status WriteBytes(int fd, std::span<const uint8_t> bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(fd, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return ErrnoError(errno);
    if (written > 0) bytes = bytes.subspan(written);
  }
  return {};
}

}  // namespace gangway
