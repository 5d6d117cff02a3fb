// How the runtimes of a process come through a fork.
#pragma once

#include <cstdint>
#include <mutex>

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

  explicit ForkSafeMutex(Rank rank = kTable);
  ~ForkSafeMutex();

 private:
  friend class Forks;

  const Rank rank_;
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
