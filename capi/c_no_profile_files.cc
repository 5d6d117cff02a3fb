// Takes the place of c_profile_files.cc in a build without toml++.
#include <gangway/c_api.h>

#include "c_errors.h"

constexpr const char* kNoToml = "this build has no toml++, so it cannot use profile files";
using gangway::Unsupported;

gangway_profile* gangway_profile_load(const char*) {
  return Unsupported<gangway_profile*>(kNoToml);
}
gangway_profile* gangway_profile_parse(const char*) {
  return Unsupported<gangway_profile*>(kNoToml);
}
char* gangway_profile_to_toml(const gangway_profile*) { return Unsupported<char*>(kNoToml); }
