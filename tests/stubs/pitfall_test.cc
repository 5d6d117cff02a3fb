// Faults that other runtimes have shipped. Each runs under every bundled profile and entry, and
// MockRuntime checks the promise in question along with all the others.
#include <gtest/gtest.h>

#include "campaign.h"
#include "random_profiles.h"

namespace gangway::test {
namespace {

using Thrower = Scenario::Thrower;

constexpr Modifiers kNormal = {Kind::kNormal};
constexpr Modifiers kFast = {Kind::kFast, true};
constexpr Modifiers kCritical = {Kind::kCritical, true};
constexpr Modifiers kSynchronized = {Kind::kNormal, false, true};
constexpr Modifiers kStaticSynchronized = {Kind::kFast, true, true};

std::string Repeat(const std::string& text, int count) {
  std::string all;
  for (int i = 0; i < count; ++i) all += text;
  return all;
}

class Pitfall : public testing::TestWithParam<Target> {
 protected:
  void Add(const std::string& descriptor, std::initializer_list<Modifiers> kinds,
           std::optional<uint64_t> result = std::nullopt) {
    for (const Modifiers& modifiers : kinds) {
      for (size_t i = 0; i < profiles_.size(); ++i) {
        if (modifiers.captures_errno && profiles_[i].name == "art-like") continue;
        trials_.push_back({Must(Shape::Of(descriptor, modifiers)), i, result});
      }
    }
  }
  void AddEveryKind(const std::string& descriptor, std::optional<uint64_t> result = std::nullopt) {
    Add(descriptor, {kNormal, kFast, kCritical}, result);
  }

  void Run(const std::vector<Scenario>& scenarios = {}) {
    ASSERT_FALSE(trials_.empty());
    for (const auto& failure :
         RunCampaign(GetParam(), profiles_, trials_, random_, [&] { return scenarios; })) {
      ADD_FAILURE() << failure;
    }
  }

  static std::vector<Scenario> Throwing() {
    Scenario slow = Scenario::AllSlow();
    slow.thrower = Thrower::kNative;
    return {{.thrower = Thrower::kNative}, slow};
  }

 private:
  Random random_{2};
  std::vector<Profile> profiles_ = TestProfiles(GetParam(), random_, 0);
  std::vector<Trial> trials_;
};

TEST_P(Pitfall, SmallResultsAreExtendedByTheirType) {
  for (const char* descriptor : {"()B", "()C", "()S"}) AddEveryKind(descriptor, 0x5a5a8081);
  Run();
}

TEST_P(Pitfall, TheLowByteDecidesABoolean) {
  for (const uint64_t bits : {2, 0x100}) AddEveryKind("()Z", bits);
  Run();
}

TEST_P(Pitfall, AnIntIsSignExtendedInAWideSlot) {
  AddEveryKind("()I", 0x80000000);
  Run();
}

TEST_P(Pitfall, SmallArgumentsAreExtended) {
  AddEveryKind("(ZBCSZBCSZBCS)V");
  Run();
}

TEST_P(Pitfall, LongsAreAlignedInRegistersAndOnTheStack) {
  for (const char* descriptor : {"(IJ)J", "(IIIJI)J", "(JIJIJ)J"}) AddEveryKind(descriptor);
  Run();
}

// On Windows an argument uses up a register of each class.
TEST_P(Pitfall, RegistersGoByPosition) {
  for (const char* descriptor : {"(FIDJF)F", "(IDIFI)D"}) AddEveryKind(descriptor);
  Run();
}

TEST_P(Pitfall, BackFillingStopsOnceADoubleIsOnTheStack) {
  for (const char* descriptor : {"(FDDDDDDDDF)V", "(FDF)V"}) AddEveryKind(descriptor);
  Run();
}

// Softfp returns them in core registers, and x86 on a stack that must be popped exactly once.
TEST_P(Pitfall, FloatResultsSurviveSlowPathsAndExceptions) {
  for (const char* descriptor : {"()F", "()D"})
    Add(descriptor, {kNormal, kFast, kCritical, kSynchronized});
  Run(Throwing());
}

TEST_P(Pitfall, ACriticalNativeKeepsRegisterAndStackArguments) {
  for (const char* descriptor : {"(IIIIIIIIII)I", "(JIDFIJIIDI)J"}) Add(descriptor, {kCritical});
  Run();
}

TEST_P(Pitfall, The255SlotLimitIsWithinReach) {
  Add('(' + Repeat("La;", 255) + ")La;", {kStaticSynchronized});
  Add('(' + Repeat("J", 127) + ")J", {kSynchronized});
  Add('(' + Repeat("D", 127) + "B)D", {kCritical});
  Run();
}

TEST_P(Pitfall, AGarbageResultIsNotDecodedAfterAThrow) {
  Add("()La;", {kNormal, kFast});
  Run(Throwing());
}

TEST_P(Pitfall, AMonitorIsReleasedAfterAThrowForEveryResultType) {
  for (const std::string result : {"V", "Z", "B", "C", "S", "I", "J", "F", "D", "La;"}) {
    Add("()" + result, {kSynchronized, kStaticSynchronized});
  }
  Run(Throwing());
}

TEST_P(Pitfall, TheLockedObjectIsReloadedAfterItMoves) {
  Add("(La;)V", {kSynchronized, kStaticSynchronized});
  Run({{.collects = true}});
}

// This also shows that the stack is aligned at each helper's call.
TEST_P(Pitfall, SlowPathsKeepEveryArgumentAndResultRegister) {
  Add("(IIIIIIDDDDDDDD)J", {kSynchronized, kStaticSynchronized});
  Add('(' + Repeat("F", 16) + "JLa;)D", {kSynchronized});
  Run();
}

// Apple packs them. A critical stub of the `c` entry also moves them within its caller's slots.
TEST_P(Pitfall, SmallArgumentsOnTheStackLeaveTheirNeighboursAlone) {
  AddEveryKind('(' + Repeat("J", 6) + "BSZBBCSBIZJBSIB)I");
  Add('(' + Repeat("J", 6) + "BLa;ZSLa;B)V", {kNormal});
  Run();
}

TEST_P(Pitfall, ErrnoIsCapturedBeforeAnyPoll) {
  for (const char* descriptor : {"()J", "()D"}) {
    Add(descriptor, {{Kind::kNormal, true, true, true},
                     {Kind::kFast, true, false, true},
                     {Kind::kCritical, true, false, true}});
  }
  Run(Throwing());
}

TEST_P(Pitfall, ALazilyBoundCriticalNativeNeedsNoJniEnv) {
  Add("(JDIFIIIIIIDDDDDDDD)D", {kCritical});
  Run({{.binds_lazily = true}});
}

TEST_P(Pitfall, AnUndecodedHandleIsNeverARoot) {
  for (const int object : {0, MockHeap::kClass, MockHeap::kResult}) Add("()La;", {kFast}, object);
  Add("()J", {kFast}, 0xc0000040);  // Where an object is.
  Run({{.suspends = true, .collects = true},
       {.suspends = true, .collects = true, .thrower = Thrower::kNative}});
}

INSTANTIATE_TEST_SUITE_P(Targets, Pitfall, testing::ValuesIn(RunnableTargets()));

}  // namespace
}  // namespace gangway::test
