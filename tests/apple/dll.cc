// The offsets are those of Microsoft's "PE Format".
#include "dll.h"

#include <dlfcn.h>
#include <sys/mman.h>

#include <cstring>
#include <fstream>
#include <span>
#include <sstream>
#include <stdexcept>

namespace gangway::test {
namespace {

struct PeSection {
  char name[8];
  uint32_t size, address, file_size, file_offset, unused[3], flags;
};

struct PeDirectory {
  uint32_t address, size;
};

struct PeHeader {
  uint32_t signature;
  uint16_t machine, section_count;
  uint32_t unused[10];
  uint64_t linked_base;
  uint32_t also_unused[6], image_size, still_unused[13];
  PeDirectory exports, imports, between[3], relocations, after[10];
};

void Expect(bool holds, const std::string& what) {
  if (!holds) throw std::runtime_error("cannot load the DLL: it needs " + what);
}

}  // namespace

Dll::Dll(const std::string& path) {
  const std::string file = (std::ostringstream() << std::ifstream(path).rdbuf()).str();
  Expect(file.starts_with("MZ"), "to be one");
  const auto& header =
      *reinterpret_cast<const PeHeader*>(&file[*reinterpret_cast<const uint32_t*>(&file[0x3c])]);
  Expect(header.machine == 0xaa64, "to be for arm64");
  void* const pages =
      mmap(nullptr, header.image_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  Expect(pages != MAP_FAILED, "memory");
  base_ = static_cast<char*>(pages);
  const std::span sections(reinterpret_cast<const PeSection*>(&header + 1), header.section_count);
  for (const PeSection& each : sections) {
    file.copy(base_ + each.address, each.file_size, each.file_offset);
  }
  Relocate(header.relocations.address, header.relocations.size, header.linked_base);
  if (header.imports.size != 0) Import(header.imports.address);
  ReadExports(header.exports.address);
  for (const PeSection& each : sections) {
    const int protection = PROT_READ | ((each.flags & 0x20000000) != 0 ? PROT_EXEC : 0) |
                           ((each.flags & 0x80000000) != 0 ? PROT_WRITE : 0);
    Expect(mprotect(base_ + each.address, each.size, protection) == 0, "its protections");
    __builtin___clear_cache(base_ + each.address, base_ + each.address + each.size);
  }
}

// A block has a page's address, its own size, and then a type and an offset for each pointer.
void Dll::Relocate(size_t first, size_t size, uint64_t linked_base) const {
  constexpr int kPadding = 0, kPointer = 10;
  for (size_t block = first; block < first + size; block += At<uint32_t>(block + 4)) {
    for (size_t at = block + 8; at < block + At<uint32_t>(block + 4); at += 2) {
      const uint16_t entry = At<uint16_t>(at);
      if (entry >> 12 == kPadding) continue;
      Expect(entry >> 12 == kPointer, "only pointers to be relocated");
      At<uint64_t>(At<uint32_t>(block) + (entry & 0xfff)) +=
          reinterpret_cast<uint64_t>(base_) - linked_base;
    }
  }
}

// Each slot starts as the address of a hint and a name.
void Dll::Import(size_t first) const {
  for (size_t library = first; At<uint32_t>(library + 16) != 0; library += 20) {
    for (size_t slot = At<uint32_t>(library + 16); At<uint64_t>(slot) != 0; slot += 8) {
      const char* const name = base_ + At<uint64_t>(slot) + 2;
      void* const function = dlsym(RTLD_DEFAULT, name);
      Expect(function != nullptr, name);
      std::memcpy(base_ + slot, static_cast<const void*>(&function), sizeof function);
    }
  }
}

void Dll::ReadExports(size_t directory) {
  for (size_t i = 0; i < At<uint32_t>(directory + 24); ++i) {
    const size_t ordinal = At<uint16_t>(At<uint32_t>(directory + 36) + 2 * i);
    exports_[base_ + At<uint32_t>(At<uint32_t>(directory + 32) + 4 * i)] =
        base_ + At<uint32_t>(At<uint32_t>(directory + 28) + 4 * ordinal);
  }
}

void* Dll::Find(const std::string& symbol) const {
  const auto found = exports_.find(symbol);
  return found == exports_.end() ? nullptr : found->second;
}

}  // namespace gangway::test
