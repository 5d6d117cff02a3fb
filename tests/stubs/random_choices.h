// The choices with which a profile describes a runtime that has its own ways.
#pragma once

#include <gangway/profile.h>

#include "machine.h"

namespace gangway::test {

// Both take a random profile whose fields are all at offsets.

// Puts some fields at the ends of paths. Upcalls have no method to start one at.
void DrawPaths(Profile& profile, Random& random, bool for_upcalls);
// That, and every other choice.
void DrawChoices(Profile& profile, Random& random);

}  // namespace gangway::test
