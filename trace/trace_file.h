#pragma once

#include <atomic>
#include <string>
#include <string_view>
#include <utility>

#include "gangway/result.h"
#include "private_file.h"

namespace gangway::trace_internal {

// The file that a trace goes to. It keeps its first failure, and writes nothing after that.
class TraceFile {
 public:
  explicit TraceFile(std::string path) : path_(std::move(path)) {}

  // One thread at a time calls these. They allocate nothing.
  void Open();
  void Write(std::string_view bytes);
  void Close() { Note(file_.Close()); }

  // Any thread may call these.
  void GiveUp();
  Status status() const;

 private:
  void Note(int failure);

  const std::string path_;
  os::PrivateFile file_;
  std::atomic<int> failure_ = 0;
};

}  // namespace gangway::trace_internal
