// The platforms, one row each.
#include <algorithm>
#include <optional>
#include <utility>

#include "rows/apple.h"
#include "rows/instruction_sets.h"
#include "rows/native_abis.h"
#include "rows/riscv64.h"
#include "rows/windows.h"

// A target with no row must stop the build, whatever the warning flags.
#pragma GCC diagnostic error "-Wswitch"

namespace gangway {
namespace {

constexpr std::optional<Platform> RowOf(Target target) {
  using namespace rows;
  using enum ObjectFormat;
  using enum UnwindFormat;
  switch (target) {
    case Target::kX86: return Platform{target, "x86", kX86, kX86Abi, kElf, kDwarf, kX86Elf};
    case Target::kX86_64:
      return Platform{target, "x86_64", kX86_64, kX86_64Abi, kElf, kDwarf, kX86_64Elf};
    case Target::kArm: return Platform{target, "arm", kThumb2, kArmAbi, kElf, kEhabi, kArmElf};
    case Target::kArmSoftFp:
      return Platform{target, "arm-softfp",  kThumb2,   kArmSoftFpAbi,        kElf,
                      kEhabi, kArmSoftFpElf, "__arm__", R"(__pcs__("aapcs"))"};
    case Target::kArm64:
      return Platform{target, "arm64", kAarch64, kArm64Abi, kElf, kDwarf, kAarch64Elf};
    case Target::kX86_64Windows:
      return Platform{target, "x86_64-windows", kX86_64, kWin64Abi, kCoff, kWindows, kX86_64Elf};
    case Target::kArm64Apple:
      return Platform{target, "arm64-apple", kAarch64, kAppleArm64Abi, kMachO, kDwarf, kAarch64Elf};
    case Target::kRiscv64:
      return Platform{target, "riscv64", kRiscv64, kRiscv64Abi, kElf, kDwarf, kRiscv64Elf};
  }
  return std::nullopt;
}

template <size_t... kIndices>
constexpr auto AllRows(std::index_sequence<kIndices...> /*unused*/) {
  return std::array{RowOf(static_cast<Target>(kIndices)).value()...};
}

// The public header's facts are constants, so they are written twice and must agree.
constexpr bool AgreesWithPublicHeader(const Platform& row) {
  return kTargets[static_cast<size_t>(row.target)] == row.target &&
         PointerSize(row.target) == row.isa.word &&
         IsThumb(row.target) == (row.isa.id == Isa::kThumb2);
}

constexpr bool GivesRegistersSoundRoles(const Platform& row) {
  const NativeAbi& abi = row.abi;
  return abi.c.target == row.target && (abi.caller_saved & abi.callee_saved).empty() &&
         abi.callee_saved.Contains(abi.thread) && abi.caller_saved.Contains(abi.method) &&
         std::ranges::count(abi.c.core_arguments, abi.method) == 0 &&
         std::ranges::count(abi.c.core_results, abi.method) == 0;
}

}  // namespace

constexpr std::array<Platform, kTargets.size()> kPlatforms =
    AllRows(std::make_index_sequence<kTargets.size()>());

static_assert(!RowOf(static_cast<Target>(kTargets.size())), "kTargets lacks a target");
static_assert(std::ranges::all_of(kPlatforms, AgreesWithPublicHeader));
static_assert(std::ranges::all_of(kPlatforms, GivesRegistersSoundRoles));

}  // namespace gangway
