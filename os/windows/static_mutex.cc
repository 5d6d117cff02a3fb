// An SRWLOCK is one pointer, which is null while it is free.
#include "static_mutex.h"

#include "windows/win32.h"

namespace gangway::os {

static_assert(sizeof(SRWLOCK) == sizeof(StaticMutex));

void StaticMutex::lock() { AcquireSRWLockExclusive(reinterpret_cast<SRWLOCK*>(&state_)); }
void StaticMutex::unlock() { ReleaseSRWLockExclusive(reinterpret_cast<SRWLOCK*>(&state_)); }

bool StaticMutex::try_lock() {
  return TryAcquireSRWLockExclusive(reinterpret_cast<SRWLOCK*>(&state_)) != 0;
}

}  // namespace gangway::os
