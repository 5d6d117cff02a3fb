#include "this_process.h"

#include <linux/membarrier.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <ctime>

namespace gangway::os {

int32_t ProcessId() { return getpid(); }

std::string_view ProcessName() {
  return program_invocation_short_name != nullptr ? program_invocation_short_name : "";
}

int32_t ThreadId() { return static_cast<int32_t>(syscall(SYS_gettid)); }

std::array<char, 17> ThreadName() {
  std::array<char, 17> name{};
  prctl(PR_GET_NAME, name.data());
  return name;
}

uint64_t TimeSinceBoot() {
  timespec now;
  clock_gettime(CLOCK_BOOTTIME, &now);
  return static_cast<uint64_t>(now.tv_sec) * 1'000'000'000 + now.tv_nsec;
}

std::string_view TrustedVariable(const char* name) {
  const char* value = getauxval(AT_SECURE) == 0 ? std::getenv(name) : nullptr;
  return value != nullptr ? value : "";
}

bool AddForkHooks(const ForkHooks& hooks) {
  return pthread_atfork(hooks.before, hooks.in_parent, hooks.in_child) == 0;
}

namespace {

bool Membarrier(int command) { return syscall(SYS_membarrier, command, 0, 0) == 0; }

}  // namespace

bool PrepareProcessBarrier() {
  return Membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) && ProcessBarrier();
}

bool ProcessBarrier() { return Membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED); }

}  // namespace gangway::os
