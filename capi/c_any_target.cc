// A file of its own, as it is what links every backend.
#include "c_objects.h"

gangway_generator* gangway_generator_new(const gangway_profile* profile, const char* target) {
  using namespace gangway;
  if (!profile || !target) return gangway_generator_new_host(profile);
  return CallFromC([&] {
    return new gangway_generator{*Generator::Create(profile->value, *ParseTarget(target))};
  });
}
