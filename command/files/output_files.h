// Writes files so that a build system never sees half of one.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include <gangway/result.h>

namespace gangway {

struct OutputFile {
  std::string path;
  std::function<Status(int fd)> write;  // Gets an empty regular file.
};

// Replaces no file until all are written, so a failure leaves old files whole and makes no new
// one. Symbolic links are followed. A device, a pipe or a descriptor such as /dev/stdout is written
// to, not replaced. Refuses to write one file twice, or over one of `inputs`.
Status WriteFiles(std::span<const OutputFile> files, std::span<const std::string> inputs);

// A rule in the syntax that Make and Ninja share.
Result<std::string> DepfileText(std::string_view target, std::span<const std::string> inputs);

}  // namespace gangway
