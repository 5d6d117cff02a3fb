// Making profiles. Their keys are apart, so that a program with a bundled one need not link them.
#include "c_objects.h"

using namespace gangway;

gangway_profile* gangway_profile_new(const char* bundled) {
  return CallFromC([&] {
    return new gangway_profile{bundled ? *BundledProfile(bundled) : Profile{.name = "unnamed"}};
  });
}

gangway_profile* gangway_profile_copy(const gangway_profile* profile) {
  return CallFromC([&] { return new gangway_profile(*Given(profile)); });
}

void gangway_profile_free(gangway_profile* profile) { delete profile; }
