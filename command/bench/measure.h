// Times one profile, or two beside each other.
#pragma once

#include <string>
#include <vector>

#include <gangway/profile.h>

#include "run.h"

namespace gangway::bench {

struct Side {
  std::string label;
  Profile profile;
};

// With no `shapes`, it takes the named cases that every side can serve. Progress goes to standard
// error.
Run Measure(const std::vector<Side>& sides, const std::vector<std::string>& shapes, double seconds);

}  // namespace gangway::bench
