// Ways for a test to step in while tracing calls the allocator or the system.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <functional>

namespace gangway {

struct Interference {
  // Asked before each `new`, mapping and new thread, on any thread. False makes that fail.
  std::atomic<bool (*)()> may_allocate = nullptr;
  std::atomic<void (*)(int descriptor)> after_open = nullptr;
  std::atomic<bool> refuses_close_range = false;
};
extern Interference interference;

// Runs `body` in a child, which then exits, with 1 if an expectation failed. One that hangs is
// killed.
pid_t StartChild(const std::function<void()>& body);
// The exit status, or minus the signal that ended it.
int AwaitChild(pid_t child);
inline int InChild(const std::function<void()>& body) { return AwaitChild(StartChild(body)); }

// Uses every kind of trace point. It allocates nothing itself, and its texts are too long to lie
// inside a string.
void RecordEverything();
inline constexpr const char* kBusyThread = "a thread with a long name";

}  // namespace gangway
