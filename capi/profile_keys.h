// Sets a profile's fields by the keys of a profile file, with no TOML library.
#pragma once

#include <cstdint>
#include <string_view>
#include <variant>

#include <gangway/profile.h>

namespace gangway {

using ProfileValue = std::variant<int64_t, std::string_view>;

// The key is dotted: `layout64.thread.flags`. A failure leaves the profile as it was.
Status SetProfileKey(Profile& profile, std::string_view key, const ProfileValue& value);

}  // namespace gangway
