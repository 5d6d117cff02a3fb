#pragma once

#include <mutex>

#include "code_space.h"
#include "stub_table.h"

namespace gangway::jit_internal {

// While one lives, a fork waits for `mutex`, and leaves each process with a space of its own.
class ForkGuard {
 public:
  // False if the process had no memory for the hooks that guards need.
  static bool CanGuard();

  ForkGuard(std::mutex& mutex, CodeSpace& space, StubTable& table);
  ForkGuard(ForkGuard&&) = delete;
  ~ForkGuard();

 private:
  static void BeforeFork();
  static void AfterFork();
  static void AfterForkInChild();

  std::mutex& mutex_;
  CodeSpace& space_;
  StubTable& table_;
  ForkGuard* next_ = nullptr;
};

}  // namespace gangway::jit_internal
