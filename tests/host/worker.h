// Threads for tests to suspend, wait for and lose.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <thread>

#include "test_vm.h"

namespace gangway::host {

inline void SpinUntil(const std::function<bool()>& condition) {
  while (!condition()) std::this_thread::sleep_for(std::chrono::microseconds(50));
}

inline void Await(const std::function<bool()>& condition) {
  const ScopedNative waiting(*Thread::Current());
  SpinUntil(condition);
}

// An attached thread that repeats `step` until it is destroyed, at least once.
class Worker {
 public:
  Worker(const TestVm& vm, const char* name, const std::function<void(Worker&)>& step)
      : runner_([=, this, &vm] {
          thread = Must(vm.runtime->Attach(name));
          do {
            step(*this);
            ++steps;
          } while (!is_done);
          Must(vm.runtime->Detach());
        }) {
    Await([&] { return thread != nullptr; });
  }
  ~Worker() {
    is_done = true;
    const ScopedNative waiting(*Thread::Current());
    runner_.join();
  }

  void AwaitSteps(int count) const {
    Await([&, goal = steps + count] { return steps >= goal; });
  }

  // Stays inside a native until the worker is destroyed or let go.
  void Block(const TestVm& vm, const char* owner) {
    vm.RunNative(owner, [&](JNIEnv*) {
      is_blocked = true;
      SpinUntil([&] { return is_done.load(); });
    });
  }
  void AwaitBlocked() const {
    Await([&] { return is_blocked.load(); });
  }

  std::atomic<Thread*> thread = nullptr;
  std::atomic<int> steps = 0;
  std::atomic<bool> is_done = false;
  std::atomic<bool> is_blocked = false;

 private:
  std::thread runner_;
};

}  // namespace gangway::host
