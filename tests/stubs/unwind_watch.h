#pragma once

#include "machine.h"

namespace gangway::test {

// On Windows, some of the runs that a Machine makes while one of these lives are single-stepped,
// and the system unwinds from each instruction of generated code. Elsewhere tests/output does that.
class UnwindWatch {
 public:
#ifdef _WIN32
  // Unwinding must arrive at Trap::kReturn, with the stack pointer and `kept` as `caller` has them.
  UnwindWatch(const Machine& caller, RegisterSet kept);
  ~UnwindWatch();
  // Throws if it did not.
  void Check() const;
#else
  UnwindWatch(const Machine& /*caller*/, RegisterSet /*kept*/) {}
  void Check() const {}
#endif
  UnwindWatch(const UnwindWatch&) = delete;
  UnwindWatch& operator=(const UnwindWatch&) = delete;
};

}  // namespace gangway::test
