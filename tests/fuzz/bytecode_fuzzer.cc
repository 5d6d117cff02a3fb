#include "damaged_class.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  gangway::host::RunMethodsOf({reinterpret_cast<const char*>(data), size});
  return 0;
}
