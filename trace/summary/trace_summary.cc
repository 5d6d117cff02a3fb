#include "trace_reader.h"

#include <utf8cpp/utf8.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <iterator>
#include <string_view>

namespace gangway {
namespace {

constexpr size_t kMostCulprits = 10;

using Row = std::vector<std::string>;
using Culprit = std::pair<std::string, Delays>;

// Control characters, and those that reorder or break a line, become escapes.
std::string Printable(std::string_view text) {
  std::string valid;
  utf8::replace_invalid(text.begin(), text.end(), std::back_inserter(valid));
  std::string printable;
  for (auto at = valid.begin(); at != valid.end();) {
    const uint32_t c = utf8::next(at, valid.end());
    if (c < 0x20 || (c >= 0x7f && c < 0xa0) || (c >= 0x2028 && c <= 0x202e) ||
        (c >= 0x2066 && c <= 0x2069)) {
      std::array<char, 16> escape;
      std::snprintf(escape.data(), escape.size(), c < 0x80 ? "\\x%02x" : "\\u%04x", c);
      printable += escape.data();
    } else {
      utf8::append(c, std::back_inserter(printable));
    }
  }
  return printable;
}

std::string Time(uint64_t nanoseconds) {
  if (nanoseconds < 1000) return std::to_string(nanoseconds) + " ns";
  double value = static_cast<double>(nanoseconds) / 1000;
  const char* unit = "us";
  for (const char* larger : {"ms", "s"}) {
    if (value < 999.95) break;
    value /= 1000;
    unit = larger;
  }
  std::array<char, 32> text;
  std::snprintf(text.data(), text.size(), "%.1f %s", value, unit);
  return text.data();
}

std::string Count(uint64_t count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

// The first `numbers` columns are aligned right. Text comes last, where its width does no harm.
std::string Table(const std::vector<Row>& rows, size_t numbers) {
  std::vector<size_t> widths(numbers);
  for (const Row& row : rows) {
    for (size_t i = 0; i < numbers; ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string table;
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      table.append(2 + (i < numbers ? widths[i] - row[i].size() : 0), ' ');
      table += row[i];
    }
    table += '\n';
  }
  return table;
}

// The median, the 90th and 99th percentiles by nearest rank, and the largest.
Row Percentiles(std::vector<uint64_t> times) {
  std::ranges::sort(times);
  Row row;
  for (const uint64_t percent : {50, 90, 99, 100}) {
    row.push_back(times.empty() ? "-" : Time(times[(times.size() * percent + 99) / 100 - 1]));
  }
  return row;
}

std::string Heading(const TraceDigest& digest) {
  std::string text = Printable(digest.process) + ": " +
                     Time(std::max(digest.last_time, digest.first_time) - digest.first_time) +
                     ", " + Count(digest.threads, "thread") + ", " + Count(digest.slices, "slice") +
                     "\n";
  if (digest.ending != TraceDigest::Ending::kWhole) {
    text += digest.ending == TraceDigest::Ending::kCutOff ? "The trace is cut off"
                                                          : "The trace is damaged";
    text += " after " + Count(digest.bytes_read, "byte") + ". This covers what comes before.\n";
  }
  if (digest.lost_events != 0) {
    text += "The trace lost " + Count(digest.lost_events, "event") +
            " to full buffers. Record less, or raise TraceOptions::buffer_bytes.\n";
  }
  return text;
}

void AddPhase(const TraceDigest& digest, size_t index, size_t depth, std::vector<Row>& rows) {
  const StartUpPhase& phase = digest.phases[index];
  Row row = Percentiles(phase.durations);
  row.insert(row.begin(), std::to_string(phase.durations.size()));
  row.push_back(std::string(2 * depth, ' ') + Printable(phase.name));
  rows.push_back(std::move(row));
  for (const size_t child : phase.children) AddPhase(digest, child, depth + 1, rows);
}

std::string StartUp(const TraceDigest& digest) {
  if (digest.phases.empty()) return "\nNo thread was attached.\n";
  std::vector<Row> rows = {{"count", "median", "90%", "99%", "longest", "phase"}};
  AddPhase(digest, 0, 0, rows);
  return "\nThread start-up\n" + Table(rows, 5);
}

std::string Frames(const std::string& name, const FrameSeries& series) {
  std::string budget = Time(series.smallest_budget);
  if (series.largest_budget != series.smallest_budget) {
    budget += " to " + Time(series.largest_budget);
  }
  std::string text = name == "pause" ? "\nPauses" : "\nFrames named '" + Printable(name) + "'";
  text += ": " + std::to_string(series.late) + " of " + std::to_string(series.durations.size()) +
          " over the budget of " + budget + "\n";

  std::vector<Row> rows = {{"median", "90%", "99%", "longest"}, Percentiles(series.durations)};
  rows.back().emplace_back("in all");
  if (std::ranges::max(series.waits) != 0) {
    rows.push_back(Percentiles(series.waits));
    rows.back().emplace_back("waiting for threads");
  }
  text += Table(rows, 4);

  const auto add_cause = [&](uint64_t count, const char* cause) {
    if (count != 0) text += "  " + std::to_string(count) + " late " + cause + "\n";
  };
  add_cause(series.late_by_thread, "because a thread missed the deadline");
  add_cause(series.late_by_work, "because the work inside did");
  add_cause(series.late_by_unknown, "for an unknown cause, such as a wait for a processor");
  return text;
}

std::vector<Culprit> WorstFirst(const std::map<std::string, Delays>& delays) {
  std::vector<Culprit> culprits(delays.begin(), delays.end());
  std::ranges::stable_sort(culprits, std::greater(),
                           [](const Culprit& culprit) { return culprit.second.total; });
  return culprits;
}

std::string CulpritTable(const std::vector<Culprit>& culprits, bool natives) {
  std::vector<Row> rows = {{"times", "in all", "longest", natives ? "native" : "thread"}};
  for (const auto& [name, delays] : culprits) {
    if (rows.size() > kMostCulprits) break;
    rows.push_back(
        {std::to_string(delays.frames), Time(delays.total), Time(delays.longest), Printable(name)});
    if (natives) rows.back().push_back("(on " + Printable(delays.thread) + ")");
  }
  const size_t left_out = culprits.size() - (rows.size() - 1);
  return Table(rows, 3) + (left_out != 0 ? "  and " + std::to_string(left_out) + " more\n" : "");
}

// A normal native holds up a pause only while it is back in the runtime, so its kind is no cure.
bool IsNormalNative(const Culprit& culprit) {
  const std::string words = " " + culprit.first;
  const auto has = [&](const char* part) { return words.find(part) != std::string::npos; };
  return has("(") && !has(" fast ") && !has(" critical ");
}

std::string Blame(const TraceDigest& digest) {
  std::string text;
  if (const auto natives = WorstFirst(digest.delays_by_native); natives.empty()) {
    text += "\nNo native delayed a pause.\n";
  } else {
    text += "\nNatives that delayed pauses\n" + CulpritTable(natives, true);
    if (!std::ranges::all_of(natives, IsNormalNative)) {
      text +=
          "Make these normal natives: a pause waits for a fast native, but not for a normal one.\n";
    }
    if (std::ranges::any_of(natives, IsNormalNative)) {
      text += "Those that are normal already were slow in a call back into the runtime.\n";
    }
  }
  if (const auto threads = WorstFirst(digest.delays_outside_natives); !threads.empty()) {
    text +=
        "\nThreads that were slow outside any known native\n" + CulpritTable(threads, false) +
        "Look for a loop with no suspend check, or a long critical native, which has no frame.\n";
  }
  return text;
}

}  // namespace

std::string Summarize(const TraceDigest& digest) {
  std::string text = Heading(digest) + StartUp(digest);
  if (digest.frames.empty()) return text + "\nThere was no pause.\n";
  for (const auto& [name, series] : digest.frames) text += Frames(name, series);
  return text + Blame(digest);
}

}  // namespace gangway
