// The platforms, one row each.
#include <algorithm>
#include <optional>
#include <utility>

#include "rows/instruction_sets.h"
#include "rows/native_abis.h"

// A target with no row must stop the build, whatever the warning flags.
#pragma GCC diagnostic error "-Wswitch"

namespace gangway {
namespace {

constexpr std::optional<Platform> RowOf(Target target) {
  using namespace rows;
  using enum ObjectFormat;
  using enum UnwindFormat;
  switch (target) {
    case Target::kX86: return {{"x86", "i686-linux-gnu", kX86, kX86Abi, kElf, kDwarf, kX86Elf}};
    case Target::kX86_64:
      return {{"x86_64", "x86_64-linux-gnu", kX86_64, kX86_64Abi, kElf, kDwarf, kX86_64Elf}};
    case Target::kArm:
      return {{"arm", "arm-linux-gnueabihf", kThumb2, kArmAbi, kElf, kEhabi, kArmElf}};
    case Target::kArmSoftFp:
      return {
          {"arm-softfp", "arm-linux-gnueabi", kThumb2, kArmSoftFpAbi, kElf, kEhabi, kArmSoftFpElf}};
    case Target::kArm64:
      return {{"arm64", "aarch64-linux-gnu", kAarch64, kArm64Abi, kElf, kDwarf, kAarch64Elf}};
    case Target::kX86_64Windows:
      return {{"x86_64-windows", "x86_64-w64-mingw32", kX86_64, kWin64Abi, kCoff, kWindows,
               kX86_64Elf}};
    case Target::kArm64Apple:
      return {{"arm64-apple", "arm64-apple-macos11", kAarch64, kAppleArm64Abi, kMachO, kDwarf,
               kAarch64Elf}};
    case Target::kRiscv64:
      return {{"riscv64", "riscv64-linux-gnu", kRiscv64, kRiscv64Abi, kElf, kDwarf, kRiscv64Elf}};
    case Target::kX86_64Apple:
      return {{"x86_64-apple", "x86_64-apple-macos11", kX86_64, kAppleX86_64Abi, kMachO, kDwarf,
               kX86_64Elf}};
    case Target::kArm64Windows:
      return {{"arm64-windows", "aarch64-w64-mingw32", kAarch64, kWindowsArm64Abi, kCoff, kWindows,
               kAarch64Elf}};
    case Target::kX86Android:
      return {{"x86-android", "i686-linux-android", kX86, kAndroidX86Abi, kElf, kDwarf, kX86Elf}};
    case Target::kX86_64Android:
      return {{"x86_64-android", "x86_64-linux-android", kX86_64, kAndroidX86_64Abi, kElf, kDwarf,
               kX86_64Elf}};
  }
  return std::nullopt;
}

template <size_t... kIndices>
constexpr auto AllRows(std::index_sequence<kIndices...> /*unused*/) {
  return std::array{RowOf(static_cast<Target>(kIndices)).value()...};
}

// The public header's facts are constants, so they are written twice and must agree.
constexpr bool AgreesWithPublicHeader(Target target) {
  const Platform row = RowOf(target).value();
  return kTargets[static_cast<size_t>(target)] == target && row.abi.c.target == target &&
         PointerSize(target) == row.isa.word && IsThumb(target) == (row.isa.id == Isa::kThumb2);
}

constexpr bool GivesRegistersSoundRoles(const Platform& row) {
  const NativeAbi& abi = row.abi;
  return (abi.caller_saved & abi.callee_saved).empty() && abi.callee_saved.Contains(abi.thread) &&
         abi.caller_saved.Contains(abi.method) &&
         std::ranges::count(abi.c.core_arguments, abi.method) == 0 &&
         std::ranges::count(abi.c.core_results, abi.method) == 0;
}

}  // namespace

constexpr std::array<Platform, kTargets.size()> kPlatforms =
    AllRows(std::make_index_sequence<kTargets.size()>());

static_assert(!RowOf(static_cast<Target>(kTargets.size())), "kTargets lacks a target");
static_assert(std::ranges::all_of(kTargets, AgreesWithPublicHeader));
static_assert(std::ranges::all_of(kPlatforms, GivesRegistersSoundRoles));

std::string_view Name(Target target) {
  return static_cast<size_t>(target) < kPlatforms.size() ? PlatformOf(target).name : "unknown";
}

}  // namespace gangway
