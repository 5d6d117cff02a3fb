#include "run.h"

#include <algorithm>
#include <array>
#include <ctime>
#include <fstream>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <thread>

#include <gangway/host_target.h>

#include "text.h"
#include "text_file.h"

namespace gangway::bench {
namespace {

using nlohmann::json;

constexpr const char* kFormat = "gangway-bench";
constexpr int kVersion = 1;
constexpr uint64_t kLargestFile = 16 << 20;

std::string ProcessorName() {
  std::ifstream facts("/proc/cpuinfo");
  for (std::string line; std::getline(facts, line);) {
    const size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return std::string(Name(kHostTarget));
}

std::string Today() {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%F", localtime_r(&now, &local));
  return text.data();
}

std::runtime_error Damaged(const std::string& key) {
  return std::runtime_error(Quoted(key) + " is missing or damaged");
}

const json& Member(const json& object, const std::string& key, json::value_t type) {
  const auto found = object.find(key);
  if (found == object.end() || found->type() != type) throw Damaged(key);
  return *found;
}

std::string TextAt(const json& object, const std::string& key) {
  return Member(object, key, json::value_t::string).get<std::string>();
}

Samples SamplesIn(const json& object) {
  auto is_time = [](const json& time) { return time.is_number() && time.get<double>() > 0; };
  Samples samples;
  for (const auto& [name, times] : object.items()) {
    if (!times.is_array() || times.empty() || !std::all_of(times.begin(), times.end(), is_time)) {
      throw Damaged(name);
    }
    times.get_to(samples[name]);
  }
  return samples;
}

Run ParseRun(std::string_view text) {
  const json content = json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!content.contains("format") || content["format"] != kFormat) {
    throw std::runtime_error("not a run that `gangway bench --save` wrote");
  }
  if (Member(content, "version", json::value_t::number_unsigned) != kVersion) {
    throw std::runtime_error("has version " + content["version"].dump() + ", and this reads 1");
  }
  // scripts/bench names no profile.
  Run run{TextAt(content, "machine"), TextAt(content, "date"), TextAt(content, "architecture"),
          content.contains("before") ? TextAt(content, "before") : "host",
          content.contains("after") ? TextAt(content, "after") : ""};
  const json& times = Member(content, "times", json::value_t::object);
  if (times.contains(run.architecture)) {
    run.times = SamplesIn(Member(times, run.architecture, json::value_t::object));
  }
  return run;
}

}  // namespace

Run Run::OnThisMachine() {
  return {ProcessorName() + ", " + std::to_string(std::thread::hardware_concurrency()) + " cores",
          Today(), std::string(Name(kHostTarget))};
}

Run Run::Load(const std::string& path) {
  try {
    const std::string bytes = Must(Must(InputFile::Open(path)).ReadRest(kLargestFile));
    std::string storage;
    return ParseRun(Must(DecodeText(bytes, storage)));
  } catch (const std::runtime_error& cause) {
    throw std::runtime_error(OneLine(path) + ": " + cause.what());
  }
}

std::string Run::ToJson() const {
  json content = {{"format", kFormat},
                  {"version", kVersion},
                  {"machine", machine},
                  {"date", date},
                  {"architecture", architecture},
                  {"before", before},
                  {"peers", json::object()},
                  {"estimates", json::object()}};
  if (!after.empty()) content["after"] = after;
  content["times"][architecture] = times;
  return content.dump(1, ' ', false, json::error_handler_t::replace) + "\n";
}

}  // namespace gangway::bench
