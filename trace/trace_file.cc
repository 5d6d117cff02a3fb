#include "trace_file.h"

#include "errors.h"
#include "text.h"

namespace gangway::trace_internal {
namespace {

// Beside the failures of os::PrivateFile.
constexpr int kNullInName = -100;
constexpr int kStalled = -101;

Error DescribeFailure(const std::string& path, int failure) {
  const std::string what = "cannot write the trace " + Quoted(path);
  switch (failure) {
    case kNullInName: return {what + ": the name has a null character"};
    case kStalled:
      return {what + ": it has stalled, and the program is exiting", ErrorCode::kSystem};
    // A child process inherits GANGWAY_TRACE, and must not write over its parent's trace.
    case os::PrivateFile::kInUse:
      return {what + ": another process is tracing to it", ErrorCode::kSystem};
    case os::PrivateFile::kLost:
      return {what + ": the program closed its descriptor", ErrorCode::kSystem};
    default: return ErrnoError(what, failure);
  }
}

}  // namespace

void TraceFile::Open() {
  Note(path_.find('\0') == std::string::npos ? file_.Open(path_.c_str()) : kNullInName);
}

void TraceFile::Write(std::string_view bytes) {
  if (failure_ == 0) Note(file_.Write(bytes));
}

void TraceFile::GiveUp() { Note(kStalled); }

Status TraceFile::status() const {
  if (failure_ == 0) return {};
  return ErrorIfNoMemory([&]() -> Status { return DescribeFailure(path_, failure_); });
}

void TraceFile::Note(int failure) {
  int none = 0;
  failure_.compare_exchange_strong(none, failure);
}

}  // namespace gangway::trace_internal
