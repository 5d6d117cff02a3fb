#include "report.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <stdexcept>
#include <vector>

#include "cases.h"
#include "text.h"

namespace gangway::bench {
namespace {

using Row = std::vector<std::string>;

// Two copies of one loop can differ by this much, however steady each of them is.
constexpr double kLeastNoise = 0.03;

struct Figure {
  double best;    // In nanoseconds.
  double spread;  // How far the median round lies above it.
};

Figure FigureOf(const Run& run, const std::string& name) {
  std::vector<double> times = run.times.at(name);
  std::ranges::sort(times);
  const double median = (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
  return {times[0], median / times[0] - 1};
}

std::string Formatted(const char* format, double number) {
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), format, number);
  return text.data();
}

std::string Rate(const Figure& figure) {
  return Formatted("%.1f", 1000 / figure.best) + Formatted(" (%.0f%%)", 100 * figure.spread);
}

std::string Multiple(double ratio) { return Formatted("%.2f", ratio); }
std::string Percent(double ratio) { return Formatted("%+.1f%%", 100 * (ratio - 1)); }

// Those that have a direct call and `variant`. The named cases come first, in their own order.
std::vector<std::string> CasesWith(const Run& run, const std::string& variant) {
  std::vector<std::string> names;
  for (const auto& [title, times] : run.times) {
    if (!title.ends_with(variant)) continue;
    const std::string name = title.substr(0, title.size() - variant.size());
    if (run.times.contains(name + "/direct") && run.times.contains(name + "/stub")) {
      names.push_back(name);
    }
  }
  auto rest = names.begin();
  for (const std::vector<Case>& cases : {MethodCases(), FunctionCases()}) {
    for (const Case& known : cases) {
      const auto found = std::find(rest, names.end(), known.name);
      if (found != names.end()) std::rotate(rest++, found, found + 1);
    }
  }
  return names;
}

// The first row is the header.
std::string Table(std::vector<Row> rows) {
  std::vector<size_t> widths(rows[0].size());
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  Row& rule = *rows.emplace(rows.begin() + 1);
  for (const size_t width : widths)
    rule.push_back(std::string(width - 1, '-') + (rule.empty() ? '-' : ':'));
  std::string text;
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - row[i].size(), ' ');
      text += "| " + (i == 0 ? row[i] + padding : padding + row[i]) + " ";
    }
    text += "|\n";
  }
  return text;
}

// Rows that each end with a gain, which is the growth of the rate, as Golem gives it.
class GainTable {
 public:
  explicit GainTable(Row header) : rows_{std::move(header)} {
    rows_[0].insert(rows_[0].end(), {"Gain", "Verdict"});
  }

  void Add(Row row, double speedup, double noise) {
    const bool is_noise = std::max(speedup, 1 / speedup) - 1 <= std::max(noise, kLeastNoise);
    row.insert(row.end(), {Percent(speedup), is_noise      ? "noise"
                                             : speedup > 1 ? "faster"
                                                           : "slower"});
    rows_.push_back(std::move(row));
    log_sum_ += std::log(speedup);
  }

  std::string Text() const {
    if (rows_.size() == 1) throw std::runtime_error("before and after have no case in common");
    const double mean = std::exp(log_sum_ / static_cast<double>(rows_.size() - 1));
    return Table(rows_) + "\nGeometric mean of the gains: " + Percent(mean) +
           ". From after to before: " + Percent(1 / mean) + ".\n";
  }

 private:
  std::vector<Row> rows_;
  double log_sum_ = 0;
};

std::string Origin(const Run& run) {
  return OneLine(run.architecture + " on " + run.machine + ", " + run.date);
}

std::string OneProfile(const Run& run) {
  std::vector<Row> rows = {{"", "Direct", "Stub", "x direct"}};
  for (const std::string& name : CasesWith(run, "/stub")) {
    const Figure direct = FigureOf(run, name + "/direct");
    const Figure stub = FigureOf(run, name + "/stub");
    rows.push_back({OneLine(name), Rate(direct), Rate(stub), Multiple(stub.best / direct.best)});
  }
  if (rows.size() == 1) throw std::runtime_error("the run has no times of downcalls");
  return Table(rows);
}

std::string TwoProfiles(const Run& run) {
  GainTable table({"", "Before", "x direct", "After", "x direct"});
  for (const std::string& name : CasesWith(run, "/after")) {
    const Figure direct = FigureOf(run, name + "/direct");
    const Figure before = FigureOf(run, name + "/stub");
    const Figure after = FigureOf(run, name + "/after");
    table.Add({OneLine(name), Rate(before), Multiple(before.best / direct.best), Rate(after),
               Multiple(after.best / direct.best)},
              before.best / after.best, before.spread + after.spread);
  }
  return table.Text();
}

}  // namespace

std::string Describe(const Run& run) {
  const std::string key =
      Origin(run) +
      "\nCalls a microsecond, in the best round. In brackets: how much slower the median was.\n\n";
  if (run.after.empty()) return "Profile: " + OneLine(run.before) + "\n" + key + OneProfile(run);
  return "Before: " + OneLine(run.before) + "\nAfter: " + OneLine(run.after) + "\n" + key +
         TwoProfiles(run);
}

// Times themselves move between machines and between days.
std::string Compare(const Run& old_run, const Run& new_run) {
  GainTable table({"", "Before", "After"});
  const std::vector<std::string> old_names = CasesWith(old_run, "/stub");
  for (const std::string& name : CasesWith(new_run, "/stub")) {
    if (std::ranges::find(old_names, name) == old_names.end()) continue;
    double noise = 0;
    auto multiple_in = [&](const Run& run) {
      const Figure direct = FigureOf(run, name + "/direct");
      const Figure stub = FigureOf(run, name + "/stub");
      noise += direct.spread + stub.spread;
      return stub.best / direct.best;
    };
    const double before = multiple_in(old_run);
    const double after = multiple_in(new_run);
    table.Add({OneLine(name), Multiple(before), Multiple(after)}, before / after, noise);
  }
  return "Before: " + OneLine(old_run.before) + ", " + Origin(old_run) +
         "\nAfter: " + OneLine(new_run.before) + ", " + Origin(new_run) +
         "\nTime as a multiple of a direct call in the same run.\n\n" + table.Text();
}

}  // namespace gangway::bench
