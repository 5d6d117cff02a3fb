// The descriptors that the command was started with, and the paths that stand for them.
#pragma once

#include <filesystem>
#include <optional>

#include <gangway/result.h>

namespace gangway {

// Fills each of 0, 1 and 2 that is closed, or the next file to be opened would get the number, and
// with it what is meant for the stream. Using the stream still fails as if it were closed.
Status ReserveStandardDescriptors();

// Whether `fd` is open for O_RDONLY or O_WRONLY.
bool IsOpenFor(int access, int fd);

// Where a path's symbolic links lead.
struct LinkEnd {
  std::filesystem::path path;         // Absolute, and not always of a file that exists.
  bool is_descriptor = false;         // Of some process. Its file may have no name, or a new one.
  std::optional<int> own_descriptor;  // If the process is this one.
};

Result<LinkEnd> FollowLinks(std::filesystem::path path);

}  // namespace gangway
