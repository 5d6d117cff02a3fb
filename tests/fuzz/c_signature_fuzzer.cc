#include "parser_properties.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  return gangway::Fuzz(gangway::CheckCSignature, data, size);
}
