#include "campaign.h"

#include <deque>

#include "stub_objects.h"

namespace gangway::test {
namespace {

constexpr size_t kMostFailures = 8;

std::string Describe(const CallCase& call, const char* way) {
  const Profile& profile = call.generator.profile();
  return "trial " + std::to_string(call.index) + ", " + Name(call.shape) + ", profile " +
         profile.name + ", " + way + ", " + std::string(Name(profile.entry)) + ", " +
         call.code.compiler() + ", " + call.scenario.ToString();
}

Profile WithCEntry(Profile profile) {
  profile.entry = Entry::kC;
  profile.policy.roots = RootHome::kFrame;
  (kWord == 8 ? profile.layout64 : profile.layout32)->Set(LayoutField::kCriticalDetour, {});
  return profile;
}

struct Generators {
  Generators(const Profile& profile, Target target, Random& random)
      : own(Must(Generator::Create(profile, target))),
        shared(Must(Generator::Create(WithCEntry(profile), target))),
        generic(own, random) {}

  const Generator own;
  const Generator shared;
  GenericStubsOf generic;
};

// Returns what went wrong, if anything did.
std::optional<std::string> RunTrial(const Generators& generators, const StubObjects& objects,
                                    const Trial& trial, size_t index,
                                    const std::vector<CompiledCode>& compiled,
                                    const std::vector<Scenario>& scenarios, Random& random) {
  const Generator& own = generators.own;
  std::string doing = "installing " + Name(trial.shape) + ", " + own.profile().name;
  try {
    const bool is_bound = own.profile().entry != Entry::kC && random.OneIn(4);
    const InstalledStub stub = objects.Get(own, trial.shape);
    const InstalledStub second = is_bound ? Install(own, trial.shape, true) : stub;
    const InstalledStub generic = generators.generic.Prepare(trial.shape);
    for (const Scenario& scenario : scenarios) {
      CallValues values = DrawValues(trial.shape, random);
      values.result = trial.result.value_or(values.result);
      const auto start = [&](const char* way, const Generator& generator,
                             const CompiledCode& code) {
        const CallCase call{generator, trial.shape, code, index, values, scenario};
        doing = Describe(call, way);
        return call;
      };
      const int first = random.Below(2);
      CallStub(start("stub", own, compiled[first]), stub, random);
      CallStub(start(is_bound ? "bound" : "stub", own, compiled[1 - first]), second, random);
      CallStub(start("generic", generators.generic.generator(), compiled[random.Below(2)]), generic,
               random);
      CallInline(start("inline", own, compiled[random.Below(2)]), generators.shared, stub, random);
    }
  } catch (const std::runtime_error& error) {
    return doing + ": " + error.what();
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> RunCampaign(Target target, const std::vector<Profile>& profiles,
                                     const std::vector<Trial>& trials, Random& random,
                                     const std::function<std::vector<Scenario>()>& scenarios) {
  std::deque<Generators> generators;
  for (const Profile& profile : profiles) generators.emplace_back(profile, target, random);
  StubObjects objects;
  for (Generators& each : generators) objects.Want(each.generic);
  std::vector<Wanted> wanted;
  wanted.reserve(trials.size());
  for (const Trial& trial : trials) {
    const Generator& generator = generators[trial.profile].own;
    wanted.push_back({trial.shape, generator.profile().entry, generator.layout().reference_size});
    objects.Want(generator, trial.shape);
  }
  objects.Link();
  const std::vector<CompiledCode> compiled = CompiledCode::Build(target, wanted);

  std::vector<std::string> failures;
  for (size_t i = 0; i < trials.size() && failures.size() < kMostFailures; ++i) {
    std::vector<Scenario> all = scenarios();
    all.insert(all.begin(), {Scenario(), Scenario::AllSlow()});
    if (auto failure =
            RunTrial(generators[trials[i].profile], objects, trials[i], i, compiled, all, random)) {
      failures.push_back(*failure);
    }
  }
  return failures;
}

}  // namespace gangway::test
