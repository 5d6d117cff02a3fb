// The loops of `gangway bench`, under the random profiles of tests/stubs.
#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <stdexcept>

#include "../stubs/random_choices.h"
#include "../stubs/random_profiles.h"
#include "bench/call_loops.h"
#include "bench/cases.h"

namespace gangway::bench {
namespace {

std::vector<Case> ManyCases() {
  std::vector<Case> cases = MethodCases();
  for (const char* shape :
       {"static (ZBCSIJFD[BJJDDFFDDDDD)D", "synchronized (JLa;F)La;", "errno fast (D)F",
        "static critical (JIJ)J", "c (f64, thread, ptr, u8) -> f32", "FunctionNormal6",
        "c fast (thread, i32, i32, i32, i32, i32, i32) -> void"}) {
    cases.push_back(ParseCase(shape));
  }
  return cases;
}

TEST(Loops, DirectOnesReachTheirNatives) {
  for (const Case& call : ManyCases()) {
    EXPECT_NO_THROW(ProvenLoop(call.name, call.shape, std::bind_front(DirectLoop, call.shape))(9));
  }
}

TEST(Loops, StubsOfRandomProfilesReachTheirNatives) {
  test::Random random(1);
  std::vector<Profile> profiles = test::TestProfiles(kHostTarget, random, 80);
  for (Profile& profile : std::span(profiles).last(60)) test::DrawChoices(profile, random);
  const std::vector<Case> cases = ManyCases();
  size_t proven = 0;
  for (const Profile& profile : profiles) {
    SCOPED_TRACE(profile.name);
    const auto runtime = std::make_shared<const StandIn>(profile);
    for (const Case& call : cases) {
      if (!runtime->generator().Stub(call.shape)) continue;
      const LoopMaker make = std::bind_front(StandInLoop, runtime, call.shape);
      EXPECT_NO_THROW(ProvenLoop(call.name, call.shape, make)(9));
      ++proven;
    }
  }
  EXPECT_GT(proven, profiles.size() * cases.size() * 3 / 4);
}

TEST(Loops, OneThatSkipsACallIsCaught) {
  const Case call = ParseCase("StaticFast");
  auto make = [&](gangway_code native) -> Loop {
    return [loop = DirectLoop(call.shape, native)](size_t count) { loop(count - 1); };
  };
  EXPECT_THROW(ProvenLoop(call.name, call.shape, make), std::runtime_error);
}

TEST(Loops, OneThatPassesTheWrongArgumentsIsCaught) {
  const Case call = ParseCase("StaticCritical6");
  const LoopMaker make = std::bind_front(DirectLoop, ParseCase("StaticFast6").shape);
  EXPECT_THROW(ProvenLoop(call.name, call.shape, make), std::runtime_error);
}

}  // namespace
}  // namespace gangway::bench
