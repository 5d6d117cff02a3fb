// One method under one profile, ready to be called as a stub or inline.
#pragma once

#include <string>

#include "installer.h"

namespace gangway::test {

struct CallCase {
  const Generator& generator;
  const Shape& shape;
  const CompiledCode& code;
  size_t index;  // Of its functions in `code`.
  const CallValues& values;
  Scenario scenario;
};

// These throw std::runtime_error at the first thing that is wrong.
void CallStub(const CallCase& call, const InstalledStub& stub, Random& random);
// A fragment may fall back to the stub of the same profile with the `c` entry.
void CallInline(const CallCase& call, const Generator& with_c_entry, const InstalledStub& stub,
                Random& random);

// Values from the edges of each type, or noise.
CallValues DrawValues(const Shape& shape, Random& random);

// Where a result lies in its registers or slot, `size` bytes of it are as expected.
void CheckResult(uint64_t actual, uint64_t expected, int size);

}  // namespace gangway::test
