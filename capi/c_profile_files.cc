// Profile files. This has an object of its own, so that only its users link a TOML parser.
#include "c_errors.h"
#include "c_objects.h"
#include "profile_file.h"

using gangway::CallFromC;
using gangway::Result;

gangway_profile* gangway_profile_load(const char* path) {
  return CallFromC<gangway_profile*>([&]() -> Result<gangway_profile*> {
    if (!path) return gangway::NullArgumentError();
    return gangway::NewHandle<gangway_profile>(gangway::LoadProfile(path));
  });
}

gangway_profile* gangway_profile_parse(const char* toml) {
  return CallFromC<gangway_profile*>([&]() -> Result<gangway_profile*> {
    if (!toml) return gangway::NullArgumentError();
    return gangway::NewHandle<gangway_profile>(gangway::ParseProfile(toml, "profile"));
  });
}

char* gangway_profile_to_toml(const gangway_profile* profile) {
  return CallFromC<char*>([&]() -> Result<char*> {
    if (!profile) return gangway::NullArgumentError();
    return gangway::NewText(gangway::ToToml(profile->value));
  });
}
