// What each convention's classifier says, as text that can be read against its specification.
#include "placement.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace gangway {
namespace {

// A C signature, or a JVM descriptor.
Shape Described(const std::string& line) {
  const Result<Shape> function = Shape::Parse("c " + line);
  if (function) return *function;
  return *Shape::Of(line.substr(line.find('(')), {.is_static = line[0] == 's'});
}

std::string PlacementsOn(Target target) {
  std::ifstream calls(PLACEMENTS "/calls.list");
  std::string text;
  for (std::string line; std::getline(calls, line);) {
    const Shape& call = Described(line);
    text.append(text.empty() ? "" : "\n").append(line).append("\n");
    text += ToString(call, Placement::Of(call, target));
  }
  return text;
}

TEST(Placement, IsAsExpectedOnEveryTarget) {
  for (const Target target : kTargets) {
    const std::string path = PLACEMENTS "/" + std::string(Name(target)) + ".txt";
    const std::string actual = PlacementsOn(target);
    ASSERT_FALSE(actual.empty());
    if (std::getenv("GANGWAY_UPDATE")) std::ofstream(path) << actual;
    std::ostringstream expected;
    expected << std::ifstream(path).rdbuf();
    EXPECT_EQ(actual, expected.str()) << "If that is meant, run scripts/update-listings.";
  }
}

}  // namespace
}  // namespace gangway
