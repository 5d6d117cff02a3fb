#pragma once

namespace gangway::os {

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

}  // namespace gangway::os
