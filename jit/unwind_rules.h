#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <gangway/code_blob.h>
#include <gangway/result.h>

namespace gangway::jit_internal {

// One function's events as os::CodeRange takes them. With no events there are no rules.
Result<std::vector<uint8_t>> EncodeUnwindRules(size_t code_size,
                                               std::span<const UnwindEvent> events);

}  // namespace gangway::jit_internal
