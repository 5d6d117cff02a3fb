// Encodes unwind events as Microsoft's "x64 exception handling" has them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <gangway/code_blob.h>

namespace gangway {

// A RUNTIME_FUNCTION, with offsets in the code, and its UNWIND_INFO.
struct WindowsUnwindRange {
  uint32_t begin = 0;
  uint32_t end = 0;
  std::vector<uint8_t> info;
};

// The ranges cover the code in order. There is only one for a function that has a prologue of at
// most 255 bytes, a fixed frame, and epilogues that end in `ret`: Windows finds those by reading
// the code. Any other change to the frame starts a range. Windows takes a `jmp` from one range to
// another for a tail call, so the code should have none.
Result<std::vector<WindowsUnwindRange>> EncodeWindowsUnwind(size_t code_size,
                                                            std::span<const UnwindEvent> events);

// A 32-bit count, that many RUNTIME_FUNCTIONs, and what they refer to, padded to 8 bytes. The code
// and the table will lie these many bytes above their base address.
std::vector<uint8_t> WindowsFunctionTable(std::span<const WindowsUnwindRange> ranges,
                                          uint32_t code_offset, uint32_t table_offset);

}  // namespace gangway
