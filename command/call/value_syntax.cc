#include "value_syntax.h"

#include <algorithm>
#include <utility>

#include "text.h"

namespace gangway {
namespace {

constexpr size_t kMaxNesting = 32;

constexpr std::pair<std::string_view, std::string_view> kShortTypes[] = {
    {"boolean", "Z"},
    {"byte", "B"},
    {"char", "C"},
    {"short", "S"},
    {"int", "I"},
    {"long", "J"},
    {"float", "F"},
    {"double", "D"},
    {"String", "Ljava/lang/String;"},
    {"Object", "Ljava/lang/Object;"}};

}  // namespace

std::vector<std::string_view> ParameterDescriptors(std::string_view descriptor) {
  std::vector<std::string_view> parameters;
  for (descriptor.remove_prefix(1); descriptor.front() != ')';) {
    size_t last = descriptor.find_first_not_of('[');
    if (descriptor[last] == 'L') last = descriptor.find(';');
    parameters.push_back(descriptor.substr(0, last + 1));
    descriptor.remove_prefix(last + 1);
  }
  return parameters;
}

Result<std::string> DescriptorOf(std::string_view java_type) {
  std::string_view name = java_type;
  std::string brackets;
  for (; name.ends_with("[]"); name.remove_suffix(2)) brackets += '[';
  if (name.empty() || name.find_first_of("[]{};, \t") != name.npos) {
    return Error{Quoted(java_type) + " is not a type, such as int[] or java.io.File"};
  }
  for (const auto& [short_name, descriptor] : kShortTypes) {
    if (name == short_name) return brackets.append(descriptor);
  }
  std::string slashed(name);
  std::ranges::replace(slashed, '.', '/');
  return brackets + "L" + slashed + ";";
}

std::string JavaTypeOf(std::string_view descriptor) {
  if (descriptor.starts_with('[')) return JavaTypeOf(descriptor.substr(1)) + "[]";
  for (const auto& [short_name, short_descriptor] : kShortTypes) {
    if (descriptor == short_descriptor) return std::string(short_name);
  }
  std::string dotted(descriptor.substr(1, descriptor.size() - 2));
  std::ranges::replace(dotted, '/', '.');
  return dotted;
}

std::string_view Trimmed(std::string_view text) {
  constexpr std::string_view kSpaces = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  return text.substr(0, text.find_last_not_of(kSpaces) + 1);
}

namespace {

// Of what chooses a constructor in `([BI)(a, 1)`, whose brackets have no partners. Else zero.
size_t DescriptorSize(std::string_view text) {
  if (!text.starts_with('(')) return 0;
  const size_t end = text.find_first_of("(), ", 1);
  return end != text.npos && text.substr(end).starts_with(")(") ? end + 1 : 0;
}

Result<std::vector<std::string_view>> SplitWithin(std::string_view bracketed,
                                                  std::string_view openers) {
  const std::string_view partners = std::string_view("]})").substr(0, openers.size());
  std::vector<std::string_view> items;
  std::string closers;
  size_t start = 1;
  for (size_t i = 0; i < bracketed.size(); ++i) {
    if (i > 0 && openers.ends_with('(')) i += DescriptorSize(bracketed.substr(i));
    const char c = bracketed[i];
    if (const size_t kind = openers.find(c); kind != openers.npos) closers += partners[kind];
    if (closers.size() > kMaxNesting) return Error{"brackets nest more than 32 deep"};
    if (partners.find(c) != partners.npos) {
      if (!closers.ends_with(c)) break;
      closers.pop_back();
    }
    if (!closers.empty() && (c != ',' || closers.size() != 1)) continue;
    const std::string_view item = Trimmed(bracketed.substr(start, i - start));
    if (c == ',' || !item.empty()) items.push_back(item);
    start = i + 1;
    if (!closers.empty()) continue;
    if (start == bracketed.size()) return items;
    break;
  }
  return Error{"the brackets of " + Quoted(bracketed) + " do not match: is it all in quotes?"};
}

}  // namespace

// Text may have a parenthesis with no partner.
Result<std::vector<std::string_view>> SplitItems(std::string_view bracketed) {
  Result<std::vector<std::string_view>> items = SplitWithin(bracketed, "[{(");
  return items || bracketed.starts_with('(') ? items : SplitWithin(bracketed, "[{");
}

}  // namespace gangway
