// The records of tools/perf/Documentation/jitdump-specification.txt in the Linux sources, from
// which `perf inject --jit` makes a small object for each function.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace gangway::os {

std::string JitDumpHeader();

// `number` tells apart the functions of one dump. `frames` is its .eh_frame, or nothing.
std::string JitDumpRecords(uint64_t number, std::string_view name, std::span<const uint8_t> code,
                           std::span<const uint8_t> frames);

// perf imagines a function's unwind tables at the addresses after its code, and they take this
// many.
size_t JitDumpTablesSize(size_t frames_size);

}  // namespace gangway::os
