#include "chooser.h"

#include <utility>

namespace gangway::hotspot {

Result<Shape> CriticalShape(Method method) {
  method.modifiers.kind = Kind::kCritical;
  return Shape::Of(method);
}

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

Choice Chooser::Choose(Method method, const MemberInfo& native) {
  const std::lock_guard lock(mutex_);
  const bool is_excluded = Matches(exclude_, method);
  const bool as_normal = Matches(normal_, method);
  const bool as_fast = Matches(fast_, method);
  const bool as_critical = Matches(critical_, method) && !is_excluded;

  if (native.has_fast_native && native.has_critical_native) {
    return Choice::Barred(method, "a method cannot be both @FastNative and @CriticalNative");
  }
  if (native.has_critical_native || (as_critical && !native.has_fast_native)) {
    if (const Result<Shape> shape = CriticalShape(method); !shape) {
      if (native.has_critical_native) return Choice::Barred(method, shape.error().message);
      return {.method = method, .why_left = shape.error().message, .is_fault = true};
    }
    method.modifiers.kind = Kind::kCritical;
  } else if (native.has_fast_native || as_fast) {
    method.modifiers.kind = Kind::kFast;
  }

  Choice choice{.method = method, .is_annotated = native.has_critical_native};
  if (is_excluded) {
    choice.why_left = "it is excluded";
  } else if (method.modifiers.kind == Kind::kNormal && !as_normal) {
    choice.why_left = "no annotation or pattern selects it";
  } else if (method.modifiers.is_synchronized) {
    choice.why_left = "it is synchronized";
  }
  return choice;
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
