#pragma once

#include <gangway/target.h>

namespace gangway {

// The target that this program runs on.
#if defined(__x86_64__) && !defined(__ILP32__)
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
#error "Gangway's runtime needs x86, x86-64, ARMv7 or ARMv8"
#endif

}  // namespace gangway
