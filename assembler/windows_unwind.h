// Encodes unwind events as Windows has them, for x86-64 and for arm64.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <gangway/code_blob.h>

namespace gangway {

// A RUNTIME_FUNCTION, with offsets in the code, and its record in .xdata.
struct WindowsUnwindRange {
  uint32_t begin = 0;
  uint32_t end = 0;
  std::vector<uint8_t> info;
};

// On x86-64 there is only one range for a function that has a prologue of at
// most 255 bytes, a fixed frame, and epilogues that end in `ret`: Windows finds those by reading
// the code. Any other change to the frame starts a range. Windows takes a `jmp` from one range to
// another for a tail call, so the code should have none.
Result<std::vector<WindowsUnwindRange>> EncodeWindowsX64Unwind(size_t code_size,
                                                               std::span<const UnwindEvent> events);
// On arm64 every change starts one, and any branch may cross them.
Result<std::vector<WindowsUnwindRange>> EncodeWindowsArm64Unwind(
    size_t code_size, std::span<const UnwindEvent> events);

// The ranges cover the code in order.
inline Result<std::vector<WindowsUnwindRange>> EncodeWindowsUnwind(
    Target target, size_t code_size, std::span<const UnwindEvent> events) {
  return target == Target::kArm64Windows ? EncodeWindowsArm64Unwind(code_size, events)
                                         : EncodeWindowsX64Unwind(code_size, events);
}

// On arm64 the record in .xdata has the length instead.
inline bool RuntimeFunctionHasEnd(Target target) { return target != Target::kArm64Windows; }

// A 32-bit count, that many RUNTIME_FUNCTIONs, and what they refer to, padded to 8 bytes. The code
// and the table will lie these many bytes above their base address.
std::vector<uint8_t> WindowsFunctionTable(Target target, std::span<const WindowsUnwindRange> ranges,
                                          uint32_t code_offset, uint32_t table_offset);

}  // namespace gangway
