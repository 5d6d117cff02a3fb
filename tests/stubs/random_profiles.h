#pragma once

#include <vector>

#include <gangway/profile.h>

#include "machine.h"

namespace gangway::test {

// Each bundled profile that has a thread, with each entry, and then `random_count` with policies,
// layouts and register conventions drawn at random.
std::vector<Profile> TestProfiles(Target target, Random& random, int random_count);

}  // namespace gangway::test
