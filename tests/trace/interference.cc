#include "interference.h"

#include <gtest/gtest.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <string>
#include <thread>

#include "gangway/trace.h"

namespace gangway {

Interference interference;

namespace {

bool MayAllocate() {
  const auto ask = interference.may_allocate.load();
  return ask == nullptr || ask();
}

}  // namespace

pid_t StartChild(const std::function<void()>& body) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child != 0) return child;
  const bool had_failed = testing::Test::HasFailure();
  body();
  std::exit(testing::Test::HasFailure() && !had_failed ? 1 : 0);
}

int AwaitChild(pid_t child) {
  int status = 0;
  for (int naps = 0; waitpid(child, &status, WNOHANG) == 0; ++naps) {
    if (naps == 12'000) kill(child, SIGKILL);
    usleep(5000);
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

void RecordEverything() {
  using namespace std::chrono_literals;
  const ScopedTrace outer("outer");
  SetTraceThreadName(kBusyThread);
  {
    const ScopedTrace inner("inner",
                            [](TraceAnnotations& a) { a.Add("built", std::string(100, 'x')); });
  }
  outer.Annotate([](TraceAnnotations& a) { a.Add("late", "not UTF-8, and rather long: \xff"); });
  TraceFrame frame("a frame with a long name", 0ms);
  frame.Await(TraceThreadId());
  std::this_thread::sleep_for(1ms);
  frame.Arrive({TraceThreadId(), kBusyThread, TraceNow(), "static fast a/LongClass.longMethod()V"});
}

}  // namespace gangway

void* operator new(size_t size) {
  void* memory = gangway::MayAllocate() ? std::malloc(size) : nullptr;
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t) noexcept { std::free(memory); }

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {

void* __real_mmap64(void* address, size_t size, int protection, int flags, int file, off64_t at);
void* __wrap_mmap64(void* address, size_t size, int protection, int flags, int file, off64_t at) {
  if (gangway::MayAllocate()) return __real_mmap64(address, size, protection, flags, file, at);
  errno = ENOMEM;
  return MAP_FAILED;
}

int __real_pthread_create(pthread_t* id, const pthread_attr_t* how, void* (*run)(void*), void* arg);
int __wrap_pthread_create(pthread_t* id, const pthread_attr_t* how, void* (*run)(void*),
                          void* arg) {
  return gangway::MayAllocate() ? __real_pthread_create(id, how, run, arg) : EAGAIN;
}

int __real_open64(const char* path, int flags, mode_t mode);
int __wrap_open64(const char* path, int flags, mode_t mode) {
  const int descriptor = __real_open64(path, flags, mode);
  if (const auto after = gangway::interference.after_open.load()) after(descriptor);
  return descriptor;
}

long __real_syscall(long number, ...);
long __wrap_syscall(long number, long a, long b, long c, long d, long e, long f) {
  if (number != SYS_close_range || !gangway::interference.refuses_close_range) {
    return __real_syscall(number, a, b, c, d, e, f);
  }
  errno = ENOSYS;
  return -1;
}
}
// NOLINTEND(bugprone-reserved-identifier)
