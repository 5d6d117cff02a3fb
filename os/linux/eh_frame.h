// What an index needs of .eh_frame and .eh_frame_hdr, by the Linux Standard Base.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

namespace gangway::os {

// Entries follow it, sorted by address.
struct EhFrameHeader {
  uint8_t version = 1;
  uint8_t eh_frame_encoding = 0x1b;  // Signed, four bytes, from the field.
  uint8_t count_encoding = 0x03;     // Unsigned, four bytes.
  uint8_t entry_encoding = 0x3b;     // Signed, four bytes, from the header.
  int32_t eh_frame = 0;
  uint32_t count = 0;
};

struct EhFrameEntry {
  int32_t function;
  int32_t fde;
};

// Completes a CIE and an FDE whose code is `code_distance` bytes from the first. Returns the FDE's
// offset.
inline size_t AimFde(std::span<uint8_t> frames, ptrdiff_t code_distance) {
  uint32_t cie_length = 0;
  std::memcpy(&cie_length, frames.data(), sizeof(cie_length));
  const size_t fde = sizeof(cie_length) + cie_length;
  const size_t field = fde + 8;  // After the length and the distance to the CIE.
  const auto distance = static_cast<int32_t>(code_distance - static_cast<ptrdiff_t>(field));
  std::memcpy(&frames[field], &distance, sizeof(distance));
  return fde;
}

}  // namespace gangway::os
