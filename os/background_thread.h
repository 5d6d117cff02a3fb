#pragma once

#include <atomic>
#include <cstdint>

namespace gangway::os {

// A thread of Gangway's own. It blocks every signal, so it takes none that is meant for the
// program, and for it a closed pipe or a limit on file size is only a failed write.
class BackgroundThread {
 public:
  // Returns 0, or a value of errno. `name` has at most 15 bytes, and outlives the thread.
  int Start(const char* name, void (*run)(void* argument), void* argument);

  // Only the first call waits, and not if it comes from the thread itself. It is no cancellation
  // point.
  void Join();

  // Whether these `count` background threads are all that keeps the process from ending, as after
  // `main` has ended its own thread and the program's others have finished.
  static bool AreAllThatIsLeft(unsigned count);

 private:
  const char* name_ = nullptr;
  void (*run_)(void*) = nullptr;
  void* argument_ = nullptr;
  std::atomic<uintptr_t> handle_ = 0;
};

}  // namespace gangway::os
