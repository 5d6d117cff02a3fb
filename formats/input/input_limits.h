#pragma once

#include <cstdint>
#include <string>

namespace gangway {

// For one reading of all inputs. docs/inputs.md states the defaults.
struct InputLimits {
  uint64_t entry_size = 512 << 20;          // Of one file or entry that is read into memory.
  uint64_t total_size = uint64_t{4} << 30;  // Of all of them, and of the names decoded from them.
  int nesting = 4;                          // Archives in archives, counting the outermost.
  uint64_t method_memory = 1 << 30;         // For the methods, before repeats are merged.
};

// `512 MiB`, for messages.
inline std::string SizeText(uint64_t size) {
  if (size != 0 && size % (1 << 30) == 0) return std::to_string(size >> 30) + " GiB";
  if (size != 0 && size % (1 << 20) == 0) return std::to_string(size >> 20) + " MiB";
  return std::to_string(size) + " bytes";
}

}  // namespace gangway
