#include "chooser.h"

#include <utility>

namespace gangway::hotspot {

Status Chooser::Use(const Patterns& patterns) {
  for (const auto& [texts, rules] : {std::pair{&patterns.normal, &normal_},
                                     {&patterns.fast, &fast_},
                                     {&patterns.critical, &critical_},
                                     {&patterns.exclude, &exclude_}}) {
    for (const std::string& text : *texts) {
      Result<MethodSelector> selector = MethodSelector::Of({.include = {text}});
      if (!selector) return selector.error();
      rules->push_back({text, *std::move(selector)});
    }
  }
  return {};
}

bool Chooser::Matches(Rules& rules, const Method& method) {
  bool any = false;
  for (Rule& rule : rules) {
    if (rule.selector.Keeps(method)) any = rule.has_matched = true;
  }
  return any;
}

Choice Chooser::Choose(const std::string& class_name, const MemberInfo& native) {
  Method method{class_name,
                native.name,
                native.descriptor,
                {.is_static = (native.access_flags & kAccessStatic) != 0,
                 .is_synchronized = (native.access_flags & kAccessSynchronized) != 0}};
  const std::lock_guard lock(mutex_);
  const bool is_excluded = Matches(exclude_, method);
  const bool as_normal = Matches(normal_, method);
  const bool as_fast = Matches(fast_, method);
  const bool as_critical = Matches(critical_, method) && !is_excluded;

  if (native.has_fast_native && native.has_critical_native) {
    return {method, "a method cannot be both @FastNative and @CriticalNative", true};
  }
  if (native.has_critical_native || (as_critical && !native.has_fast_native)) {
    Method critical = method;
    critical.modifiers.kind = Kind::kCritical;
    if (const Result<Shape> shape = Shape::Of(critical); !shape) {
      return {method, shape.error().message, true};
    }
    method = critical;
  } else if (native.has_fast_native || as_fast) {
    method.modifiers.kind = Kind::kFast;
  }

  if (is_excluded) return {method, "it is excluded"};
  if (method.modifiers.kind == Kind::kNormal && !as_normal) {
    return {method, "no annotation or pattern selects it"};
  }
  return {method, method.modifiers.is_synchronized ? "it is synchronized" : ""};
}

std::vector<std::string> Chooser::UnmatchedPatterns() {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> patterns;
  for (const Rules* rules : {&normal_, &fast_, &critical_}) {
    for (const Rule& rule : *rules) {
      if (!rule.has_matched) patterns.push_back(rule.pattern);
    }
  }
  return patterns;
}

}  // namespace gangway::hotspot
