// Where C has each value of a call, whether it is the callee or the caller.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "classifier.h"

namespace gangway {

// A float argument that a variadic function may look for in a core register.
struct FloatCopy {
  Register core;
  Binding original;
};

// Stack locations count from the stack pointer before the call.
struct Placement {
  static Placement Of(const Shape& call, Target target);

  const Convention* convention = nullptr;
  Value result;
  Location env;     // Or a C function's `thread`.
  Location object;  // The class or the receiver.
  std::vector<Value> parameters;
  StackArguments stack;
  std::optional<int> vector_count;  // For a convention that tells it to a variadic function.
  std::vector<FloatCopy> float_copies;
};

// A type as the call's own language spells it: `I` or `i32`.
std::string Spelling(const Shape& call, const CType& type);
// The same, but `[B` for an array of a critical method.
std::string ParameterSpelling(const Shape& call, size_t index);

}  // namespace gangway
