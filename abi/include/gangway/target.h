// The targets that code can be generated for, and their names.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include <gangway/result.h>

namespace gangway {

// The values are stored in method tables.
enum class Target : uint8_t {
  kX86 = 0,
  kX86_64 = 1,
  kArm = 2,
  kArmSoftFp = 3,
  kArm64 = 4,
  kX86_64Windows = 5,
  kArm64Apple = 6,
  kRiscv64 = 7,
  kX86_64Apple = 8,
  kArm64Windows = 9,
  kX86Android = 10,
  kX86_64Android = 11,
};

inline constexpr std::array kTargets = {
    Target::kX86,         Target::kX86_64,        Target::kArm,        Target::kArmSoftFp,
    Target::kArm64,       Target::kX86_64Windows, Target::kArm64Apple, Target::kRiscv64,
    Target::kX86_64Apple, Target::kArm64Windows,  Target::kX86Android, Target::kX86_64Android,
};

// The target of a CodeBlob or a Fragment that no generator has filled.
inline constexpr Target kUnsetTarget = Target::kX86_64;

// Takes a target's name, a usual alias (amd64, aarch64, armhf, ...) or a triple. A triple whose
// convention is not exactly a target's is refused.
Result<Target> ParseTarget(std::string_view name);
std::string_view Name(Target target);

// Thumb code is entered at its address plus one.
constexpr bool IsThumb(Target target) {
  return target == Target::kArm || target == Target::kArmSoftFp;
}

constexpr int PointerSize(Target target) {
  return target == Target::kX86 || target == Target::kX86Android || IsThumb(target) ? 4 : 8;
}

}  // namespace gangway
