// Runs as Markdown tables.
#pragma once

#include <string>

#include "run.h"

namespace gangway::bench {

// Golem's table: of one profile, or of before and after.
std::string Describe(const Run& run);

// The first profile of each run, as multiples of that run's direct calls.
std::string Compare(const Run& old_run, const Run& new_run);

}  // namespace gangway::bench
