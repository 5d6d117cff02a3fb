// Writes to a file descriptor.
#pragma once

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <span>
#include <string>
#include <string_view>

#include "errors.h"

namespace gangway {

Status WriteBytes(int fd, const auto& bytes) {
  for (auto rest = std::as_bytes(std::span(bytes)); !rest.empty();) {
    const ssize_t written = write(fd, rest.data(), rest.size());
    if (written >= 0) {
      rest = rest.subspan(written);
    } else if (errno == EAGAIN) {
      // Another process that has the pipe may have made it non-blocking.
      pollfd room = {.fd = fd, .events = POLLOUT};
      poll(&room, 1, /*timeout=*/-1);
    } else if (errno != EINTR) {
      return ErrnoError(errno);
    }
  }
  return {};
}

// Buffers text, and keeps the first error.
class TextWriter {
 public:
  explicit TextWriter(int fd) : fd_(fd) {}

  TextWriter& operator<<(std::string_view text) {
    buffer_ += text;
    if (buffer_.size() >= kBufferSize) Flush();
    return *this;
  }

  void Flush() {
    if (status_) status_ = WriteBytes(fd_, buffer_);
    buffer_.clear();
  }

  Status Finish() {
    Flush();
    return status_;
  }

 private:
  static constexpr size_t kBufferSize = size_t{64} << 10;

  int fd_;
  Status status_;
  std::string buffer_;
};

}  // namespace gangway
