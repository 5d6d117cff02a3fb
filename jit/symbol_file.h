#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include <gangway/code_blob.h>

namespace gangway::jit_internal {

// An ELF file that tells a debugger the name and the unwind rules of one function, which is
// in memory already. The cache links no ELF library, so it has this small writer of its own.
[[gnu::cold]] std::vector<uint8_t> WriteSymbolFile(std::string_view name,
                                                   std::span<const uint8_t> code,
                                                   std::span<const UnwindEvent> unwind);

}  // namespace gangway::jit_internal
