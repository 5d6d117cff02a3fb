// Reads and removes a profile's values by the keys of a profile file.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include <gangway/profile.h>

namespace gangway {

// In the form that SetProfileKey takes.
using StoredValue = std::variant<int64_t, std::string>;

Result<StoredValue> GetProfileKey(Profile profile, std::string_view key);

// Those that have a value, each on a line.
std::string ListProfileKeys(Profile profile);

// The key may also name a layout, or a target's registers.
Status UnsetProfileKey(Profile& profile, std::string_view key);

}  // namespace gangway
