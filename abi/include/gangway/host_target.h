// The target that this code is being compiled for.
#pragma once

#include <gangway/target.h>

namespace gangway {

// The target that this program runs on. As with ParseTarget, its convention is exactly the
// compiler's, but for mingw's long double.
#if defined(_WIN64) && (defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC)))
inline constexpr Target kHostTarget = Target::kX86_64Windows;
#elif defined(_WIN64) && (defined(__aarch64__) || defined(_M_ARM64))
inline constexpr Target kHostTarget = Target::kArm64Windows;
#elif defined(__APPLE__) && defined(__x86_64__)
inline constexpr Target kHostTarget = Target::kX86_64Apple;
#elif defined(__APPLE__) && defined(__aarch64__) && defined(__LP64__) && !defined(__arm64e__)
inline constexpr Target kHostTarget = Target::kArm64Apple;
#elif !defined(__ELF__) || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Gangway has no target for this system"
#elif defined(__ANDROID__) && defined(__x86_64__)
inline constexpr Target kHostTarget = Target::kX86_64Android;
#elif defined(__ANDROID__) && defined(__i386__)
inline constexpr Target kHostTarget = Target::kX86Android;
#elif defined(__x86_64__) && defined(__LP64__)
inline constexpr Target kHostTarget = Target::kX86_64;
#elif defined(__i386__) && defined(__linux__)
inline constexpr Target kHostTarget = Target::kX86;
#elif defined(__aarch64__) && defined(__LP64__)
inline constexpr Target kHostTarget = Target::kArm64;
#elif defined(__ARM_PCS_VFP) && !defined(__NetBSD__)
inline constexpr Target kHostTarget = Target::kArm;
#elif defined(__ARM_EABI__) && !defined(__NetBSD__)
inline constexpr Target kHostTarget = Target::kArmSoftFp;
#elif defined(__riscv_float_abi_double) && defined(__LP64__)
inline constexpr Target kHostTarget = Target::kRiscv64;
#else
#error "Gangway has no target for this processor and system"
#endif

}  // namespace gangway
