// Microsoft's "x64 calling convention": "Parameter passing" and "Return values".
#include <bit>

#include "c_type_node.h"
#include "classifier.h"

namespace gangway {
namespace {

// An aggregate of 1, 2, 4 or 8 bytes goes as an integer of that size, whatever its members are. A
// long double is a double. Nothing else goes by value.
std::optional<Scalar> AsWin64Scalar(const CType& type, Target target) {
  const size_t size = type.SizeOn(target);
  if (size > 8 || !std::has_single_bit(size)) return std::nullopt;
  return Scalar{static_cast<int>(size), !type.is_aggregate()};
}

Value PlaceWin64Argument(Classifier& classifier, const CType& type) {
  const std::optional<Scalar> scalar = AsWin64Scalar(type, classifier.target());
  if (!scalar) return Value::Address(classifier.PlacePointer(), classifier.word());
  const Value value = classifier.Place(*scalar);
  return value.is_in_memory() ? Value::Block(value.location(), scalar->size) : value;
}

// A vector of 16 bytes and a 128-bit integer, which go in by address, come back in a register.
Value PlaceWin64Result(Classifier& classifier, const CType& type) {
  std::optional<Scalar> scalar = AsWin64Scalar(type, classifier.target());
  if (!scalar && (!type.is_aggregate() || type.form() == CType::Form::kVector)) scalar = {16, true};
  return scalar ? PlaceResult(classifier.convention(), *scalar) : classifier.PlaceResultAddress();
}

// Microsoft's compiler has no empty structure, no float but those of 4 and 8 bytes, and no vector
// of one double.
bool PassesOnWin64(const CType& type, Target target) {
  const size_t size = type.SizeOn(target);
  if (type.form() == CType::Form::kVector) return type.count() > 1 || !IsFloat(type.members()[0]);
  return IsFloat(type) ? size == 8 || size == 4 : size != 0;
}

}  // namespace

const AbiFamily kWin64Family = {PlaceWin64Argument, PlaceWin64Result, PassesOnWin64};

}  // namespace gangway
