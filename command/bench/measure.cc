#include "measure.h"

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <stdexcept>

#include "call_loops.h"
#include "cases.h"
#include "subcommand.h"
#include "text.h"

namespace gangway::bench {
namespace {

using StandIns = std::vector<std::shared_ptr<const StandIn>>;

constexpr int kRounds = 9;

Status CheckServed(const StandIns& runtimes, const Case& call) {
  for (const auto& runtime : runtimes) {
    const Result<CodeBlob> stub = runtime->generator().Stub(call.shape);
    if (!stub) return stub.error();
  }
  return {};
}

// Says what it leaves out, in one note for each cause.
std::vector<Case> DefaultCases(const StandIns& runtimes, std::vector<std::string>& notes) {
  const bool has_methods = std::ranges::all_of(runtimes, [](const auto& runtime) {
    return runtime->generator().layout().Has(LayoutField::kJniEnv);
  });
  std::vector<Case> cases;
  std::map<std::string, int> refusals;
  for (const Case& call : has_methods ? MethodCases() : FunctionCases()) {
    if (const Status served = CheckServed(runtimes, call)) {
      cases.push_back(call);
    } else {
      ++refusals[served.error().message];
    }
  }
  if (cases.empty()) throw std::runtime_error(refusals.begin()->first);
  for (const auto& [cause, count] : refusals) {
    notes.push_back("leaving out " + std::to_string(count) + " of the cases: " + cause);
  }
  return cases;
}

void AddCase(Timer& timer, const StandIns& runtimes, const Case& call) {
  constexpr std::array kVariants = {"/stub", "/after"};
  auto direct = [&](gangway_code native) { return DirectLoop(call.shape, native); };
  timer.Add(call.name + "/direct", ProvenLoop("the direct " + call.name, call.shape, direct));
  for (size_t i = 0; i < runtimes.size(); ++i) {
    auto stub = [&](gangway_code native) { return StandInLoop(runtimes[i], call.shape, native); };
    const std::string title = "cannot stand in for profile " +
                              Quoted(runtimes[i]->generator().profile().name) + ": " + call.name;
    timer.Add(call.name + kVariants.at(i), ProvenLoop(title, call.shape, stub));
  }
}

}  // namespace

Run Measure(const std::vector<Side>& sides, const std::vector<std::string>& shapes,
            double seconds) {
  StandIns runtimes;
  for (const Side& side : sides) runtimes.push_back(std::make_shared<StandIn>(side.profile));
  std::vector<std::string> notes;
  std::vector<Case> cases = shapes.empty() ? DefaultCases(runtimes, notes) : std::vector<Case>();
  for (const std::string& text : shapes) {
    const Case call = ParseCase(text);
    if (std::ranges::count(cases, call.name, &Case::name) == 0) cases.push_back(call);
  }
  Timer timer;
  for (const Case& call : cases) AddCase(timer, runtimes, call);
  for (const std::string& note : notes) PrintMessage(note);

  Run run = Run::OnThisMachine();
  run.before = sides[0].label;
  if (sides.size() > 1) run.after = sides[1].label;
  for (int round = 1; round <= kRounds; ++round) {
    PrintMessage("round " + std::to_string(round) + " of " + std::to_string(kRounds));
    timer.RunRound(seconds / kRounds, run.times);
  }
  return run;
}

}  // namespace gangway::bench
