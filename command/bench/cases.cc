#include "cases.h"

#include <algorithm>
#include <stdexcept>

#include "natives.h"
#include "text.h"

namespace gangway::bench {
namespace {

const std::string kGolemPrefix = "NativeDowncall";

Case NamedCase(const std::string& name, const std::string& shape) {
  return {kGolemPrefix + name, Must(Shape::Parse(shape))};
}

bool HasSix(const Shape& shape, CScalar type) {
  return !shape.signature().thread_position && shape.parameters().size() == 6 &&
         std::ranges::count(shape.parameters(), CType(type)) == 6;
}

bool IsPlainScalar(const CType& type) { return type.is_void() || !GoesByAddress(type); }

// The natives of the named cases check their arguments too.
gangway_code NativeFor(const Shape& shape, bool counted) {
  auto pick = [counted](auto* empty, auto* counting) {
    return reinterpret_cast<gangway_code>(counted ? counting : empty);
  };
  const CType& result = shape.result();
  if (result == CScalar::kF32 || result == CScalar::kF64) return pick(empty_real, counted_real);
  if (!result.is_void()) return pick(empty_integer, counted_integer);
  if (!shape.passes_env()) {
    return HasSix(shape, CScalar::kI32) ? pick(empty_critical_ints, counted_critical_ints)
                                        : pick(empty_critical_none, counted_critical_none);
  }
  if (HasSix(shape, CScalar::kI32)) return pick(empty_ints, counted_ints);
  return HasSix(shape, CScalar::kReference) ? pick(empty_refs, counted_refs)
                                            : pick(empty_none, counted_none);
}

}  // namespace

std::vector<Case> MethodCases() {
  std::vector<Case> cases;
  for (const auto& [name, modifiers] :
       {std::pair<std::string, std::string>("StaticNormal", "static "),
        {"VirtualNormal", ""},
        {"StaticFast", "static fast "},
        {"VirtualFast", "fast "}}) {
    cases.push_back(NamedCase(name, modifiers + "()V"));
    cases.push_back(NamedCase(name + "6", modifiers + "(IIIIII)V"));
    cases.push_back(NamedCase(name + "Refs6", modifiers + "(LO;LO;LO;LO;LO;LO;)V"));
  }
  cases.push_back(NamedCase("StaticCritical", "static critical ()V"));
  cases.push_back(NamedCase("StaticCritical6", "static critical (IIIIII)V"));
  cases.push_back(NamedCase("StaticSynchronized", "static synchronized ()V"));
  cases.push_back(NamedCase("VirtualSynchronized", "synchronized ()V"));
  return cases;
}

std::vector<Case> FunctionCases() {
  std::vector<Case> cases;
  for (const auto& [name, modifiers] : {std::pair<std::string, std::string>("FunctionNormal", "c "),
                                        {"FunctionFast", "c fast "},
                                        {"FunctionCritical", "c critical "}}) {
    cases.push_back(NamedCase(name, modifiers + "() -> void"));
    cases.push_back(NamedCase(name + "6", modifiers + "(i32, i32, i32, i32, i32, i32) -> void"));
  }
  return cases;
}

Case ParseCase(std::string_view text) {
  for (const std::vector<Case>& cases : {MethodCases(), FunctionCases()}) {
    for (const Case& known : cases) {
      if (known.name == text || known.name.substr(kGolemPrefix.size()) == text) return known;
    }
  }
  if (text.find('(') == std::string_view::npos) {
    throw std::runtime_error(Quoted(text) +
                             " is neither a case, such as StaticFast6, nor a shape, "
                             "such as 'static fast (IJ)D'");
  }
  const Shape shape = Must(Shape::Parse(text));
  if (shape.is_upcall() || shape.signature().fixed_count ||
      shape.modifiers().convention != CConvention::kDefault || !IsPlainScalar(shape.result()) ||
      !std::ranges::all_of(shape.arguments(), IsPlainScalar)) {
    throw std::runtime_error("cannot time " + Quoted(text) +
                             ": give a downcall in the usual convention, with a fixed list of "
                             "integers, pointers, references, floats and doubles");
  }
  return {Name(shape), shape};
}

Loop ProvenLoop(const std::string& title, const Shape& shape, const LoopMaker& make) {
  // Enough for a value to pass through every step of a profile, one step in each call.
  constexpr size_t kCalls = 20;
  counted_calls = slow_calls = 0;
  make(NativeFor(shape, true))(kCalls);
  if (slow_calls != 0) {
    throw std::runtime_error(title + " takes a slow path: its steps and polls let no call pass");
  }
  if (counted_calls != kCalls) throw std::runtime_error(title + " does not reach its native");
  return make(NativeFor(shape, false));
}

}  // namespace gangway::bench
