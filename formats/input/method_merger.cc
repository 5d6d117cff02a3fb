#include "method_merger.h"

#include <algorithm>
#include <span>
#include <tuple>
#include <utility>

#include "input_limits.h"
#include "text.h"

namespace gangway {
namespace {

auto Identity(const Method& method) {
  return std::tie(method.class_name, method.name, method.descriptor);
}

// C has no overloads, so one name is one function, though a variadic one may have several calls.
bool Conflict(const Method& a, const Method& b) {
  if (Identity(a) == Identity(b)) return a.modifiers != b.modifiers;
  return a.form() != Form::kMethod && b.form() != Form::kMethod && a.name == b.name &&
         Prototype(a.descriptor) != Prototype(b.descriptor);
}

// Eight bytes of `class NUL name NUL descriptor`, from `offset`, as a number that sorts as they do.
// No part has a NUL of its own, so only the end of the text gives zero.
uint64_t KeyAt(const Method& method, size_t offset) {
  uint64_t key = 0;
  int shift = 56;
  for (const std::string* part : {&method.class_name, &method.name, &method.descriptor}) {
    for (; offset <= part->size() && shift >= 0; ++offset, shift -= 8) {
      key |= uint64_t{static_cast<uint8_t>((*part)[offset])} << shift;
    }
    if (shift < 0) break;
    offset -= part->size() + 1;
  }
  return key;
}

// The indices of the methods in order. Equal ones stay in the order in which they were read.
// Comparing strings would miss the cache at every step of a long list. This sorts by eight bytes,
// held beside each index, and goes on to the next eight only within runs that tie.
std::vector<uint32_t> SortedOrder(const std::vector<Method>& methods) {
  using Item = std::pair<uint64_t, uint32_t>;
  std::vector<Item> items(methods.size());
  for (uint32_t i = 0; i < items.size(); ++i) items[i].second = i;

  std::vector<std::pair<std::span<Item>, size_t>> pending = {{items, 0}};
  while (!pending.empty()) {
    const auto [run, offset] = pending.back();
    pending.pop_back();
    for (auto& [key, index] : run) key = KeyAt(methods[index], offset);
    if (!std::ranges::is_sorted(run)) std::ranges::sort(run);
    for (size_t begin = 0, end = 0; begin < run.size(); begin = end) {
      while (end < run.size() && run[end].first == run[begin].first) ++end;
      if (end - begin > 1 && run[begin].first != 0) {
        pending.emplace_back(run.subspan(begin, end - begin), offset + 8);
      }
    }
  }

  std::vector<uint32_t> order(items.size());
  std::ranges::transform(items, order.begin(), &Item::second);
  return order;
}

}  // namespace

std::string Prototype(std::string_view signature) {
  const size_t close = signature.rfind(')', signature.find(" -> "));
  const size_t dots = signature.find("...");
  return std::string(signature.substr(0, dots == signature.npos ? close : dots + 3))
      .append(signature.substr(close));
}

Status MethodMerger::CountMemory(const Method& method) {
  memory_ +=
      sizeof method + method.class_name.size() + method.name.size() + method.descriptor.size();
  if (memory_ > memory_limit_) {
    return Error{"the native methods take more than the limit of " + SizeText(memory_limit_)};
  }
  return {};
}

Status MethodMerger::Add(Method method, const std::string& place, uint32_t line) {
  if (places_.empty() || places_.back() != place) {
    places_.push_back(place);
    memory_ += place.size();
  }
  if (Status status = CountMemory(method); !status) return status;
  methods_.push_back(std::move(method));
  origins_.push_back({static_cast<uint32_t>(places_.size() - 1), line});
  return {};
}

std::string MethodMerger::Describe(uint32_t index) const {
  const Origin& origin = origins_[index];
  const std::string place = OneLine(places_[origin.place]);
  return origin.line ? place + ':' + std::to_string(origin.line) : place;
}

Result<std::vector<Method>> MethodMerger::Merge() && {
  // Copies have their text side by side in memory, so every later pass stays in the cache.
  std::vector<Method> merged;
  merged.reserve(methods_.size());
  uint32_t previous = 0;
  for (const uint32_t index : SortedOrder(methods_)) {
    const Method& method = methods_[index];
    if (!merged.empty() && Conflict(merged.back(), method)) {
      return Error{Describe(index) + ": " + Quoted(ToString(method)) + " conflicts with " +
                   Quoted(ToString(merged.back())) + " in " + Describe(previous) +
                   ": make them alike, or leave one out"};
    }
    if (merged.empty() || Identity(merged.back()) != Identity(method)) merged.push_back(method);
    previous = index;
  }
  methods_ = std::vector<Method>();
  return merged;
}

}  // namespace gangway
