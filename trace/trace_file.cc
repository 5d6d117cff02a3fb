#include "trace_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "text.h"

namespace gangway::trace_internal {
namespace {

// A child process inherits GANGWAY_TRACE, and must not write over its parent's trace. A file
// system with no locks is no reason to refuse.
bool IsLockedByAnother(int descriptor) {
  struct flock whole_file = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
  return fcntl(descriptor, F_SETLK, &whole_file) != 0 && (errno == EAGAIN || errno == EACCES);
}

}  // namespace

TraceFile::TraceFile(std::string path) : path_(std::move(path)) {
  if (path_.find('\0') != std::string::npos) {
    Fail("the name has a null character");
    return;
  }
  // With O_NONBLOCK a pipe that has no reader is an error, and not a hang.
  descriptor_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666);
  if (descriptor_ < 0 || fcntl(descriptor_, F_SETFL, 0) != 0) {
    FailWithErrno();
    return;
  }
  if (IsLockedByAnother(descriptor_)) {
    Fail("another process is tracing to it");
  } else if (ftruncate(descriptor_, 0) != 0 && errno != EINVAL) {  // EINVAL: a pipe or a device.
    FailWithErrno();
  }
}

void TraceFile::Write(std::string_view bytes) {
  while (status_ && !bytes.empty()) {
    const ssize_t written = write(descriptor_, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno != EINTR) {
      FailWithErrno();
    }
  }
}

void TraceFile::Close() {
  if (descriptor_ >= 0 && close(std::exchange(descriptor_, -1)) != 0) FailWithErrno();
}

void TraceFile::Fail(std::string_view cause) {
  if (!status_) return;
  status_ = Error{"cannot write the trace " + Quoted(path_) + ": " + std::string(cause)};
}

void TraceFile::FailWithErrno() { Fail(std::generic_category().message(errno)); }

}  // namespace gangway::trace_internal
