// Profiles as TOML files. docs/profiles.md describes the format.
#pragma once

#include <string>
#include <string_view>

#include <gangway/profile.h>

namespace gangway {

inline constexpr int kProfileFormatVersion = 1;

// If so, LoadProfile reads no file, and a depfile has nothing to name.
bool IsBundledProfile(std::string_view name_or_path);

// A bundled profile, or else the file at that path.
Result<Profile> LoadProfile(const std::string& name_or_path);

// The result has passed FindFault. An error is `file_name:line: cause and remedy`.
Result<Profile> ParseProfile(std::string_view toml, std::string_view file_name);

// Commented TOML that ParseProfile reads back equal.
std::string ToToml(const Profile& profile);

}  // namespace gangway
