// One method under one profile, ready to be called as a stub or inline.
#pragma once

#include <string>

#include <gangway/code_cache.h>

#include "mock_runtime.h"

namespace gangway::test {

// A stub and its binder in executable memory.
struct InstalledStub {
  CodeRecords records;
  Code code;
  Code binder;
  bool is_bound = false;  // To the mock's method, which the caller then does not pass.
};

// Gets a profile's stubs from the code cache.
class Installer {
 public:
  Installer(const Profile& profile, Target target);

  const Generator& generator() const { return generator_; }
  InstalledStub Install(const Shape& shape, bool is_bound);
  // The same profile with the `c` entry.
  InstalledStub InstallShared(const Shape& shape);

 private:
  Generator generator_;
  Generator shared_;
};

struct CallCase {
  Installer& installer;
  const Shape& shape;
  const CompiledCode& code;
  size_t index;  // Of its functions in `code`.
  const CallValues& values;
  Scenario scenario;
};

// These throw std::runtime_error at the first thing that is wrong.
void CallStub(const CallCase& call, const InstalledStub& stub, Random& random);
void CallInline(const CallCase& call, const InstalledStub& stub, Random& random);

// Values from the edges of each type, or noise.
CallValues DrawValues(const Shape& shape, Random& random);

// Where a result lies in its registers or slot, `size` bytes of it are as expected.
void CheckResult(uint64_t actual, uint64_t expected, int size);

}  // namespace gangway::test
