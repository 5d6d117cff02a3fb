// What the command line of `gangway call` asks for, as text.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <gangway/host/class_path.h>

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

// Otherwise it is a line of a list.
bool MayBeShortName(std::string_view text);

// The native that a line of a list gives, or the only one of that short name. A native that is
// called with the wrong arguments crashes, so a class that the path has must declare it.
Result<Method> FindNative(host::ClassPath& path, const std::string& text);

}  // namespace gangway
