// The i386 System V psABI, "Parameter Passing and Returning Values".
#include "c_type_node.h"
#include "classifier.h"

namespace gangway {
namespace {

// The stack is aligned only for a vector of 16 bytes or an f128, and for what keeps one aligned.
bool HoldsAlignedLeaf(const CType& type, Target target) {
  if (type.AlignmentOn(target) < 16) return false;
  if (!type.is_aggregate() || type.form() == CType::Form::kVector) return true;
  return std::ranges::any_of(type.members(),
                             [&](const CType& member) { return HoldsAlignedLeaf(member, target); });
}

Value PlaceI386Argument(Classifier& classifier, const CType& type) {
  const Target target = classifier.target();
  const auto size = static_cast<int>(type.SizeOn(target));
  if (size == 0) return {};
  if (type.form() == CType::Form::kVector) {
    if (const auto reg = classifier.TakeVector()) return Binding(Location::In(*reg), 0, size);
  }
  // clang aligns it for no aggregate but a vector.
  const bool may_align = !classifier.convention().follows_clang || !type.is_aggregate() ||
                         type.form() == CType::Form::kVector;
  const size_t alignment =
      may_align && HoldsAlignedLeaf(type, target) ? type.AlignmentOn(target) : 4;
  return Value::Block(classifier.TakeStack(size, static_cast<int>(alignment)), size);
}

// Even a structure of one byte, or of none, is returned in memory.
Value PlaceI386Result(Classifier& classifier, const CType& type) {
  const Convention& c = classifier.convention();
  const auto size = static_cast<int>(type.SizeOn(c.target));
  const bool is_complex = type.form() == CType::Form::kComplex;
  if (type == CScalar::kLongDouble) {
    const bool is_extended = AbiOf(c.target).data_model.has_x87_long_double;
    return is_extended ? Value::X87Extended() : PlaceResult(c, {size, /*is_float=*/true});
  }
  if (is_complex && size == 8) return PlaceResult(c, {size});
  if (type == CScalar::kF16 || (is_complex && size == 4) || type.form() == CType::Form::kVector) {
    return Binding(Location::In(c.float_result_register), 0, size);
  }
  return classifier.PlaceResultAddress();
}

// The psABI has a vector of 8 bytes in an MMX register, where clang does not put it.
bool PassesOnI386(const CType& type, Target target) {
  return type.form() != CType::Form::kVector || type.SizeOn(target) == 16;
}

}  // namespace

const AbiFamily kI386Family = {PlaceI386Argument, PlaceI386Result, PassesOnI386};

}  // namespace gangway
