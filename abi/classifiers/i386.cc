// The i386 System V psABI, "Parameter Passing and Returning Values".
#include "classifier.h"

namespace gangway {
namespace {

Value PlaceI386Argument(Classifier& classifier, const CType& type) {
  const auto size = static_cast<int>(type.SizeOn(classifier.target()));
  return Value::Block(classifier.TakeStack(size, 4), size);
}

// Even an aggregate of one byte is returned in memory.
Value PlaceI386Result(Classifier& classifier, const CType& type) {
  return type.is_aggregate() ? classifier.PlaceResultAddress() : Value::X87Extended();
}

}  // namespace

const AbiFamily kI386Family = {PlaceI386Argument, PlaceI386Result};

}  // namespace gangway
