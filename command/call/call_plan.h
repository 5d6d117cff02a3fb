// What the command line of `gangway call` asks for, as text.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "subcommand.h"

namespace gangway {

struct PlannedOutput {
  std::string subject;  // A name, a field of one, or the number of an argument.
  std::string path;     // Empty to print it.
};

struct PlannedCall {
  std::string method;
  std::vector<std::string> words;
  std::optional<std::string> receiver;
  std::optional<std::string> result_name;
  std::optional<uint64_t> repeats;
  std::vector<PlannedOutput> outputs;
};

// Adds METHOD, ARG and the options that belong to one call: the one before them, or else the first.
void AddCallOptions(Options& options, std::vector<OrderedValue>& values);

// There is at least one.
Result<std::vector<PlannedCall>> PlanCalls(const std::vector<OrderedValue>& values);

// The two sides of the first `=`.
std::pair<std::string, std::string> SplitAtEquals(std::string_view text);

Status CheckName(std::string_view name);

}  // namespace gangway
