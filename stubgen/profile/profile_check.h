// The rules that a profile must keep, shared by the generator and the TOML reader.
#pragma once

#include <optional>
#include <string>

#include <gangway/profile.h>

namespace gangway {

struct ProfileFault {
  // The dotted path of the value at fault, or of the one that is missing, as a profile file spells
  // it: `layout64.thread.flags`, `layout32.entry_points.suspend`, `registers.arm64.method`.
  std::string key;
  std::string message;  // The cause and the remedy.
};

// Checks every layout and register convention that the profile has.
std::optional<ProfileFault> FindFault(const Profile& profile);

}  // namespace gangway
