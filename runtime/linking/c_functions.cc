#include "c_functions.h"

#include <gangway/host_target.h>

#include "classifier.h"
#include "scalars.h"

namespace gangway::host {
namespace {

// C++ returns it as C does a large structure, through a hidden pointer, but stores nothing there.
struct NothingInMemory {
  NothingInMemory() {}   // NOLINT(modernize-use-equals-default): that could write zeros.
  ~NothingInMemory() {}  // NOLINT(modernize-use-equals-default): that would allow registers.
};

template <typename T>
T ReturnZero() {
  return T();
}

}  // namespace

Value Normalized(const CType& type, Value value) {
  if (type.is_void()) return {};
  if (GoesByAddress(type)) return value;
  if (type.scalar() == CScalar::kBool) return {value.z != 0 ? 1U : 0U};
  const size_t unused = 64 - 8 * type.SizeOn(kHostTarget);
  const uint64_t high = value.bits << unused;
  if (IsSigned(type)) return {.j = static_cast<int64_t>(high) >> unused};
  return {high >> unused};
}

// It need only leave the stacks as the real one would, since an exception is pending.
gangway_code ZeroFunction(const CType& result) {
  if (result == CScalar::kF32) return reinterpret_cast<gangway_code>(ReturnZero<float>);
  if (result == CScalar::kF64) return reinterpret_cast<gangway_code>(ReturnZero<double>);
  const gangway::Value place = Classifier(AbiOf(kHostTarget).c, sizeof(void*)).PlaceResult(result);
  if (place.is_address()) return reinterpret_cast<gangway_code>(ReturnZero<NothingInMemory>);
  if (place.location().is_x87()) return reinterpret_cast<gangway_code>(ReturnZero<long double>);
  return reinterpret_cast<gangway_code>(ReturnZero<uint64_t>);
}

}  // namespace gangway::host
