#include "call_plan.h"

#include <algorithm>
#include <cctype>

#include "call_values.h"
#include "text.h"

namespace gangway {
namespace {

Status CheckRepeats(std::string_view word) {
  if (uint64_t count = 0; ReadNumber(word, count, 10) && count != 0) return {};
  return Error{Quoted(word) + " is not a count: give a whole number from 1"};
}

Status CheckSave(std::string_view word) {
  const auto [subject, path] = SplitAtEquals(word);
  if (!subject.empty() && !path.empty()) return {};
  return Error{Quoted(word) + " is not WHAT=FILE, such as 2=out.bin for the second argument"};
}

template <typename T>
Status SetOnce(std::optional<T>& slot, T value, const OrderedValue& given) {
  if (slot) return Error{given.option + " is given twice for one call"};
  slot = std::move(value);
  return {};
}

Status AddToCall(PlannedCall& call, const OrderedValue& given) {
  const auto& [option, value] = given;
  if (option == "--on") return SetOnce(call.receiver, value, given);
  if (option == "--as") return SetOnce(call.result_name, value, given);
  if (option == "--repeat") return SetOnce<uint64_t>(call.repeats, std::stoull(value), given);
  if (option == "--print") {
    call.outputs.push_back({value});
  } else if (option == "--save") {
    auto [subject, path] = SplitAtEquals(value);
    call.outputs.push_back({std::move(subject), std::move(path)});
  } else if (option == "ARG") {
    call.words.push_back(value);
  } else {
    call.method = value;
  }
  return {};
}

}  // namespace

std::pair<std::string, std::string> SplitAtEquals(std::string_view text) {
  const size_t equals = std::min(text.find('='), text.size());
  return {std::string(text.substr(0, equals)),
          std::string(text.substr(std::min(equals + 1, text.size())))};
}

Status CheckName(std::string_view name) {
  auto is_part = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (!name.empty() && std::ranges::all_of(name, is_part) &&
      std::isdigit(static_cast<unsigned char>(name.front())) == 0) {
    return {};
  }
  return Error{Quoted(name) + " is not a name: give a letter, and then letters, digits or _"};
}

void AddCallOptions(Options& options, std::vector<OrderedValue>& values) {
  options.AddInOrder(
      {{"METHOD", "", "A line of the list format, or a name in the class path", true},
       {"ARG", "", "One for each parameter"},
       {"--then", "METHOD", "Start another call, whose ARGs follow"},
       {"--on", "VALUE", "This call's receiver"},
       {"--as", "NAME", "Keep this call's result as %NAME, and do not print it", false, CheckName},
       {"--print", "WHAT", "After this call, print NAME, NAME.FIELD or argument N"},
       {"--save", "WHAT=FILE", "After this call, write its bytes to a file", false, CheckSave},
       {"--repeat", "N", "Make this call N times, and print the time of one", false, CheckRepeats}},
      values);
}

Result<std::vector<PlannedCall>> PlanCalls(const std::vector<OrderedValue>& values) {
  std::vector<PlannedCall> calls(1);
  for (const OrderedValue& given : values) {
    if (given.option == "METHOD" && calls.size() > 1) {
      return Error{"--then follows a call: give the first METHOD without it"};
    }
    if (given.option == "--then") calls.emplace_back();
    if (Status added = AddToCall(calls.back(), given); !added) return added.error();
  }
  return calls;
}

}  // namespace gangway
