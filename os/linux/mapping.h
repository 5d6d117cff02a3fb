// Pages, for the sources that make code memory.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "errors.h"

namespace gangway::os {

inline size_t PageSize() { return static_cast<size_t>(sysconf(_SC_PAGESIZE)); }
inline size_t WholePages(size_t size) { return (size + PageSize() - 1) & ~(PageSize() - 1); }

// The cause is in errno.
inline Error RefusedForCode(std::string_view what) {
  const int cause = errno;
  return ErrnoError("the system refuses " + std::string(what) + " for the code cache", cause);
}

// Replaces what is at `range` with private zeros.
inline bool MapZerosOver(std::span<uint8_t> range, int protection) {
  return mmap(range.data(), range.size(), protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
              0) != MAP_FAILED;
}

// Takes the whole pages within `range` out of the process's memory. Private ones lose their bytes.
inline void DropPages(std::span<uint8_t> range) {
  const auto start = reinterpret_cast<uintptr_t>(range.data());
  const uintptr_t first = WholePages(start);
  const uintptr_t end = (start + range.size()) & ~(PageSize() - 1);
  if (first < end) madvise(reinterpret_cast<void*>(first), end - first, MADV_DONTNEED);
}

// Pages that are unmapped with it. It is empty if the system refused them, and errno says why.
class Mapping {
 public:
  Mapping() = default;
  Mapping(size_t size, int protection, int flags, int file = -1, void* hint = nullptr) {
    void* start = mmap(hint, size, protection, flags, file, 0);
    if (start != MAP_FAILED) bytes_ = {static_cast<uint8_t*>(start), size};
  }
  Mapping(Mapping&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  Mapping& operator=(Mapping other) noexcept {
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Mapping() {
    if (*this) munmap(bytes_.data(), bytes_.size());
  }

  explicit operator bool() const { return !bytes_.empty(); }
  std::span<uint8_t> bytes() const { return bytes_; }

  bool Protect(int protection) const {
    return mprotect(bytes_.data(), bytes_.size(), protection) == 0;
  }

  // Gives the pages away, in place of those at `address`. To a thread that is running code there,
  // the change is atomic.
  bool MoveTo(uint8_t* address) {
    if (mremap(bytes_.data(), bytes_.size(), bytes_.size(), MREMAP_MAYMOVE | MREMAP_FIXED,
               address) == MAP_FAILED) {
      return false;
    }
    bytes_ = {};
    return true;
  }

 private:
  std::span<uint8_t> bytes_;
};

}  // namespace gangway::os
