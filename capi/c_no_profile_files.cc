// Takes the place of c_profile_files.cc in a build without toml++.
#include <gangway/c_api.h>

#include "c_errors.h"

namespace {

template <typename T>
T* RefuseForLackOfToml() {
  return gangway::CallFromC<T*>([] {
    return gangway::Error{"this build has no toml++, so it cannot use profile files",
                          gangway::ErrorCode::kUnsupported};
  });
}

}  // namespace

gangway_profile* gangway_profile_load(const char* /*path*/) {
  return RefuseForLackOfToml<gangway_profile>();
}

gangway_profile* gangway_profile_parse(const char* /*toml*/) {
  return RefuseForLackOfToml<gangway_profile>();
}

char* gangway_profile_to_toml(const gangway_profile* /*profile*/) {
  return RefuseForLackOfToml<char>();
}
