// The calling thread: its stacks, its variables, its cancellation and its end.
#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include <gangway/result.h>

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

// How far the calling thread's copy of a thread-local variable lies from its thread pointer, if
// that is sure to be the same in every thread. Else zero, as for a variable of a shared library.
intptr_t FixedThreadOffset(const void* variable);

// While one lives, a request to cancel the calling thread stays pending.
class NoCancellation {
 public:
  NoCancellation();
  NoCancellation(NoCancellation&&) = delete;
  ~NoCancellation();

 private:
  int previous_ = 0;
};

struct ThreadFarewell {
  void (*run)(void* argument) = nullptr;
  void* argument = nullptr;
  int rounds = 0;
};

// Runs `farewell` as the calling thread ends, however it does: after the destructors of its
// thread_local objects and of other libraries' keys. A thread has one, which must last until then.
// On Windows the thread's thread_local variables may be as new by then, so it has an argument.
// It is never run if the system has no room for it, or once this library has been unloaded.
void SetThreadFarewell(ThreadFarewell& farewell);

// Puts errno back as it was. A trace point, for one, may stand between a native and the code that
// reads its errno.
class ErrnoKeeper {
 public:
  ErrnoKeeper() = default;
  ErrnoKeeper(ErrnoKeeper&&) = delete;
  ~ErrnoKeeper() { errno = saved_; }

 private:
  const int saved_ = errno;
};

// The end of a thread, and the end of the process.

// Sets the one function that the calling thread runs as it ends, however it ends, or with null
// takes it away. One that is set by that function runs after other libraries' functions of the
// kind. Only a thread's first call can fail.
Status CallAtThreadExit(void (*function)());

// Whether `exit` is among the callers, as it is for the destructor of a static variable. There is
// no answer on a stack that the system does not know, such as a fibre's.
std::optional<bool> IsInsideExit();

}  // namespace gangway::os
