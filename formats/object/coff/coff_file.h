// The container of Microsoft's "PE Format", for x86-64 and arm64. It knows nothing of stubs.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include <gangway/result.h>
#include <gangway/target.h>

namespace gangway {

class CoffFile {
 public:
  using SymbolIndex = uint32_t;

  enum class Content : uint8_t { kCode, kConstant, kVariable };

  // Its addend is in the section's bytes.
  struct Relocation {
    enum Type : uint8_t { kNone, kAddress64, kImageRelative32, kRelative32 };

    uint32_t offset;
    SymbolIndex symbol;
    Type type;
  };

  struct Section {
    std::string_view name;  // A literal of at most 8 bytes.
    Content content;
    uint32_t alignment;
    std::vector<uint8_t> bytes;
    std::vector<Relocation> relocations;
    // The number of the section that this one is kept or dropped with. With none, the next symbol
    // to be added must be in this section.
    uint32_t owner = 0;
  };

  struct Place {
    uint32_t section = 0;
    uint32_t offset = 0;
    SymbolIndex section_symbol = 0;
  };

  struct Symbol {
    std::string_view name;  // It outlives the file.
    Place place;            // With no section, another object defines it.
    bool is_external = false;
    bool is_function = false;
  };

  // If it `merges`, sections of one name become one. Otherwise each is a COMDAT, which a linker may
  // drop, and there may be at most 32,767.
  CoffFile(Target target, bool merges) : target_(target), merges_(merges) {}

  Place AddSection(Section section);
  SymbolIndex AddSymbol(const Symbol& symbol);

  Result<std::vector<uint8_t>> Bytes() const;

 private:
  class Writer;

  struct Entry {
    Symbol symbol;
    bool defines_section = false;  // A second record follows.
  };

  const Target target_;
  const bool merges_;
  std::vector<Section> sections_;
  std::vector<Place> starts_;  // Of each section.
  std::vector<Entry> symbols_;
  uint32_t record_count_ = 0;
};

}  // namespace gangway
