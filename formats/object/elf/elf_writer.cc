// Turns the neutral model into ELF's sections, symbols and relocations.
#include "elf_writer.h"

#include <elf.h>

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "elf_file.h"
#include "elf_notes.h"
#include "elf_unwind.h"
#include "platform.h"

namespace gangway {
namespace {

class ElfWriter {
 public:
  explicit ElfWriter(const ObjectModel& object)
      : object_(object),
        platform_(PlatformOf(object.target())),
        file_(object.target()),
        unwind_(ElfUnwindWriter::For(file_)),
        functions_left_(std::ranges::count_if(
            object.sections(), [](const Section& section) { return section.function; })) {}

  Status Write(int fd) && {
    AddElfNotes(object_.signs_returns(), file_);
    const std::string_view mapping_symbol = platform_.elf.code_mapping_symbol;
    if (!mapping_symbol.empty()) mapping_name_ = file_.AddName(mapping_symbol);
    for (const Symbol& symbol : object_.symbols()) symbols_.push_back(Add(symbol));
    if (!object_.required().empty()) AddRequired();
    return std::move(file_).Write(fd);
  }

 private:
  using Scope = ObjectModel::Scope;
  using Section = ObjectModel::Section;
  using Symbol = ObjectModel::Symbol;

  // A section goes into the file with the first symbol that names it.
  ElfFile::SymbolId Add(const Symbol& symbol) {
    if (symbol.scope == Scope::kImported) return file_.AddGlobal({file_.AddName(symbol.name)});
    if (symbol.section < sections_.size()) return Define(symbol, file_.AddName(symbol.name));
    const Section& section = object_.sections()[symbol.section];
    return section.function ? AddFunction(symbol, section) : AddData(symbol, section);
  }

  ElfFile::SymbolId AddFunction(const Symbol& symbol, const Section& section) {
    constexpr std::string_view kText = ".text.";
    const std::string text_name = std::string(kText) + symbol.name;
    const uint32_t name = unwind_->AddTextName(text_name);
    const ElfFile::SectionHeader header = {
        .name = section.relocations.empty() ? name : file_.AddRelocatedName(text_name),
        .type = SHT_PROGBITS,
        .flags = SHF_ALLOC | SHF_EXECINSTR,
        .alignment = section.alignment};
    const uint32_t index = file_.AddSection(header, section.bytes(), RelocationsOf(section));
    sections_.push_back(index);
    AddMappingSymbols(section, index);
    unwind_->Add(*section.function, index, name);
    if (--functions_left_ == 0) unwind_->Finish();
    return Define(symbol, name + kText.size());
  }

  // A pointer that --gc-sections keeps. lld would not look at a relocation that does nothing.
  void AddRequired() {
    const auto word = static_cast<uint32_t>(platform_.isa.word);
    const ElfFile::Relocation pointer = {0, platform_.elf.pointer_relocation,
                                         file_.AddGlobal({file_.AddName(object_.required())})};
    file_.AddSection({file_.AddRelocatedName(".data.rel.ro.required"), SHT_PROGBITS,
                      SHF_ALLOC | SHF_WRITE | ElfFile::kRetain, word},
                     file_.Allocate(word), {&pointer, 1});
  }

  // They tell a disassembler, and a linker that mends errata, which bytes are instructions.
  void AddMappingSymbols(const Section& section, uint32_t index) {
    if (mapping_name_ == 0) return;
    file_.AddLocal({mapping_name_, index});
    if (section.literals) file_.AddLocal({file_.AddName("$d"), index, *section.literals});
  }

  ElfFile::SymbolId AddData(const Symbol& symbol, const Section& section) {
    const bool is_named = symbol.scope != Scope::kLocal;
    const uint32_t name = is_named ? file_.AddName(symbol.name) : 0;
    // Pointers go where the loader can relocate them and then make them read-only.
    const bool is_written = section.is_writable || !section.relocations.empty();
    const char* const kind = section.is_writable ? ".data."
                             : is_written        ? ".data.rel.ro."
                                                 : ".rodata.";
    const ElfFile::SectionHeader header = {
        .name = file_.AddRelocatedName(kind + symbol.name),
        .type = SHT_PROGBITS,
        .flags = static_cast<uint32_t>(is_written ? SHF_ALLOC | SHF_WRITE : SHF_ALLOC),
        .alignment = section.alignment};
    sections_.push_back(file_.AddSection(header, section.bytes(), RelocationsOf(section)));
    return is_named ? Define(symbol, name) : file_.AddSectionSymbol(sections_.back());
  }

  ElfFile::SymbolId Define(const Symbol& symbol, uint32_t name) {
    const Section& section = object_.sections()[symbol.section];
    const ElfFile::Symbol definition = {
        .name = name,
        .section = sections_[symbol.section],
        .value = static_cast<uint32_t>(section.function ? platform_.isa.code_address_bit : 0),
        .size = static_cast<uint32_t>(section.bytes().size()),
        .type = static_cast<uint8_t>(section.function ? STT_FUNC : STT_OBJECT),
        .visibility =
            static_cast<uint8_t>(symbol.scope == Scope::kHidden ? STV_HIDDEN : STV_DEFAULT)};
    return symbol.scope == Scope::kLocal ? file_.AddLocal(definition) : file_.AddGlobal(definition);
  }

  std::vector<ElfFile::Relocation> RelocationsOf(const Section& section) const {
    std::vector<ElfFile::Relocation> relocations;
    relocations.reserve(section.relocations.size());
    for (const auto& [offset, kind, symbol, addend] : section.relocations) {
      relocations.push_back({offset, TypeOf(kind), symbols_[static_cast<size_t>(symbol)], addend});
    }
    return relocations;
  }

  uint32_t TypeOf(ObjectModel::Relocation::Kind kind) const {
    using enum ObjectModel::Relocation::Kind;
    switch (kind) {
      case kPointer: return platform_.elf.pointer_relocation;
      case kRelative32: return platform_.elf.pc_relative_relocation;
    }
    __builtin_unreachable();
  }

  const ObjectModel& object_;
  const Platform& platform_;
  ElfFile file_;
  std::unique_ptr<ElfUnwindWriter> unwind_;
  ptrdiff_t functions_left_;
  uint32_t mapping_name_ = 0;
  // The file's own for each of the model's, so far.
  std::vector<uint32_t> sections_;
  std::vector<ElfFile::SymbolId> symbols_;
};

}  // namespace

Status WriteElf(const ObjectModel& object, int fd) { return ElfWriter(object).Write(fd); }

}  // namespace gangway
