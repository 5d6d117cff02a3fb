// What the runtime does when memory runs out, and when it cannot go on.
//
// Inside the runtime, std::bad_alloc is thrown as usual, and every change is made so that it is
// whole or not begun. Each way in catches it: a function that returns a Result gives an error, and
// one that runs for a thread leaves an OutOfMemoryError pending.
#pragma once

#include <string_view>
#include <utility>

#include "errors.h"

namespace gangway::host {

// For faults that no caller could handle. It allocates nothing.
[[noreturn]] void Fatal(std::string_view message);

// Runs a function however its scope ends.
template <typename Function>
class ScopeExit {
 public:
  explicit ScopeExit(Function function) : function_(std::move(function)) {}
  ScopeExit(ScopeExit&&) = delete;
  ~ScopeExit() { function_(); }

 private:
  Function function_;
};

}  // namespace gangway::host
