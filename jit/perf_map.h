#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include <gangway/result.h>

namespace gangway::jit_internal {

// Creates /tmp/perf-PID.map if it is not there, or says why it cannot be written.
Status CheckPerfMap();

// A name that cannot be written is lost, and the code runs all the same.
void AddToPerfMap(std::string_view name, std::span<const uint8_t> code);

}  // namespace gangway::jit_internal
