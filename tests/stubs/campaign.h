// Runs a list of methods through stubs and fragments, against both compilers.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "call_case.h"
#include "other_systems.h"

namespace gangway::test {

struct Trial {
  Shape shape;
  size_t profile;                  // An index into the campaign's profiles.
  std::optional<uint64_t> result;  // What the native returns, if not something random.
};

// Each trial runs plainly, with every slow path forced, and in each of `scenarios(random)`.
// Returns the first few failures.
std::vector<std::string> RunCampaign(Target target, const std::vector<Profile>& profiles,
                                     const std::vector<Trial>& trials, Random& random,
                                     const std::function<std::vector<Scenario>()>& scenarios);

}  // namespace gangway::test
