#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <stdexcept>

#include "common_options.h"
#include "files/output_files.h"
#include "measure.h"
#include "profile_file.h"
#include "report.h"
#include "subcommand.h"
#include "text.h"

namespace gangway::bench {
namespace {

constexpr const char* kDetails =
    R"(A SHAPE is a case of the table, such as StaticFast6, or a line of a list without its name,
such as 'static fast (IJ[B)D' or 'c (f64, ptr) -> i32'.

A second --profile, or an override, makes it print before and after. An override changes only
the after, unless it is given twice: then the first is for the before.

Examples:
  gangway bench --profile my-vm.toml
  gangway bench --profile my-vm.toml --transition membarrier StaticNormal6
  gangway bench --polls call --polls inline
  gangway bench --profile my-vm.toml --compare monday.json --save tuesday.json)";

struct BenchOptions {
  std::vector<std::string> shapes;
  std::vector<std::string> profiles;
  std::array<std::vector<std::string>, kOverrideCount> overrides;
  std::string seconds;
  std::string save;
  std::string load;
  std::string compare;
};

Result<double> ParseSeconds(std::string_view text) {
  double seconds = -1;
  const char* const end = text.data() + text.size();
  if (std::from_chars(text.data(), end, seconds).ptr == end && seconds >= 0 && seconds <= 3600) {
    return seconds;
  }
  return Error{Quoted(text) + " is not a number from 0 to 3600"};
}

Status CheckSeconds(std::string_view text) {
  const Result<double> seconds = ParseSeconds(text);
  return seconds ? Status() : seconds.error();
}

Status CheckNotEmpty(std::string_view name) {
  return name.empty() ? Error{"the name is empty"} : Status();
}

// So that an author can ask what a policy costs before the runtime has its entry points. They go
// past all that the thread has.
void AddEntryPoints(const Policy& policy, Layout& layout, int word) {
  using enum LayoutField;
  int64_t last = 0;
  auto pass = [&](const FieldPath& path) {
    if (path.start == FieldPath::Start::kThread) last = std::max(last, path.first);
  };
  for (size_t i = 0; i < kLayoutFieldCount; ++i) pass(layout.Find(static_cast<LayoutField>(i)));
  for (const StubSteps* steps : {&layout.steps.enter, &layout.steps.poll, &layout.steps.exit}) {
    for (const StubStep& step : *steps) pass(step.address);
  }
  auto need = [&](LayoutField point, bool is_needed) {
    if (!is_needed || layout.Has(point)) return;
    layout.Set(point, {FieldPath::Start::kThread, last = (last + word) & -word});
  };
  const bool calls = policy.polls == Polls::kCall;
  for (const LayoutField point : {kNativeStart, kNativeEnd}) {
    need(point, calls || policy.transition == Transition::kCas);
  }
  for (const LayoutField point : {kFastStart, kFastEnd}) need(point, calls);
}

void Override(Side& side, const std::string& option, const std::string& value) {
  side.label += " " + option + " " + value;
  ApplyOverride(side.profile, value);
}

std::vector<Side> SidesOf(const BenchOptions& options) {
  if (options.profiles.size() > 2) throw std::runtime_error("give --profile at most twice");
  std::vector<Side> sides;
  sides.reserve(2);
  for (const std::string& name : options.profiles) sides.push_back({name, Must(LoadProfile(name))});
  if (sides.empty()) sides.push_back({"host", Must(LoadProfile("host"))});
  for (size_t i = 0; i < kOverrideCount; ++i) {
    const std::string option = OverrideOptions()[i].names;
    const std::vector<std::string>& values = options.overrides[i];
    if (values.size() > 2) throw std::runtime_error("give " + option + " at most twice");
    if (values.empty()) continue;
    if (sides.size() == 1) sides.push_back(sides[0]);
    if (values.size() == 2) Override(sides[0], option, values[0]);
    Override(sides[1], option, values.back());
  }
  for (Side& side : sides) {
    Profile& profile = side.profile;
    if (profile.layout32) AddEntryPoints(profile.policy, *profile.layout32, 4);
    if (profile.layout64) AddEntryPoints(profile.policy, *profile.layout64, 8);
  }
  return sides;
}

Run LoadOrMeasure(const BenchOptions& options) {
  const std::vector<Side> sides = SidesOf(options);
  if (!options.load.empty()) {
    if (sides.size() == 1 && options.profiles.empty() && options.shapes.empty() &&
        options.seconds.empty() && options.save.empty()) {
      return Run::Load(options.load);
    }
    throw std::runtime_error("--load times nothing, so it goes only with --compare");
  }
  if (sides.size() > 1 && !options.compare.empty()) {
    throw std::runtime_error("--compare gives the before, so give one profile and no override");
  }
  return Measure(sides, options.shapes,
                 options.seconds.empty() ? 10 : Must(ParseSeconds(options.seconds)));
}

Status Bench(const BenchOptions& options, TextWriter& out) {
  std::optional<Run> old_run;
  if (!options.compare.empty()) old_run = Run::Load(options.compare);
  const Run run = LoadOrMeasure(options);
  std::vector<std::string> inputs = options.profiles;
  std::erase_if(inputs, IsBundledProfile);
  // The figures are printed whatever fails, and a run that was not compared is not replaced.
  Status compared, saved;
  try {
    out << (old_run ? Compare(*old_run, run) : Describe(run));
  } catch (const std::runtime_error& error) {
    if (!old_run || !options.load.empty()) throw;
    out << Describe(run);
    compared = Error{error.what()};
    inputs.push_back(options.compare);
  }
  if (!options.save.empty()) {
    const OutputFile file = {options.save, [&](int fd) { return WriteBytes(fd, run.ToJson()); }};
    saved = WriteFiles({&file, 1}, inputs);
  }
  return compared ? saved : compared;
}

}  // namespace
}  // namespace gangway::bench

namespace gangway {

Action DeclareBench(Options& options) {
  using namespace bench;
  const auto given = std::make_shared<BenchOptions>();
  options.Describe("Time a profile's downcalls on this machine, or compare two", kDetails);
  options.Add({"SHAPE", "", "The calls to time (default: Golem's table)"}, given->shapes);
  options.Add({"--profile", "P", "plain, host (the default), host-jit, art-like, or a file", false,
               CheckNotEmpty},
              given->profiles);
  for (size_t i = 0; i < kOverrideCount; ++i)
    options.Add(OverrideOptions()[i], given->overrides[i]);
  options.Add({"--seconds", "N", "About how long to take (default: 10)", false, CheckSeconds},
              given->seconds);
  options.Add({"--save", "FILE", "Keep the run as JSON", false, CheckNotEmpty}, given->save);
  options.Add({"--load", "FILE", "Print a saved run, and time nothing", false, CheckNotEmpty},
              given->load);
  options.Add({"--compare", "FILE", "Take a saved run as the before", false, CheckNotEmpty},
              given->compare);
  return [=](TextWriter& out) -> Status {
    try {
      return Bench(*given, out);
    } catch (const std::runtime_error& error) {
      return Error{error.what()};
    }
  };
}

}  // namespace gangway
