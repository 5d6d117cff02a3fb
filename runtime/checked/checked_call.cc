// The checks that all JNI functions share.
#include "checked_call.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "validity.h"

namespace gangway::host {
namespace {

// Beyond those that a native has reserved. JNI promises room for only 16, but JVMs have more.
constexpr uint64_t kSuspectLocals = 1000;

// Nothing if the pattern does not match, and void if it has no `#`.
std::optional<Type> MatchPattern(std::string_view pattern, std::string_view name) {
  constexpr std::pair<std::string_view, Type> kTypeNames[] = {
      {"Boolean", Type::kBoolean}, {"Byte", Type::kByte},     {"Char", Type::kChar},
      {"Short", Type::kShort},     {"Int", Type::kInt},       {"Long", Type::kLong},
      {"Float", Type::kFloat},     {"Double", Type::kDouble}, {"Object", Type::kReference},
      {"Void", Type::kVoid}};
  const size_t at = pattern.find('#');
  if (at == pattern.npos) return pattern == name ? std::optional(Type::kVoid) : std::nullopt;
  if (!name.starts_with(pattern.substr(0, at))) return {};
  name.remove_prefix(at);
  for (const auto& [word, type] : kTypeNames) {
    if (name.starts_with(word) && name.substr(word.size()) == pattern.substr(at + 1)) return type;
  }
  return {};
}

const JniRule* RuleOf(JniFunction& function) {
  if (const JniRule* known = function.rule.load(std::memory_order_relaxed)) return known;
  for (const JniRule& rule : JniRules()) {
    if (MatchPattern(rule.pattern, function.name)) return function.rule = &rule;
  }
  Fatal("checked mode has no rule for " + std::string(function.name));
}

// Empty if the object is what the letter asks for.
std::string WhatIsWanted(const CheckedCall& c, Object* object, char letter) {
  const Class& given = c.thread.heap().ClassOf(object);
  const bool is_array = given.name.starts_with('[');
  switch (letter) {
    case 'c':
    case 'C': return c.host.ClassOfMirror(object) ? "" : "a class";
    case 's': return &given == c.host.core.string ? "" : "a java/lang/String";
    case 't': return given.IsSubtypeOf(*c.host.core.throwable) ? "" : "a java/lang/Throwable";
    case 'a': return is_array ? "" : "an array";
    case 'p': return is_array && !given.element_class ? "" : "an array of primitives";
    case '#':
      if (is_array && given.element_type == c.type) return "";
      if (c.type == Type::kReference) return "an array of objects";
      return std::string("a [") + static_cast<char>(c.type);
    default: return "";
  }
}

std::string ArgumentName(size_t index) { return "argument " + std::to_string(index + 1); }

}  // namespace

CheckedCall::CheckedCall(HostThread& caller, JniFunction& function,
                         std::span<const JniValue> values)
    : thread(caller),
      host(caller.host()),
      name(function.name),
      arguments(values),
      rule_(RuleOf(function)) {
  type = MatchPattern(rule_->pattern, name).value_or(Type::kVoid);
}

bool CheckedCall::Begin() {
  try {
    CheckState();
    for (size_t i = 0; i < rule_->parameters.size(); ++i) CheckParameter(i, rule_->parameters[i]);
    if (rule_->before) rule_->before(*this);
    return true;
  } catch (const Refused&) {
    return false;
  }
}

void CheckedCall::End(const JniValue& value) {
  result = value;
  if (rule_->after) rule_->after(*this);
  if (!result.pointer) return;
  if (result.kind == JniValue::kMethod || result.kind == JniValue::kField)
    host.ledger.AddId(result);
  if (result.kind == JniValue::kHandle) IfMemoryAllows([&] { CountLocals(); });
}

void CheckedCall::Refuse(const std::string& fault) {
  Misuse(fault);
  throw Refused();
}

void CheckedCall::CheckState() {
  ThreadChecks& checks = thread.checks;
  if (!(rule_->allowances & JniRule::kWithException)) {
    const char* const unchecked = std::exchange(checks.unchecked_call, nullptr);
    if (thread.exception()) {
      Refuse("was called with an exception pending: " + host.Describe(thread.exception()));
    }
    if (unchecked && is_from_native && checks.unchecked_frame == thread.top_frame()) {
      IfMemoryAllows([&] {
        Suspect(std::string("follows ") + unchecked + " with no check for an exception");
      });
    }
  }
  if ((rule_->allowances & JniRule::kInCritical) || checks.critical_sections.empty()) return;
  const ThreadChecks::CriticalSection& section = checks.critical_sections.back();
  if (section.frame != thread.top_frame()) return;  // The call that led here was reported.
  Slip(std::string("was called inside the critical section of ") + section.function);
}

void CheckedCall::CheckParameter(size_t index, char letter) {
  const JniValue& value = arguments[index];
  if (letter == '-') return;
  if (letter == 'v') return CheckValue(index, type);
  if (value.kind == JniValue::kHandle) return CheckObject(index, letter);
  if (letter == 'z') return CheckValue(index, Type::kBoolean);
  if (letter == 'n') {
    if (value.integer < 0) Refuse("was given the negative size " + std::to_string(value.integer));
  } else if (letter == 'r') {
    if (value.integer != 0 && value.integer != JNI_COMMIT && value.integer != JNI_ABORT) {
      Misuse("was given the unknown mode " + std::to_string(value.integer));
    }
  } else if (letter == 'i') {
    const std::string kind = value.kind == JniValue::kMethod ? "jmethodID" : "jfieldID";
    if (!value.pointer) Refuse("was given a null " + kind);
    if (!host.ledger.Knows(value)) Refuse("was given a " + kind + " that JNI did not hand out");
  } else if (!value.pointer) {
    if (letter != 'U') Refuse("was given null as " + ArgumentName(index));
  } else if (letter != '*') {
    CheckText(value.text());
  }
}

void CheckedCall::CheckObject(size_t index, char letter) {
  jobject handle = arguments[index].handle();
  if (!CheckHandle(thread, name, handle)) throw Refused();
  Object* const object = thread.Get(handle);
  if (!object) {
    if (letter == 'w' || (letter == 'O' && !handle)) return;
    const std::string fault =
        (handle ? "was given a cleared weak reference as " : "was given null as ") +
        ArgumentName(index);
    if (letter != 'O') Refuse(fault);
    return Suspect(fault);
  }
  if (const std::string wanted = WhatIsWanted(*this, object, letter); !wanted.empty()) {
    Refuse("was given a " + TypeAt(index).name + ", not " + wanted);
  }
  if (letter == 'c' && HostClass::From(ClassAt(index)).primitive) {
    Refuse("was given the primitive type " + ClassAt(index).name + ", not a class of objects");
  }
}

// A program's own code has the names of members from the runtime, in standard UTF-8.
void CheckedCall::CheckText(const char* text) {
  if (!is_from_native && std::string_view(name).ends_with("ID")) return;
  if (const std::string fault = FindUtf8Fault(text); !fault.empty()) {
    Misuse("was given text that is not modified UTF-8: " + fault);
  }
}

// Through `...`, the small integers come as a whole int.
void CheckedCall::CheckValue(size_t index, Type wanted) {
  const int64_t number = arguments[index].integer;
  if (wanted == Type::kReference) {
    CheckObject(index, 'O');
  } else if (wanted == Type::kBoolean && number != JNI_FALSE && number != JNI_TRUE) {
    Misuse("was given the jboolean " + std::to_string(number) + ", which is neither 0 nor 1");
  } else if ((wanted == Type::kByte && !std::in_range<jbyte>(number)) ||
             (wanted == Type::kChar && !std::in_range<jchar>(number)) ||
             (wanted == Type::kShort && !std::in_range<jshort>(number))) {
    Suspect("was given a number that does not fit its type as " + ArgumentName(index));
  }
}

void CheckedCall::CountLocals() {
  if (!is_from_native || TagOf(result.handle()) != HandleTag::kLocal) return;
  const uint64_t count = thread.locals.CountInCall();
  if (count <= kSuspectLocals || count <= kSuspectLocals + native().reserved_locals) return;
  native().reserved_locals = kMaxReferences;
  Suspect("made more than " + std::to_string(kSuspectLocals) +
          " local references that were neither deleted nor reserved");
}

}  // namespace gangway::host
