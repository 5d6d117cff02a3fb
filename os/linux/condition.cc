#include "condition.h"

#include <pthread.h>

#include <memory>

#include "no_cancellation.h"

namespace gangway::os {

void CancellationPoint() { pthread_testcancel(); }

void Condition::Wait(Lock& lock) {
  const NoCancellation no_cancellation;
  variable_.wait(lock);
}

void Condition::WaitFor(Lock& lock, std::chrono::nanoseconds time) {
  const NoCancellation no_cancellation;
  variable_.wait_for(lock, time);
}

// Some C++ libraries declare their own wait noexcept, and some C libraries run no destructors.
void Condition::WaitOrEnd(Lock& lock) {
  pthread_cleanup_push([](void* held) { static_cast<Lock*>(held)->unlock(); }, &lock);
  pthread_cond_wait(variable_.native_handle(), lock.mutex()->native_handle());
  pthread_cleanup_pop(0);
}

// Destroying the old one would wait for them.
void Condition::ForgetWaiters() { std::construct_at(&variable_); }

}  // namespace gangway::os
