// The calling thread's stacks.
#pragma once

#include <cstddef>
#include <span>

namespace gangway::os {

// Empty if the system cannot say, as for the main thread when there is no /proc.
std::span<const std::byte> ThreadStack();

// The stack that a signal handler is running on, if that is not the thread's own. Else empty.
std::span<const std::byte> ActiveSignalStack();

// Lets a handler report an overflow of the thread's own stack.
class SignalStack {
 public:
  // Does nothing if the thread has such a stack already, or if there is no memory for one.
  void Install();
  void Remove();  // On the same thread.

 private:
  std::byte* memory_ = nullptr;
};

}  // namespace gangway::os
