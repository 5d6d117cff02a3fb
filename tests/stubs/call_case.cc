#include "call_case.h"

#include <algorithm>
#include <utility>

namespace gangway::test {
namespace {

constexpr std::array<uint64_t, 12> kEdges = {0,          1,     2,          0x80,
                                             0xff,       0x100, 0x8000,     0x7fffffff,
                                             0x80000000, ~0ULL, 1ULL << 63, 0x7ff8000000000001};

// The x87 unit makes a signalling NaN quiet, in compiled code too.
uint64_t Quiet(Type type, uint64_t bits) {
  if (kHostTarget != Target::kX86) return bits;
  if (type == Type::kFloat && (~bits & 0x7f800000) == 0) return bits | 1 << 22;
  if (type == Type::kDouble && (~bits & 0x7ffULL << 52) == 0) return bits | 1ULL << 51;
  return bits;
}

uint64_t DrawPrimitive(Type type, Random& random) {
  return Quiet(type, random.OneIn(4) ? random.From(kEdges) : random.Bits());
}

}  // namespace

CallValues DrawValues(const Shape& shape, Random& random) {
  CallValues values;
  Type previous = Type::kVoid;
  for (const Type type : AllArguments(shape)) {
    const size_t index = values.arguments.size();
    const bool is_receiver = index == 0 && !shape.modifiers().is_static;
    const uint64_t object = !is_receiver && random.OneIn(4) ? 0 : MockHeap::kFirstArgument + index;
    const uint64_t value = type == Type::kReference ? object : DrawPrimitive(type, random);
    const bool repeats = type == std::exchange(previous, type) && random.OneIn(8);
    values.arguments.push_back(repeats ? values.arguments.back() : value);
  }
  const Type result = JavaType(shape.result());
  values.result =
      result == Type::kReference
          ? random.From(std::array{0, MockHeap::kClass, MockHeap::kResult, MockHeap::kResult})
          : DrawPrimitive(result, random);
  return values;
}

void CheckResult(uint64_t actual, uint64_t expected, int size) {
  const uint64_t mask = size == 8 ? ~uint64_t{0} : (uint64_t{1} << (8 * size)) - 1;
  CheckEqual(actual & mask, expected & mask, "the result");
}

}  // namespace gangway::test
