#include "perf_map.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <string>
#include <system_error>

#include "text.h"

namespace gangway::jit_internal {
namespace {

// The file is opened each time, since its name changes at a fork. Other JITs append to it too, and
// anyone could have put something else under its name.
Status Append(const std::string& text) {
  const std::string path = "/tmp/perf-" + std::to_string(getpid()) + ".map";
  auto failure = [&](const std::string& why) { return Error{"cannot write " + path + ": " + why}; };
  const int file =
      open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
  if (file < 0) return failure(std::generic_category().message(errno));
  Status written;
  struct stat facts {};
  if (fstat(file, &facts) != 0 || !S_ISREG(facts.st_mode) || facts.st_uid != geteuid() ||
      facts.st_nlink != 1) {
    written = failure("it is not a plain file of this user's");
  } else if (write(file, text.data(), text.size()) < 0) {
    written = failure(std::generic_category().message(errno));
  }
  close(file);
  return written;
}

}  // namespace

Status CheckPerfMap() { return Append(""); }

void AddToPerfMap(std::string_view name, std::span<const uint8_t> code) {
  char range[40];
  std::snprintf(range, sizeof(range), "%" PRIxPTR " %zx ", reinterpret_cast<uintptr_t>(code.data()),
                code.size());
  static_cast<void>(Append(range + OneLine(name) + '\n'));
}

}  // namespace gangway::jit_internal
