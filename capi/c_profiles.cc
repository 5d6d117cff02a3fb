// Making profiles. Their keys are apart, so that a program with a bundled one need not link them.
#include "c_errors.h"
#include "c_objects.h"

using gangway::CallFromC;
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
