// The file of a shared object that has no code, data or symbols, and only takes address space.
#pragma once

#include <link.h>

#include <array>
#include <cstddef>
#include <cstdint>

#include "linux/loaded_range.h"

namespace gangway::os {

// In memory it is a page of this file, the requested bytes, and a writable page of this file for
// the loader's own use. Nothing in it is executable, so the file may be on a `noexec` mount.
struct EmptyObject {
  // It asks to be loaded at `address`, or anywhere if that is zero.
  EmptyObject(uintptr_t address, const LoadedRange::Request& request);

  // From the start of the first page.
  static size_t OffsetOfLastPage(const LoadedRange::Request& request);

  // Without this, loading the object could turn a control-flow protection off for the process.
  struct alignas(sizeof(void*)) FeatureNote {
    ElfW(Nhdr) header;
    std::array<char, 4> owner;
    uint32_t property;
    uint32_t size;
    uint32_t features;
  };

  ElfW(Ehdr) header{};
  std::array<ElfW(Phdr), 7> segments{};
  std::array<ElfW(Dyn), 6> dynamic{};
  ElfW(Sym) null_symbol{};
  FeatureNote note{};
  std::array<uint32_t, 4> hash_table = {1, 1, 0, 0};  // One bucket and one chain, both empty.
  std::array<char, 8> strings{};
};

}  // namespace gangway::os
