// A runtime's own convention knows only words and floats, so it passes everything else by address.
#include "classifier.h"

namespace gangway {
namespace {

Value PlaceByAddress(Classifier& classifier, const CType& /*type*/) {
  return Value::Address(classifier.PlacePointer(), classifier.word());
}

}  // namespace

const AbiFamily kByAddressFamily = {PlaceByAddress, PlaceByAddress, PassesAll};

}  // namespace gangway
