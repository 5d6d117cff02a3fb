// Puts a profile's stubs, compiled or generic, in executable memory.
#pragma once

#include <map>
#include <memory>

#include <gangway/call.h>
#include <gangway/code_cache.h>

#include "mock_runtime.h"

namespace gangway::test {

// Code in the cache, which this keeps there, or in a library.
class Executable {
 public:
  Executable() = default;
  Executable(const Code& code) : code_(code), entry_(code.entry()) {}
  explicit Executable(gangway_code code) : entry_(AddressOf(code)) {}

  uintptr_t entry() const { return entry_; }

 private:
  Code code_;
  uintptr_t entry_ = 0;
};

struct InstalledStub {
  CodeRecords records;
  Executable code;
  Executable binder;
  bool is_bound = false;  // To the mock's method, which the caller then does not pass.
  std::shared_ptr<gangway_prepared> prepared;
};

// A bound C function's stub has its native too.
InstalledStub Install(const Generator& generator, const Shape& shape, bool is_bound = false);

// As an object's table describes it.
InstalledStub FromTable(const gangway_stub& stub);

// A row of a list that has this shape.
Method RowOf(const Shape& shape, const std::string& name);

// The arguments of the `array` or the `pointers` entry: the thread, any method, and `rest`.
void PassContext(Machine& machine, const InstalledStub& stub,
                 std::initializer_list<uintptr_t> rest);

// Any form of the `array` entry's slots.
void DrawSlots(Layout& layout, Random& random);

// The generic stubs of a profile that differs from the given one only as much as they need.
class GenericStubsOf {
 public:
  GenericStubsOf(const Generator& like, Random& random);

  const Generator& generator() const { return generator_; }
  // For another system they come from an object.
  void Use(const gangway_generic_table& linked) { linked_ = &linked; }
  // It maps no memory.
  InstalledStub Prepare(const Shape& shape) const;

 private:
  gangway_code Add(const CodeBlob& blob);

  const Generator generator_;
  gangway_generic_table table_{};
  const gangway_generic_table* linked_ = nullptr;
  std::map<gangway_code, std::pair<Code, CodeBlob>> code_;
  std::map<gangway_code, gangway_stub> stubs_;
};

}  // namespace gangway::test
