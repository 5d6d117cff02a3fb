#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <gangway/host_target.h>

#include "unwind_tables.h"

namespace gangway::jit_internal {

// One function's events as os::CodeRange takes them. With no events there are no rules.
inline Result<std::vector<uint8_t>> EncodeUnwindRules(size_t code_size,
                                                      std::span<const UnwindEvent> events) {
  if (events.empty()) return std::vector<uint8_t>();
#if defined(_WIN32) || defined(__ARM_EABI__)
  return UnwindTable(kHostTarget, code_size, events, 0);
#else
  return EhFrameTable(kHostTarget, code_size, events, 0);  // The other encoders are not linked.
#endif
}

}  // namespace gangway::jit_internal
