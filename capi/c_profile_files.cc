// Profile files. This has an object of its own, so that only its users link a TOML parser.
#include "c_objects.h"
#include "profile_file.h"

using namespace gangway;

gangway_profile* gangway_profile_load(const char* path) {
  return CallFromC([&] { return new gangway_profile{*LoadProfile(Given(path))}; });
}

gangway_profile* gangway_profile_parse(const char* toml) {
  return CallFromC([&] { return new gangway_profile{*ParseProfile(Given(toml), "profile")}; });
}

char* gangway_profile_to_toml(const gangway_profile* profile) {
  return CallFromC([&] { return NewText(ToToml(Given(profile)->value)); });
}
