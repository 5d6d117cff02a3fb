#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "gangway/result.h"

namespace gangway::trace_internal {

// The file that a trace goes to. It keeps its first failure, and writes nothing after that.
class TraceFile {
 public:
  explicit TraceFile(std::string path);
  TraceFile(const TraceFile&) = delete;
  TraceFile& operator=(const TraceFile&) = delete;
  ~TraceFile() { Close(); }

  void Write(std::string_view bytes);
  void Close();
  const Status& status() const { return status_; }

 private:
  void Fail(std::string_view cause);
  void FailWithErrno();

  const std::string path_;
  int descriptor_ = -1;
  Status status_;
};

}  // namespace gangway::trace_internal
