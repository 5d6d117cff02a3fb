// Makes operator new fail, and the malloc and calloc that the runtime calls itself.
#pragma once

#include <cstdint>

namespace gangway::host {

class FailingAllocator {
 public:
  // While it lives, `successes` allocations succeed, `failures` fail, and then the rest succeed.
  FailingAllocator(int64_t successes, int64_t failures);
  FailingAllocator(const FailingAllocator&) = delete;
  FailingAllocator& operator=(const FailingAllocator&) = delete;
  ~FailingAllocator();

  bool has_failed() const;
};

}  // namespace gangway::host
