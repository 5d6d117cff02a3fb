// What the system knows of the calling process and thread. Nothing here allocates.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace gangway::os {

int32_t ProcessId();
std::string_view ProcessName();

int32_t ThreadId();
std::array<char, 17> ThreadName();  // It ends in a zero byte.

// Nanoseconds, with the time that the machine has slept.
uint64_t TimeSinceBoot();

// Empty if it is not set, or if the program has more privileges than whoever set it.
std::string_view TrustedVariable(const char* name);

}  // namespace gangway::os
