#pragma once

#include <cstdint>
#include <vector>

#include "object_model.h"

namespace gangway::jit_internal {

// An ELF file that tells a debugger the name and the unwind rules of a model's one function, which
// is in memory already. The cache links no ELF library, so it has this small writer of its own.
std::vector<uint8_t> WriteSymbolFile(const ObjectModel& model);

}  // namespace gangway::jit_internal
