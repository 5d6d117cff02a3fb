// What the mock runtimes must know of the other systems whose code a Linux program runs.
#pragma once

#include <vector>

#include <gangway/generator.h>

#include "machine.h"

namespace gangway::test {

// The targets that this program can execute. On ARM those are both float conventions.
inline std::vector<Target> RunnableTargets() {
  using enum Target;
  if (IsThumb(kHostTarget)) return {kArm, kArmSoftFp};
  if (kHostTarget == kArm64) return {kArm64, kArm64Apple, kArm64Windows};
  if (kHostTarget == kX86_64) return {kX86_64, kX86_64Apple};
  return {kHostTarget};
}

inline bool IsApple(Target target) {
  return target == Target::kArm64Apple || target == Target::kX86_64Apple;
}
inline bool IsAndroid(Target target) {
  return target == Target::kX86Android || target == Target::kX86_64Android;
}
inline bool HasOnlyClang(Target target) { return IsApple(target) || IsAndroid(target); }
inline bool IsOtherSystem(Target target) {
  return IsApple(target) || target == Target::kArm64Windows;
}
// Those that `gangway gen` writes.
inline bool RunsFromObjects(Target target) { return IsOtherSystem(target) || IsAndroid(target); }

inline bool MayUseSegments(Target target) { return kHasSegments && !IsApple(target); }

inline bool NeedsFrameRecords(Target target) {
  return target == Target::kArm64Apple || target == Target::kArm64Windows;
}

// The registers that no profile or call site may give a role.
inline RegisterSet KeptForRecords(Target target) {
  return NeedsFrameRecords(target) ? RegisterSet{kFramePointer} : RegisterSet();
}

inline bool HasFrameRecords(const Policy& policy, Target target) {
  return policy.frame_records || NeedsFrameRecords(target);
}
inline bool HasFrameRecords(const Generator& generator) {
  return HasFrameRecords(generator.profile().policy, generator.target());
}

}  // namespace gangway::test
