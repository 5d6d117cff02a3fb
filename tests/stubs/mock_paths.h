// Memory for a profile's paths to lead through.
#pragma once

#include <map>

#include "machine.h"

namespace gangway::test {

// One of 64 words at fixed addresses, for paths that start at a number.
uintptr_t GlobalWord(int index);

// Plants the pointers of each path when it is first followed. Only one of these may be in use.
class MockPaths {
 public:
  MockPaths(uintptr_t thread, uintptr_t method) : thread_(thread), method_(method) {}

  uintptr_t Follow(const FieldPath& path);
  // The same layout with an offset for each path, which leads to the same memory.
  Layout Flatten(Layout layout);
  // An offset from the thread of memory that no stub knows of.
  int32_t SpareField() { return static_cast<int32_t>(NewCell() - thread_); }

 private:
  uintptr_t NewCell();

  const uintptr_t thread_;
  const uintptr_t method_;
  std::map<uintptr_t, uintptr_t> pointers_;
  size_t used_cells_ = 0;
};

}  // namespace gangway::test
