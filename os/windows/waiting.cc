#include "waiting.h"

#include "windows/win32.h"

namespace gangway::os {

void EventCount::Announce() {
  ++count_;
  WakeByAddressAll(&count_);
}

// A wait may end early with no cause.
bool EventCount::Sleep(uint32_t seen, std::chrono::milliseconds limit) {
  const ULONGLONG end = GetTickCount64() + limit.count();
  for (ULONGLONG now = 0; count_.load() == seen && (now = GetTickCount64()) < end;) {
    WaitOnAddress(&count_, &seen, sizeof(seen), static_cast<DWORD>(end - now));
  }
  return count_.load() != seen;
}

// An SRWLOCK is one pointer, which is null while it is free.
static_assert(sizeof(SRWLOCK) == sizeof(StaticMutex));

void StaticMutex::lock() { AcquireSRWLockExclusive(reinterpret_cast<SRWLOCK*>(&state_)); }
void StaticMutex::unlock() { ReleaseSRWLockExclusive(reinterpret_cast<SRWLOCK*>(&state_)); }

bool StaticMutex::try_lock() {
  return TryAcquireSRWLockExclusive(reinterpret_cast<SRWLOCK*>(&state_)) != 0;
}

}  // namespace gangway::os
