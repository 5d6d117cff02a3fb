#include "method_selector.h"

#include <algorithm>
#include <utility>

#include "method_list.h"
#include "text.h"

namespace gangway {
namespace {

// Only in full, since a wildcard is not meant for all the names that macros give.
bool IsMacroFor(const HeaderFunction& function, const std::string& name) {
  return std::ranges::count(function.macros, name) != 0;
}

}  // namespace

// On a mismatch only the latest star takes more text: an earlier one could gain nothing by it.
bool GlobMatches(std::string_view pattern, std::string_view text) {
  bool has_star = false;
  std::string_view after_star;
  std::string_view after_star_text;
  while (!text.empty()) {
    if (pattern.starts_with('*')) {
      pattern.remove_prefix(1);
      has_star = true;
      after_star = pattern;
      after_star_text = text;
    } else if (pattern.starts_with('?')) {
      pattern.remove_prefix(1);
      TakeCodePoint(text);
    } else if (pattern.starts_with(text.front()) ||
               (pattern.starts_with('.') && text.front() == '/')) {
      pattern.remove_prefix(1);
      text.remove_prefix(1);
    } else if (has_star) {
      TakeCodePoint(after_star_text);
      pattern = after_star;
      text = after_star_text;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*') == pattern.npos;
}

Result<MethodSelector> MethodSelector::Of(const Selection& selection) {
  MethodSelector selector;
  for (const auto& [texts, patterns] : {std::pair{&selection.include, &selector.include_},
                                        {&selection.exclude, &selector.exclude_},
                                        {&selection.fast, &selector.fast_},
                                        {&selection.critical, &selector.critical_},
                                        {&selection.capture_errno, &selector.capture_errno_}}) {
    for (const std::string& text : *texts) {
      Result<std::string> glob = DecodeEscapes(text);
      if (!glob) return Error{"pattern " + Quoted(text) + ": " + glob.error().message};
      patterns->push_back({text, *std::move(glob)});
    }
  }
  return selector;
}

// A descriptor counts only for a pattern with a parenthesis, or `*String*` would match far too
// much.
const MethodSelector::Pattern* MethodSelector::FirstMatch(Patterns& patterns, const Method& method,
                                                          const HeaderFunction* declared) {
  if (patterns.empty()) return nullptr;
  const bool is_c = method.form() != Form::kMethod;
  subject_.assign(method.class_name)
      .append(is_c ? "" : ".")
      .append(method.name)
      .append(method.descriptor);
  const std::string_view full_name(subject_.data(), subject_.size() - method.descriptor.size());
  const Pattern* first = nullptr;
  for (Pattern& pattern : patterns) {
    if (first && pattern.has_matched) continue;
    const std::string& glob = pattern.glob;
    const bool has_descriptor = glob.find('(') != glob.npos || glob.find(')') != glob.npos;
    const bool has_other_name =
        declared && (IsMacroFor(*declared, glob) ||
                     (!declared->owner.empty() && GlobMatches(glob, declared->owner)));
    if (has_other_name || GlobMatches(glob, full_name) ||
        (!is_c && GlobMatches(glob, method.class_name)) ||
        (has_descriptor && GlobMatches(glob, subject_))) {
      pattern.has_matched = true;
      if (!first) first = &pattern;
    }
  }
  return first;
}

bool MethodSelector::Keeps(const Method& method, const HeaderFunction* declared) {
  return (include_.empty() || FirstMatch(include_, method, declared)) &&
         !FirstMatch(exclude_, method, declared);
}

bool MethodSelector::IsIncludedByName(const HeaderFunction& function) const {
  return std::ranges::any_of(include_, [&](const Pattern& pattern) {
    const std::string& name = pattern.glob;
    return name == function.method.name || (!name.empty() && name == function.owner) ||
           IsMacroFor(function, name);
  });
}

// A critical upcall's handler gets no thread, which a pattern for a whole library cannot mean.
void MethodSelector::AdjustUpcall(Method& upcall) {
  for (Pattern& pattern : critical_) {
    if (pattern.glob != upcall.name) continue;
    pattern.has_matched = true;
    upcall.modifiers.kind = Kind::kCritical;
  }
}

Status MethodSelector::Adjust(Method& method, const HeaderFunction* declared) {
  if (method.modifiers.is_upcall) {
    AdjustUpcall(method);
    return {};
  }
  const Pattern* const critical = FirstMatch(critical_, method, declared);
  const Pattern* const fast = FirstMatch(fast_, method, declared);
  if (FirstMatch(capture_errno_, method, declared)) method.modifiers.captures_errno = true;
  if (method.modifiers.kind != Kind::kNormal) return {};
  if (fast) method.modifiers.kind = Kind::kFast;
  if (!critical) return {};

  method.modifiers.kind = Kind::kCritical;
  if (const Result<Shape> shape = Shape::Of(method); !shape) {
    return Error{"pattern " + Quoted(critical->typed) + " makes " +
                 Quoted(method.class_name + "." + method.name + method.descriptor) +
                 " critical, but " + shape.error().message};
  }
  return {};
}

Status MethodSelector::CheckAllMatched(
    const std::function<std::string(const std::string&)>& explain) const {
  for (const Patterns* patterns : {&include_, &fast_, &critical_, &capture_errno_}) {
    for (const Pattern& pattern : *patterns) {
      if (pattern.has_matched) continue;
      if (const std::string cause = explain(pattern.glob); !cause.empty()) {
        return Error{"pattern " + Quoted(pattern.typed) + " matches no function: " + cause};
      }
      const bool has_a_filter = patterns != &include_ && !(include_.empty() && exclude_.empty());
      return Error{"pattern " + Quoted(pattern.typed) + " matches no " +
                   (has_a_filter ? "selected" : "native") +
                   " method: it must match a whole class or class.name, as 'com.example.*' and "
                   "'*.read' do, or the whole name of a C function"};
    }
  }
  return {};
}

}  // namespace gangway
