#pragma once

#include <gangway/target.h>

namespace gangway {

// The target that this program runs on.
#if defined(_WIN64) && (defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC)))
inline constexpr Target kHostTarget = Target::kX86_64Windows;
#elif defined(_WIN32)
#error "On Windows, Gangway's runtime needs x86-64"
#elif defined(__APPLE__) && defined(__aarch64__) && defined(__LP64__)
inline constexpr Target kHostTarget = Target::kArm64Apple;
#elif defined(__riscv) && __riscv_xlen == 64 && defined(__riscv_float_abi_double)
inline constexpr Target kHostTarget = Target::kRiscv64;
#elif defined(__x86_64__) && !defined(__ILP32__)
inline constexpr Target kHostTarget = Target::kX86_64;
#elif defined(__i386__)
inline constexpr Target kHostTarget = Target::kX86;
#elif defined(__aarch64__)
inline constexpr Target kHostTarget = Target::kArm64;
#elif defined(__arm__) && defined(__ARM_PCS_VFP)
inline constexpr Target kHostTarget = Target::kArm;
#elif defined(__arm__)
inline constexpr Target kHostTarget = Target::kArmSoftFp;
#else
#error "Gangway's runtime needs x86, x86-64, ARMv7, ARMv8 or RV64GC"
#endif

}  // namespace gangway
