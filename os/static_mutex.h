// A mutex that needs no construction at run time, so that it works in any static initialiser.
#pragma once

#include <mutex>

namespace gangway::os {

#ifdef _WIN32
// mingw's std::mutex has a constructor that is not constexpr.
class StaticMutex {
 public:
  constexpr StaticMutex() = default;
  StaticMutex(const StaticMutex&) = delete;
  StaticMutex& operator=(const StaticMutex&) = delete;

  void lock();
  bool try_lock();
  void unlock();

 private:
  void* state_ = nullptr;
};
#else
using StaticMutex = std::mutex;
#endif

}  // namespace gangway::os
