#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

#include "background_thread.h"
#include "waiting.h"

namespace gangway::os {

// A file to write that the program cannot close, replace or write to by accident. A thread that
// does nothing else holds its descriptor, in a table of its own. Where the system refuses that, the
// descriptor has a high number and is checked before each use.
//
// One thread at a time calls it. Nothing here allocates, or is a cancellation point.
class PrivateFile {
 public:
  // Each call returns 0, a value of errno, or one of these.
  static constexpr int kInUse = -1;  // Another process has it open as a PrivateFile.
  static constexpr int kLost = -2;   // The program closed the descriptor.

  PrivateFile() = default;
  PrivateFile(PrivateFile&&) = delete;
  ~PrivateFile() { Close(); }

  // Creates or empties the file. A name for an open stream, such as /dev/stdout, is appended to. A
  // pipe that has no reader is an error.
  int Open(const char* path);
  int Write(std::string_view bytes);
  int Close();

 private:
  enum class Request : uint8_t { kNone, kOpen, kWrite, kClose };

  int Ask(Request request);

  // On the keeper.
  void Serve();
  int OpenHere();
  int WriteHere();
  int CloseHere();
  bool IsStillOurs() const;

  BackgroundThread keeper_;
  bool has_keeper_ = false;
  EventCount changed_;
  std::atomic<Request> request_ = Request::kNone;
  const char* path_ = nullptr;
  std::string_view bytes_;
  int answer_ = 0;

  int descriptor_ = -1;
  uint64_t device_ = 0;
  uint64_t inode_ = 0;
};

}  // namespace gangway::os
