#include "campaign.h"

namespace gangway::test {
namespace {

constexpr size_t kMostFailures = 8;

std::string Describe(const CallCase& call, bool is_inline) {
  const Profile& profile = call.installer.generator().profile();
  return "trial " + std::to_string(call.index) + ", " + Name(call.shape) + ", profile " +
         profile.name + ", " + (is_inline ? "inline" : std::string(Name(profile.entry))) + ", " +
         call.code.compiler() + ", " + call.scenario.ToString();
}

// Returns what went wrong, if anything did.
std::optional<std::string> RunTrial(Installer& installer, const Trial& trial, size_t index,
                                    const std::vector<CompiledCode>& compiled,
                                    const std::vector<Scenario>& scenarios, Random& random) {
  std::string doing =
      "installing " + Name(trial.shape) + ", " + installer.generator().profile().name;
  try {
    const bool is_bound =
        installer.generator().profile().entry == Entry::kRegisters && random.OneIn(4);
    const InstalledStub stub = installer.Install(trial.shape, is_bound);
    for (const Scenario& scenario : scenarios) {
      CallValues values = DrawValues(trial.shape, random);
      values.result = trial.result.value_or(values.result);
      for (const CompiledCode& code : compiled) {
        const CallCase call{installer, trial.shape, code, index, values, scenario};
        doing = Describe(call, false);
        CallStub(call, stub, random);
      }
      const CallCase call{installer, trial.shape, compiled[random.Below(2)],
                          index,     values,      scenario};
      doing = Describe(call, true);
      CallInline(call, stub, random);
    }
  } catch (const std::runtime_error& error) {
    return doing + ": " + error.what();
  }
  return std::nullopt;
}

}  // namespace

std::vector<Target> RunnableTargets() {
  if (IsThumb(kHostTarget)) return {Target::kArm, Target::kArmSoftFp};
  if (kHostTarget == Target::kArm64) return {Target::kArm64, Target::kArm64Apple};
  return {kHostTarget};
}

std::vector<std::string> RunCampaign(Target target, const std::vector<Profile>& profiles,
                                     const std::vector<Trial>& trials, Random& random,
                                     const std::function<std::vector<Scenario>()>& scenarios) {
  std::vector<Installer> installers;
  installers.reserve(profiles.size());
  for (const Profile& profile : profiles) installers.emplace_back(profile, target);
  std::vector<Wanted> wanted;
  wanted.reserve(trials.size());
  for (const Trial& trial : trials) {
    const Generator& generator = installers[trial.profile].generator();
    wanted.push_back({trial.shape, generator.profile().entry, generator.layout().reference_size});
  }
  const std::vector<CompiledCode> compiled = CompiledCode::Build(target, wanted);

  std::vector<std::string> failures;
  for (size_t i = 0; i < trials.size() && failures.size() < kMostFailures; ++i) {
    std::vector<Scenario> all = scenarios();
    all.insert(all.begin(), {Scenario(), Scenario::AllSlow()});
    if (auto failure =
            RunTrial(installers[trials[i].profile], trials[i], i, compiled, all, random)) {
      failures.push_back(*failure);
    }
  }
  return failures;
}

}  // namespace gangway::test
