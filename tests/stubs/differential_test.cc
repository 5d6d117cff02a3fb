// Random methods under random profiles. For a longer run, set GANGWAY_SEED and GANGWAY_COUNT.
#include <gtest/gtest.h>

#include "campaign.h"
#include "random_choices.h"
#include "random_profiles.h"
#include "settings.h"

namespace gangway::test {
namespace {

constexpr int kBatch = 2000;
constexpr int kPlainProfiles = 60;
constexpr int kChosenProfiles = 240;  // With paths, steps and the rest.

Modifiers DrawModifiers(Random& random) {
  const Kind kind = random.From(
      std::array{Kind::kNormal, Kind::kNormal, Kind::kFast, Kind::kFast, Kind::kCritical});
  const bool is_critical = kind == Kind::kCritical;
  return {kind, is_critical || random.OneIn(2), !is_critical && random.OneIn(3), random.OneIn(6)};
}

// A narrow alphabet exhausts one class of registers, and a long list the short encodings.
Shape DrawShape(Random& random, const Profile& profile) {
  const Layout& layout = kWord == 8 ? *profile.layout64 : *profile.layout32;
  Modifiers modifiers = DrawModifiers(random);
  modifiers.captures_errno = modifiers.captures_errno && (layout.Has(LayoutField::kSavedErrno) ||
                                                          layout.Has(LayoutField::kErrnoLocation));
  modifiers.is_synchronized = modifiers.is_synchronized && layout.Has(LayoutField::kLock);
  auto type = [&](std::string_view alphabet) -> std::string {
    const char letter = random.From(alphabet);
    if (letter != 'L') return {letter};
    if (modifiers.kind != Kind::kCritical) return "La;";
    if (!layout.array_elements) return "J";
    return {'[',
            random.From(std::string_view(*layout.array_elements % 8 == 0 ? "ZBCSIFJD" : "ZBCSIF"))};
  };
  const std::string_view alphabet = random.From(
      std::array<std::string_view, 6>{"ZBCSIJFDL", "ZBCSIJFDLL", "FD", "IJ", "LLI", "FFDDJIL"});
  std::string descriptor = "(";
  const int slots = random.OneIn(100) ? 253 : random.Below(random.OneIn(3) ? 36 : 10);
  for (int used = 0; used < slots;) {
    const std::string next = type(alphabet);
    used += next == "J" || next == "D" ? 2 : 1;
    descriptor += next;
  }
  const bool returns_references =
      modifiers.kind != Kind::kCritical &&
      (layout.Has(LayoutField::kException) || profile.policy.references == ReferenceForm::kRaw);
  const std::string result = type(returns_references ? "VZBCSIJFDLL" : "VZBCSIJFD");
  return Must(Shape::Of(descriptor + ')' + result, modifiers));
}

class Differential : public testing::TestWithParam<Target> {};

TEST_P(Differential, StubsAndFragmentsAgreeWithGccAndClang) {
  const uint64_t seed = Setting("GANGWAY_SEED", 1);
  Random random(seed);
  for (auto left = static_cast<int64_t>(Setting("GANGWAY_COUNT", kBatch)); left > 0;
       left -= kBatch) {
    std::vector<Profile> profiles =
        TestProfiles(GetParam(), random, kPlainProfiles + kChosenProfiles);
    for (Profile& profile : std::span(profiles).last(kChosenProfiles)) DrawChoices(profile, random);
    std::vector<Trial> trials;
    for (int64_t i = 0; i < std::min<int64_t>(left, kBatch); ++i) {
      // The bundled profiles get a quarter of the trials.
      const size_t profile = random.Below(random.OneIn(4) ? 9 : profiles.size());
      trials.push_back({DrawShape(random, profiles[profile]), profile});
    }
    auto scenarios = [&] { return std::vector{Scenario::Draw(random), Scenario::Draw(random)}; };
    for (const std::string& failure :
         RunCampaign(GetParam(), profiles, trials, random, scenarios)) {
      ADD_FAILURE() << "seed " << seed << ", " << failure;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Targets, Differential, testing::ValuesIn(RunnableTargets()));

}  // namespace
}  // namespace gangway::test
