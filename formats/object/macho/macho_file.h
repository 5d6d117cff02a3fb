// The container of a relocatable Mach-O file, by <mach-o/loader.h>, <mach-o/nlist.h> and each
// processor's reloc.h. It has one segment, whose sections the linker cuts at every symbol.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <gangway/result.h>

namespace gangway {

// What differs between processors.
struct MachOMachine {
  uint32_t cpu;
  uint32_t cpu_subtype;
  uint32_t oldest_system;  // Of macOS.
  uint32_t subtractor_relocation;
  uint32_t dwarf_mode;  // The compact unwind encoding that leads to an FDE.
  bool unwinds_floats;  // Otherwise the system's unwinder gives up at a rule for one.
};

class MachOFile {
 public:
  explicit MachOFile(const MachOMachine& machine) : machine_(machine) {}

  // In the order of their addresses.
  enum class SectionId : uint8_t {
    kText,
    kConstants,
    kPointers,  // Constants that the loader relocates.
    kVariables,
    kCompactUnwind,
    kEhFrame,
  };
  enum class SymbolId : uint32_t {};
  enum class Visibility : uint8_t { kLocal, kHidden, kExported, kUndefined };

  struct Position {
    Position Plus(size_t bytes) const { return {section, offset + bytes}; }

    SectionId section = {};
    uint64_t offset = 0;
  };

  Position Append(SectionId section, std::span<const uint8_t> bytes, uint32_t alignment);
  // The name is as the linker sees it. An undefined symbol has no position.
  SymbolId AddSymbol(std::string name, Visibility visibility, Position at, bool is_kept = false);

  // Makes `size` bytes at `field` a symbol's address plus `addend`.
  void SetPointer(Position field, SymbolId symbol, int64_t addend = 0, int size = 8);
  // Makes them that, minus their own address. `anchor` lies in the same subsection.
  void SetDistance(Position field, int size, SymbolId symbol, int64_t addend, SymbolId anchor);

  Status Write(int fd) &&;

 private:
  class Layout;

  struct Relocation {
    uint32_t offset;
    SymbolId symbol;
    uint8_t size;
    bool subtracts;  // It pairs with the next one.
  };

  struct Section {
    std::vector<uint8_t> bytes;
    std::vector<Relocation> relocations;
    uint32_t alignment = 1;
  };

  struct Symbol {
    std::string name;
    Visibility visibility;
    Position at;
    bool is_kept;  // By -dead_strip.
  };

  static constexpr size_t kSectionCount = static_cast<size_t>(SectionId::kEhFrame) + 1;

  const MachOMachine& machine_;
  std::array<Section, kSectionCount> sections_;
  std::vector<Symbol> symbols_;
};

}  // namespace gangway
