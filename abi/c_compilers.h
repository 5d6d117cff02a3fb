// What the reader of C headers must know of each target's compilers, a row each.
#pragma once

#include <gangway/target.h>

#include "platform.h"

namespace gangway {

struct CCompilers {
  // What they do with C that a list cannot spell.
  enum Habit : unsigned {
    kNoHabits = 0,
    kVectorsNeedSse = 1 << 0,  // Without it they go elsewhere than the psABI says.
    // gcc aligns a record that it takes for a long long to 4, an `ms_struct` by rules of its own,
    // and an argument by the typedefs of its members.
    kGccAlignsOtherwise = 1 << 1,
    kMembersAlignArguments = 1 << 2,  // Their alignment counts, and one on the whole does not.
    kTypedefsAlignArguments = 1 << 3,
    kFlexibleArraysStopFloats = 1 << 4,  // The structure then gets no float register.
    kAtomicFloatsAreNotFloats = 1 << 5,
    kSmallUnionsTakeFourBytes = 1 << 6,  // On the stack, though they are transparent.
    kPassesFp16 = 1 << 7,                // As it does _Float16.
    // That is a record with a flexible array, an atomic, or a member that its typedef misaligns.
    kOddMembersGoInMemory = 1 << 8,
    kHasNoGcc = 1 << 9,
  };

  bool Has(Habit habit) const { return (habits & habit) != 0; }

  const char* own_arguments = kNoDefault;  // Patterns for those that say what it does anyway.
  const char* float128 = kNoDefault;       // clang's name for _Float128, or empty.
  unsigned habits = kNoDefault;
};

#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wswitch"
constexpr CCompilers CompilersOf(Target target) {
  using enum CCompilers::Habit;
  switch (target) {
    case Target::kX86: return {"-m32", "__float128", kVectorsNeedSse | kGccAlignsOtherwise};
    case Target::kX86Android: return {"-m32", "__float128", kVectorsNeedSse | kHasNoGcc};
    case Target::kX86_64Android: return {"-m64", "__float128", kOddMembersGoInMemory | kHasNoGcc};
    case Target::kX86_64:
    case Target::kX86_64Windows: return {"-m64", "__float128", kNoHabits};
    case Target::kArm: return {"-mfloat-abi=hard", "", kMembersAlignArguments};
    case Target::kArmSoftFp: return {"-mfloat-abi=soft*", "", kMembersAlignArguments};
    case Target::kArm64: return {"-mabi=lp64", "long double", kMembersAlignArguments | kPassesFp16};
    case Target::kArm64Apple:
      return {"-m64", "",
              kAtomicFloatsAreNotFloats | kSmallUnionsTakeFourBytes | kPassesFp16 | kHasNoGcc};
    case Target::kX86_64Apple: return {"-m64", "", kOddMembersGoInMemory | kHasNoGcc};
    case Target::kArm64Windows:
      return {"-m64", "", kAtomicFloatsAreNotFloats | kPassesFp16 | kHasNoGcc};
    case Target::kRiscv64:
      return {"-mabi=lp64d -march=rv64g* -march=rv64imafd*", "long double",
              kTypedefsAlignArguments | kFlexibleArraysStopFloats};
  }
  return {"", "", kNoHabits};
}
#pragma GCC diagnostic pop

}  // namespace gangway
