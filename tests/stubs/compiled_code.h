// Natives, and callers of stubs, written as C and built by real compilers while the test runs.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <gangway/generator.h>

#include "library.h"

namespace gangway::test {

// How the compiled functions get and give values. Each is in the low bytes of its element.
struct Exchange {
  uint64_t thread;
  uint64_t method;
  uint64_t native_result;
  uint64_t caller_result;
  std::array<uint64_t, 256> sent;
  // The JNIEnv and the object come first, if there are any. A critical native's array takes two.
  std::array<uint64_t, 512> received;
};

// A native of a shape, and a caller of its stub's `c` entry. The test plays the
// caller of the others.
struct Wanted {
  Shape shape;
  Entry entry;
  int reference_size;
};

class CompiledCode : public Library {
 public:
  static std::vector<CompiledCode> Build(Target target, std::span<const Wanted> functions);

  explicit CompiledCode(const Library& library) : Library(library) {}

  Exchange& exchange() const { return *reinterpret_cast<Exchange*>(Find("exchange")); }
  uintptr_t native(size_t index) const { return Find("native" + std::to_string(index)); }
  // It takes the stub as its argument.
  uintptr_t caller(size_t index) const { return Find("caller" + std::to_string(index)); }
};

// The receiver and then the parameters.
std::vector<Type> AllArguments(const Shape& shape);
int SizeOf(Type type, int reference_size);
inline bool IsFloat(Type type) { return type == Type::kFloat || type == Type::kDouble; }

}  // namespace gangway::test
