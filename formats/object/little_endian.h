// Stores numbers as every target does, whatever the machine that runs the generator.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace gangway {

inline void StoreLittleEndian(uint8_t* at, uint64_t value, size_t size = 4) {
  for (size_t i = 0; i < size; ++i) at[i] = static_cast<uint8_t>(value >> (8 * i));
}

inline void AppendLittleEndian(std::vector<uint8_t>& bytes, uint64_t value, size_t size = 4) {
  bytes.resize(bytes.size() + size);
  StoreLittleEndian(&bytes[bytes.size() - size], value, size);
}

}  // namespace gangway
