// Profiles, by the keys of a profile file.
#include <string>

#include "c_errors.h"
#include "c_objects.h"
#include "profile_keys.h"
#include "profile_values.h"
#include "text.h"

namespace gangway {
namespace {

Result<bool> SetKey(gangway_profile* profile, const char* key, const ProfileValue& value) {
  if (!profile) return Error{"the profile is null"};
  if (!key) return Error{"the key is null"};
  if (const Status set = SetProfileKey(profile->value, key, value); !set) return set.error();
  return true;
}

}  // namespace
}  // namespace gangway

using gangway::CallFromC;
using gangway::NewText;
using gangway::NullArgumentError;
using gangway::Result;

gangway_profile* gangway_profile_new(const char* bundled) {
  return CallFromC<gangway_profile*>([&] {
    return gangway::NewHandle<gangway_profile>(bundled ? gangway::BundledProfile(bundled)
                                                       : gangway::Profile{.name = "unnamed"});
  });
}

gangway_profile* gangway_profile_copy(const gangway_profile* profile) {
  return CallFromC<gangway_profile*>([&]() -> Result<gangway_profile*> {
    if (!profile) return NullArgumentError();
    return new gangway_profile(*profile);
  });
}

void gangway_profile_free(gangway_profile* profile) { delete profile; }

bool gangway_profile_set_number(gangway_profile* profile, const char* key, int64_t number) {
  return CallFromC<bool>([&] { return gangway::SetKey(profile, key, number); });
}

bool gangway_profile_set_text(gangway_profile* profile, const char* key, const char* text) {
  return CallFromC<bool>([&]() -> Result<bool> {
    if (!text) return gangway::Error{"the text is null"};
    return gangway::SetKey(profile, key, text);
  });
}

bool gangway_profile_get_number(const gangway_profile* profile, const char* key, int64_t* number) {
  return CallFromC<bool>([&]() -> Result<bool> {
    if (!profile || !key || !number) return NullArgumentError();
    const auto value = gangway::GetProfileKey(profile->value, key);
    if (!value) return value.error();
    if (!std::holds_alternative<int64_t>(*value)) {
      return gangway::Error{gangway::Quoted(key) + ": it has text, not a number"};
    }
    *number = std::get<int64_t>(*value);
    return true;
  });
}

char* gangway_profile_get_text(const gangway_profile* profile, const char* key) {
  return CallFromC<char*>([&]() -> Result<char*> {
    if (!profile || !key) return NullArgumentError();
    const auto value = gangway::GetProfileKey(profile->value, key);
    if (!value) return value.error();
    const auto* number = std::get_if<int64_t>(&*value);
    return NewText(number ? std::to_string(*number) : std::get<std::string>(*value));
  });
}

char* gangway_profile_keys(const gangway_profile* profile) {
  return CallFromC<char*>([&]() -> Result<char*> {
    if (!profile) return NullArgumentError();
    return NewText(gangway::ListProfileKeys(profile->value));
  });
}

bool gangway_profile_unset(gangway_profile* profile, const char* key) {
  return CallFromC<bool>([&]() -> Result<bool> {
    if (!profile || !key) return NullArgumentError();
    const gangway::Status unset = gangway::UnsetProfileKey(profile->value, key);
    if (!unset) return unset.error();
    return true;
  });
}
