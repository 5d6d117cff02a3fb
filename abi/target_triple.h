#pragma once

#include <gangway/target.h>

namespace gangway {

// What a C compiler calls the target.
constexpr const char* TripleOf(Target target) {
  switch (target) {
    case Target::kX86: return "i686-linux-gnu";
    case Target::kX86_64: return "x86_64-linux-gnu";
    case Target::kArm: return "arm-linux-gnueabihf";
    case Target::kArmSoftFp: return "arm-linux-gnueabi";
    case Target::kArm64: return "aarch64-linux-gnu";
    case Target::kX86_64Windows: return "x86_64-w64-mingw32";
    case Target::kArm64Apple: return "arm64-apple-macos11";
    case Target::kRiscv64: return "riscv64-linux-gnu";
  }
  return "";
}

}  // namespace gangway
