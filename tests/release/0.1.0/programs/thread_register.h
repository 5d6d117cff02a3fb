// Registers that C functions preserve on this machine, for call sites.
#pragma once

#include <gangway/register.h>

#if defined(__x86_64__)
inline constexpr int kPreserved[] = {15, 3, 12, 13};
#elif defined(__i386__)
inline constexpr int kPreserved[] = {6, 3, 5, 7};
#elif defined(__aarch64__)
inline constexpr int kPreserved[] = {19, 20, 21, 22};
#elif defined(__arm__)
inline constexpr int kPreserved[] = {9, 4, 5, 6};
#endif

inline constexpr gangway::Register kThreadRegister = gangway::Register::Core(kPreserved[0]);
inline constexpr gangway::RegisterSet kSpareRegisters = {gangway::Register::Core(kPreserved[1]),
                                                         gangway::Register::Core(kPreserved[2]),
                                                         gangway::Register::Core(kPreserved[3])};
