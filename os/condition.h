#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>

namespace gangway::os {

// Ends the calling thread here if it has been cancelled. Its destructors may or may not run.
void CancellationPoint();

// A condition variable that says which of its waits can end the thread, and that survives a fork.
class Condition {
 public:
  using Lock = std::unique_lock<std::mutex>;

  // These are no cancellation points, so a destructor may wait.
  void Wait(Lock& lock);
  void WaitFor(Lock& lock, std::chrono::nanoseconds time);
  template <typename Predicate>
  void Wait(Lock& lock, Predicate is_ready) {
    while (!is_ready()) Wait(lock);
  }

  // A thread that is cancelled here releases the lock.
  void WaitOrEnd(Lock& lock);

  void NotifyAll() { variable_.notify_all(); }

  // For the child of a fork, in which the threads that waited are gone.
  void ForgetWaiters();

 private:
  std::condition_variable variable_;
};

}  // namespace gangway::os
