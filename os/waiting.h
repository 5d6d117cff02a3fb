// Ways for threads to wait for each other, where the standard library's do not serve a guest.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace gangway::os {

#ifdef _WIN32
// A mutex that works in any static initialiser. mingw's std::mutex is made at run time.
class StaticMutex {
 public:
  constexpr StaticMutex() = default;
  StaticMutex(StaticMutex&&) = delete;

  void lock();
  bool try_lock();
  void unlock();

 private:
  void* state_ = nullptr;
};
#else
using StaticMutex = std::mutex;
#endif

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

// A way to sleep until something changes, with no lock for a fork or a signal to catch held. No
// call is a cancellation point, or changes errno.
class EventCount {
 public:
  // Call it after the change. It never blocks.
  void Announce();

  template <typename Condition>
  void Await(Condition holds) {
    while (!AwaitFor(std::chrono::hours(1), holds)) continue;
  }

  // False if `quiet` passed with no announcement.
  template <typename Condition>
  bool AwaitFor(std::chrono::milliseconds quiet, Condition holds) {
    for (;;) {
      const uint32_t seen = count_.load();
      if (holds()) return true;
      if (!Sleep(seen, quiet)) return holds();
    }
  }

 private:
  // False if the time ran out.
  bool Sleep(uint32_t seen, std::chrono::milliseconds limit);

  std::atomic<uint32_t> count_ = 0;
};

}  // namespace gangway::os
