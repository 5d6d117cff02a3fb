#include "c_functions.h"

#include <string>

#include <gangway/host_target.h>

#include "classifier.h"

namespace gangway::host {
namespace {

Type TypeLike(const CType& type) {
  if (type.is_void()) return Type::kVoid;
  switch (type.scalar()) {
    case CScalar::kBool: return Type::kBoolean;
    case CScalar::kI8: return Type::kByte;
    case CScalar::kI16: return Type::kShort;
    case CScalar::kU16: return Type::kChar;
    case CScalar::kF32: return Type::kFloat;
    case CScalar::kF64: return Type::kDouble;
    default: return type.SizeOn(kHostTarget) == 8 ? Type::kLong : Type::kInt;
  }
}

bool IsSignedInteger(CScalar scalar) {
  return scalar == CScalar::kI8 || scalar == CScalar::kI16 || scalar == CScalar::kI32 ||
         scalar == CScalar::kIsize || scalar == CScalar::kLong;
}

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

std::optional<Shape> MethodShapeLike(const CShape& shape) {
  const CSignature& signature = shape.signature();
  if (GoesByAddress(signature.result)) return std::nullopt;
  std::string descriptor = "(";
  for (const CType& type : signature.parameters) {
    if (GoesByAddress(type)) return std::nullopt;
    descriptor += static_cast<char>(TypeLike(type));
  }
  descriptor += {')', static_cast<char>(TypeLike(signature.result))};
  const Result<Shape> like =
      Shape::Of(descriptor, {.kind = shape.modifiers().kind,
                             .is_static = true,
                             .captures_errno = shape.modifiers().captures_errno});
  return like ? std::optional(*like) : std::nullopt;
}

Value Normalized(const CType& type, Value value) {
  if (type.is_void()) return {};
  if (GoesByAddress(type)) return value;
  if (type.scalar() == CScalar::kBool) return {value.z != 0 ? 1U : 0U};
  const size_t unused = 64 - 8 * type.SizeOn(kHostTarget);
  const uint64_t high = value.bits << unused;
  if (IsSignedInteger(type.scalar())) return {.j = static_cast<int64_t>(high) >> unused};
  return {high >> unused};
}

gangway_code ZeroFunction(Type result) {
  if (result == Type::kFloat) return reinterpret_cast<gangway_code>(ReturnZero<float>);
  if (result == Type::kDouble) return reinterpret_cast<gangway_code>(ReturnZero<double>);
  return reinterpret_cast<gangway_code>(ReturnZero<uint64_t>);
}

// It need only leave the stacks as the real one would, since an exception is pending.
gangway_code ZeroFunction(const CType& result) {
  if (!GoesByAddress(result)) return ZeroFunction(TypeLike(result));
  const gangway::Value place =
      Classifier(AbiOf(kHostTarget).c, sizeof(void*)).PlaceResult({result});
  if (place.is_address()) return reinterpret_cast<gangway_code>(ReturnZero<NothingInMemory>);
  if (place.location().is_x87()) return reinterpret_cast<gangway_code>(ReturnZero<long double>);
  return ZeroFunction(Type::kLong);
}

}  // namespace gangway::host
