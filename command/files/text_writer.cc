#include "text_writer.h"

#include <poll.h>
#include <unistd.h>

#include <cerrno>

#include "errors.h"

namespace gangway {

TextWriter& TextWriter::operator<<(std::string_view text) {
  constexpr size_t kBufferSize = size_t{64} << 10;
  buffer_ += text;
  if (buffer_.size() >= kBufferSize) Flush();
  return *this;
}

void TextWriter::Flush() {
  for (std::string_view rest = buffer_; !rest.empty() && error_ == 0;) {
    const ssize_t written = write(fd_, rest.data(), rest.size());
    if (written >= 0) {
      rest.remove_prefix(written);
    } else if (errno == EAGAIN) {
      // Another process that has the pipe may have made it non-blocking.
      pollfd room = {.fd = fd_, .events = POLLOUT};
      poll(&room, 1, /*timeout=*/-1);
    } else if (errno != EINTR) {
      error_ = errno;
    }
  }
  buffer_.clear();
}

Status TextWriter::Finish() {
  Flush();
  if (error_ != 0) return ErrnoError(error_);
  return {};
}

}  // namespace gangway
