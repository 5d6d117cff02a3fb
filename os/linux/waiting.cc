#include "waiting.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <memory>

#include "this_thread.h"

namespace gangway::os {
namespace {

// <linux/futex.h> comes with the kernel's headers, which not every C library brings.
constexpr int kPrivateFutexWait = 128;
constexpr int kPrivateFutexWake = 129;

// What SYS_futex takes, whichever width the C library gives time_t.
struct FutexTimeout {
  long seconds;
  long nanoseconds;
};

}  // namespace

void EventCount::Announce() {
  ++count_;
  const ErrnoKeeper errno_keeper;
  syscall(SYS_futex, &count_, kPrivateFutexWake, INT_MAX);
}

// A signal restarts the wait with what is left of it, so a profiler's timer cannot make it endless.
bool EventCount::Sleep(uint32_t seen, std::chrono::milliseconds limit) {
  using Clock = std::chrono::steady_clock;
  const ErrnoKeeper errno_keeper;
  const Clock::time_point end = Clock::now() + limit;
  for (std::chrono::nanoseconds left = limit; left.count() > 0 && count_.load() == seen;
       left = end - Clock::now()) {
    const FutexTimeout timeout = {static_cast<long>(left.count() / 1'000'000'000),
                                  static_cast<long>(left.count() % 1'000'000'000)};
    syscall(SYS_futex, &count_, kPrivateFutexWait, seen, &timeout);
  }
  return count_.load() != seen;
}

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
