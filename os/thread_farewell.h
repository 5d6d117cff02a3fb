#pragma once

namespace gangway::os {

struct ThreadFarewell {
  void (*run)() = nullptr;
  int rounds = 0;
};

// Runs `farewell` as the calling thread ends, however it does: after the destructors of its
// thread_local objects and of other libraries' keys. A thread has one, which must last until then.
// It is never run if the system has no room for it, or once this library has been unloaded.
void SetThreadFarewell(ThreadFarewell& farewell);

}  // namespace gangway::os
