// What the mock runtimes must know of Apple's convention, which an arm64 program runs too.
#pragma once

#include <gangway/generator.h>

#include "machine.h"

namespace gangway::test {

// The registers that no profile or call site may give a role.
inline RegisterSet KeptForRecords(Target target) {
  return target == Target::kArm64Apple ? RegisterSet{kFramePointer} : RegisterSet();
}

inline bool HasFrameRecords(const Policy& policy, Target target) {
  return policy.frame_records || target == Target::kArm64Apple;
}
inline bool HasFrameRecords(const Generator& generator) {
  return HasFrameRecords(generator.profile().policy, generator.target());
}

}  // namespace gangway::test
