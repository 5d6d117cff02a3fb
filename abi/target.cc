#include <gangway/target.h>

#include <algorithm>
#include <initializer_list>
#include <optional>

#include "platform.h"
#include "text.h"

namespace gangway {
namespace {

bool IsOneOf(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, text) != choices.end();
}

bool HasAny(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](auto part) { return text.find(part) != text.npos; });
}

std::optional<Target> ParseArm(std::string_view arch, std::string_view system) {
  if (arch == "armeabi" && system == "-v7a") return Target::kArmSoftFp;
  if (!IsOneOf(arch, {"arm", "armhf", "arm32", "armv7", "armv7a", "armv7l", "armv7hl", "armv8l",
                      "thumb", "thumb2", "thumbv7", "thumbv7a", "thumbv7neon"})) {
    return std::nullopt;
  }
  const bool soft = HasAny(system, {"softfp", "eabi", "android"}) && !system.ends_with("hf");
  return soft ? Target::kArmSoftFp : Target::kArm;
}

std::optional<Target> ParseLowerCase(std::string_view name) {
  const size_t dash = name.find('-', name.starts_with("x86-64") ? 6 : 0);
  const std::string_view arch = name.substr(0, dash);
  const std::string_view system = dash == name.npos ? "" : name.substr(dash);
  // Other conventions and pointer sizes must not pass for the ones that are supported.
  if (HasAny(system, {"x32", "ilp32", "uefi"})) return std::nullopt;
  const bool is_x86_64 = IsOneOf(arch, {"x86_64", "x86-64", "amd64", "x64"});
  const bool is_arm64 = IsOneOf(arch, {"arm64", "aarch64", "armv8"});
  if (HasAny(system, {"apple", "darwin", "macos", "ios"})) {
    return is_arm64 ? std::optional(Target::kArm64Apple) : std::nullopt;
  }
  if (HasAny(system, {"win", "mingw", "msvc", "w64"})) {
    const bool fits = is_x86_64 && !HasAny(system, {"cygwin", "cygnus"});  // Its long has 8 bytes.
    return fits ? std::optional(Target::kX86_64Windows) : std::nullopt;
  }
  const bool is_triple = HasAny(system, {"linux", "android", "bsd", "none", "elf", "eabi"});
  if (!is_triple && !IsOneOf(system, {"", "-softfp", "-v7a", "-v8a"})) return std::nullopt;

  if (IsOneOf(arch, {"x86", "i386", "i486", "i586", "i686", "ia32"})) return Target::kX86;
  if (is_x86_64) return Target::kX86_64;
  if (is_arm64) return Target::kArm64;
  if (IsOneOf(arch, {"riscv64", "riscv64gc", "rv64gc"}) && (is_triple || system.empty())) {
    return Target::kRiscv64;
  }
  return ParseArm(arch, system);
}

}  // namespace

Result<Target> ParseTarget(std::string_view name) {
  if (const std::optional<Target> target = ParseLowerCase(LowerCase(name))) return *target;
  std::string message = "unknown target " + Quoted(name) + ": use ";
  for (const Platform& platform : kPlatforms) message.append(platform.name).append(", ");
  return Error{message + "or the triple of one of them"};
}

std::string_view Name(Target target) {
  return static_cast<size_t>(target) < kPlatforms.size() ? PlatformOf(target).name : "unknown";
}

}  // namespace gangway
