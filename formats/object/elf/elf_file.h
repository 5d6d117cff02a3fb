// A relocatable little-endian ELF file, written through libelf.
#pragma once

#include <cstdint>
#include <deque>
#include <memory_resource>
#include <span>
#include <string>
#include <string_view>

#include <gangway/target.h>

namespace gangway {

class ElfFile {
 public:
  static constexpr uint32_t kRetain = 1 << 21;  // SHF_GNU_RETAIN, which is new to <elf.h>.

  // ELF wants the local symbols first, so a global's index is not known until the end.
  struct SymbolId {
    uint32_t index : 31;
    uint32_t is_global : 1;
  };

  struct Relocation {
    uint32_t offset = 0;
    uint32_t type = 0;
    SymbolId symbol = {};
    int32_t addend = 0;  // 32-bit targets keep it in the word at `offset`.
  };

  // `name` comes from AddName, and the other fields have the meanings of their ELF namesakes.
  struct SectionHeader {
    uint32_t name = 0;
    uint32_t type = 0;
    uint32_t flags = 0;
    uint32_t alignment = 1;
    uint32_t link = 0;
    uint32_t info = 0;
  };

  struct Symbol {
    uint32_t name = 0;
    uint32_t section = 0;
    uint32_t value = 0;
    uint32_t size = 0;
    uint8_t type = 0;
    uint8_t visibility = 0;
    bool is_weak = false;
  };

  explicit ElfFile(Target target);

  Target target() const { return target_; }

  // Sections and symbols share one string table. The result plus n names the text from byte n on.
  uint32_t AddName(std::string_view name);

  // The name of a section that has relocations, whose own section's name ends with it.
  uint32_t AddRelocatedName(std::string_view name);

  // Zeroed memory for a section, which lasts as long as this file.
  std::span<uint8_t> Allocate(size_t size);
  std::span<uint8_t> Copy(std::span<const uint8_t> bytes);

  // Returns the section's index. The bytes must last until Write has returned.
  uint32_t AddSection(const SectionHeader& header, std::span<const uint8_t> bytes,
                      std::span<const Relocation> relocations = {});

  SymbolId AddLocal(const Symbol& symbol);
  SymbolId AddGlobal(const Symbol& symbol);
  SymbolId AddSectionSymbol(uint32_t section);

  // The file must be a regular one, because libelf seeks.
  Status Write(int fd) &&;

 private:
  friend class LibelfWriter;

  struct Section {
    SectionHeader header;
    const void* contents = nullptr;  // Bytes, or for a relocation section Relocations.
    size_t count = 0;
  };

  bool is_64_bit() const { return PointerSize(target_) == 8; }
  std::string_view relocation_prefix() const { return is_64_bit() ? ".rela" : ".rel"; }

  Target target_;
  std::pmr::monotonic_buffer_resource memory_;
  std::string names_;
  std::deque<Section> sections_;
  std::deque<Symbol> locals_;
  std::deque<Symbol> globals_;
};

}  // namespace gangway
