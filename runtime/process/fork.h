// How the runtimes of a process come through a fork.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <thread>

#include <gangway/result.h>

namespace gangway::host {

class HostRuntime;

// A mutex that the forking thread takes first, so that the child finds what it guards whole. It is
// made and destroyed with none of the runtime's locks held.
class ForkSafeMutex : public std::mutex {
 public:
  // The order in which locks are taken. A thread list's comes between the first two, and no thread
  // holds two of the last rank.
  enum Rank : uint8_t { kHookSwitch, kHeap, kTable };

  // Holds the mutex while the embedder's code may run. If that code takes it again, by a call of
  // the runtime or a fork, the process ends with a message where it would have hung.
  class CalloutLock {
   public:
    explicit CalloutLock(ForkSafeMutex& mutex) : lock_(mutex) {
      mutex.calling_out_.store(std::this_thread::get_id(), std::memory_order_relaxed);
    }
    ~CalloutLock() { lock_.mutex()->calling_out_.store({}, std::memory_order_relaxed); }

   private:
    const std::unique_lock<ForkSafeMutex> lock_;
  };

  explicit ForkSafeMutex(Rank rank = kTable);
  ~ForkSafeMutex();

  void lock() {
    if (calling_out_.load(std::memory_order_relaxed) != std::thread::id()) RefuseReentry();
    std::mutex::lock();
  }

 private:
  friend class Forks;

  [[gnu::cold]] void RefuseReentry() const;

  const Rank rank_;
  std::atomic<std::thread::id> calling_out_;
  ForkSafeMutex* next_ = nullptr;
  ForkSafeMutex** link_ = nullptr;  // What points to this one.
};

// Guards what belongs to no one runtime. It is taken last, and is held over a fork too.
std::mutex& ProcessMutex();

// Installs the handlers, the first time.
Status WatchForForks();

// Between these two calls, a runtime carries on in a child with the one thread that forked.
void AddToForks(HostRuntime& runtime);
void RemoveFromForks(HostRuntime& runtime);

}  // namespace gangway::host
