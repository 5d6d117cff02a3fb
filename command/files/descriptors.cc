#include "descriptors.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <string>

#include "errors.h"

namespace gangway {
namespace {

namespace fs = std::filesystem;

// The number at the end of /dev/fd/1 or /proc/7/fd/1.
std::optional<int> DescriptorNumber(const fs::path& path) {
  const fs::path folder = path.parent_path();
  if (folder != "/dev/fd" &&
      !(folder.native().starts_with("/proc/") && folder.filename() == "fd")) {
    return std::nullopt;
  }
  const std::string name = path.filename();
  int number = -1;
  std::from_chars(name.data(), name.data() + name.size(), number);
  return std::to_string(number) == name ? std::optional(number) : std::nullopt;
}

// By name too, for a container with no /proc.
bool HoldsOwnDescriptors(const fs::path& folder) {
  constexpr std::array kOwnFolders = {"/dev/fd", "/proc/self/fd", "/proc/thread-self/fd"};
  std::error_code ignored;
  return std::ranges::any_of(kOwnFolders, [&](const char* own) {
    return folder == own || folder == fs::canonical(own, ignored);
  });
}

}  // namespace

Status ReserveStandardDescriptors() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(fd, F_GETFD) >= 0) continue;
    // A new descriptor has the lowest number that is free.
    if (open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0) {
      return ErrnoError("cannot open /dev/null for a standard stream that is closed", errno);
    }
  }
  return {};
}

bool IsOpenFor(int access, int fd) {
  const int flags = fcntl(fd, F_GETFL);
  return flags >= 0 && ((flags & O_ACCMODE) == access || (flags & O_ACCMODE) == O_RDWR);
}

Result<LinkEnd> FollowLinks(fs::path path) {
  constexpr int kMostLinks = 40;  // As in Linux.
  for (int links = 0; links <= kMostLinks; ++links) {
    std::error_code error;
    const fs::path folder = fs::canonical(path.has_parent_path() ? path.parent_path() : ".", error);
    if (!error) path = folder / path.filename();
    if (const std::optional<int> number = DescriptorNumber(path)) {
      return LinkEnd{path, true, HoldsOwnDescriptors(path.parent_path()) ? number : std::nullopt};
    }
    if (error) return ErrnoError(error.value());
    if (!fs::is_symlink(path, error)) return LinkEnd{path};
    path = folder / fs::read_symlink(path, error);
    if (error) return ErrnoError(error.value());
  }
  return ErrnoError(ELOOP);
}

}  // namespace gangway
