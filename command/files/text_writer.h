#pragma once

#include <string>
#include <string_view>

#include <gangway/result.h>

namespace gangway {

// Buffers text for a file descriptor, and keeps the first error for Finish.
class TextWriter {
 public:
  explicit TextWriter(int fd) : fd_(fd) {}

  TextWriter& operator<<(std::string_view text);
  void Flush();
  Status Finish();

 private:
  int fd_;
  int error_ = 0;
  std::string buffer_;
};

}  // namespace gangway
