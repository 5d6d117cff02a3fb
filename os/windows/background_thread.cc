#include "background_thread.h"

#include "windows/win32.h"

namespace gangway::os {

int BackgroundThread::Start(const char* name, void (*run)(void*), void* argument) {
  name_ = name;
  run_ = run;
  argument_ = argument;
  const auto enter = [](void* opaque) -> DWORD {
    const auto* self = static_cast<const BackgroundThread*>(opaque);
    self->run_(self->argument_);
    return 0;
  };
  const HANDLE thread = CreateThread(nullptr, 0, enter, this, 0, nullptr);
  if (!thread) return LastErrorAsErrno();
  handle_ = reinterpret_cast<uintptr_t>(thread);
  return 0;
}

void BackgroundThread::Join() {
  const auto thread = reinterpret_cast<HANDLE>(handle_.exchange(0));
  if (!thread) return;
  if (GetThreadId(thread) != GetCurrentThreadId()) WaitForSingleObject(thread, INFINITE);
  CloseHandle(thread);
}

// The system starts threads of its own in any process, so no program relies on its last one's end.
bool BackgroundThread::AreAllThatIsLeft(unsigned /*count*/) { return false; }

}  // namespace gangway::os
