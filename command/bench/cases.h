// The calls that are timed, and their natives.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <gangway/method.h>
#include <gangway/method_table.h>

#include "loop.h"

namespace gangway::bench {

struct Case {
  std::string name;
  Shape shape;
};

// Golem's methods under Golem's names, and a few more in the same style.
std::vector<Case> MethodCases();
// For a runtime that has no JNIEnv.
std::vector<Case> FunctionCases();
// One of those, with or without `NativeDowncall`, or else a shape.
Case ParseCase(std::string_view text);

// Makes a loop around a native.
using LoopMaker = std::function<Loop(gangway_code native)>;

// The loop around an empty native, once its twin has reached a counting one by the fast path. A
// loop that made fewer calls than it claims would look fast.
Loop ProvenLoop(const std::string& title, const Shape& shape, const LoopMaker& make);

}  // namespace gangway::bench
