// The calling process: what the system knows of it, its forks and its barriers.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace gangway::os {

// None of these six allocates.
int32_t ProcessId();
std::string_view ProcessName();

int32_t ThreadId();
std::array<char, 17> ThreadName();  // It ends in a zero byte.

// Nanoseconds, with the time that the machine has slept.
uint64_t TimeSinceBoot();

// Empty if it is not set, or if the program has more privileges than whoever set it.
std::string_view TrustedVariable(const char* name);

// Linux only. Each is empty if the system does not say.
struct Account {
  std::string name;
  std::string home;
};
Account UserAccount();
std::string KernelRelease();

struct ForkHooks {
  void (*before)() = nullptr;  // Those that were added last run first.
  void (*in_parent)() = nullptr;
  void (*in_child)() = nullptr;
};

// They stay for the life of the process. False if there is no memory for them.
bool AddForkHooks(const ForkHooks& hooks);

// A memory barrier that one thread makes every running thread of the process pass.

// Each returns false, with the cause in errno, if the system refuses.
bool PrepareProcessBarrier();  // Before the first barrier. It holds for the child of a fork too.
bool ProcessBarrier();

}  // namespace gangway::os
