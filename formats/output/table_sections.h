// Lays out <gangway/method_table.h> for the target, which need not be the machine that runs this.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "elf_file.h"
#include "stub_set.h"

namespace gangway {

// Adds the table's sections to a file, and holds their bytes until that is written.
class TableSections {
 public:
  // `functions` has a symbol for each of the set's, and `natives` is as for WriteObject.
  TableSections(const StubSet& set, std::span<const ElfFile::SymbolId> functions,
                std::span<const std::string> natives, ElfFile& file);

 private:
  struct Data {
    std::vector<uint8_t> bytes;
    std::vector<ElfFile::Relocation> relocations;
  };

  uint32_t AddString(std::string_view text);
  void AddPointer(Data& data, ElfFile::SymbolId symbol, uint32_t addend = 0) const;
  void AddNull(Data& data) const;
  uint32_t AddSection(std::string_view name, Data& data);
  void AddPointerToSection(std::string_view name, Data& data);

  void WriteMethods();
  void WriteStubs(std::span<const ElfFile::SymbolId> functions);
  void WriteNatives(std::span<const std::string> natives);
  void WriteTable();

  const StubSet& set_;
  ElfFile& file_;
  Target target_;
  Data strings_, methods_, safepoints_, stubs_, natives_, table_;
};

}  // namespace gangway
