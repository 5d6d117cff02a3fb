// Turns the neutral model into ELF's sections, symbols and relocations.
#include <elf.h>

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "elf_file.h"
#include "elf_unwind.h"
#include "object_file.h"
#include "platform.h"
#include "record_writer.h"

namespace gangway {
namespace {

// A linker turns a protection on only if every object has it in this note.
void AddPropertyNote(uint32_t property, uint32_t features, ElfFile& file) {
  constexpr uint32_t kPropertyNoteType = 5;  // NT_GNU_PROPERTY_TYPE_0
  const uint32_t word = PointerSize(file.target());
  std::vector<uint8_t> note;
  for (const uint32_t field : {4U, 8 + word, kPropertyNoteType}) AppendLittleEndian(note, field);
  note.insert(note.end(), {'G', 'N', 'U', 0});
  AppendLittleEndian(note, property);
  AppendLittleEndian(note, 4);
  AppendLittleEndian(note, features, word);
  file.AddSection({file.AddName(".note.gnu.property"), SHT_NOTE, SHF_ALLOC, word}, file.Copy(note));
}

// "Build attributes", in the Addenda to the ABI for the Arm Architecture.
void AddArmAttributes(std::span<const uint8_t> tags, ElfFile& file) {
  constexpr std::string_view kVendor("aeabi\0", 6);
  constexpr uint8_t kTagFile = 1;
  const size_t file_part_size = 1 + 4 + tags.size();
  std::vector<uint8_t> bytes = {'A'};
  AppendLittleEndian(bytes, 4 + kVendor.size() + file_part_size);
  for (const char c : kVendor) bytes.push_back(c);
  bytes.push_back(kTagFile);
  AppendLittleEndian(bytes, file_part_size);
  bytes.insert(bytes.end(), tags.begin(), tags.end());
  file.AddSection({file.AddName(".ARM.attributes"), SHT_ARM_ATTRIBUTES}, file.Copy(bytes));
}

// The sections that tell a linker what the code is fit for: its control-flow protections, its build
// attributes, and a stack that is not executable.
void AddElfNotes(bool signs_returns, ElfFile& file) {
  const ElfNumbers& elf = PlatformOf(file.target()).elf;
  if (!elf.arm_attributes.empty()) AddArmAttributes(elf.arm_attributes, file);
  if (elf.feature_property != 0) {
    const uint32_t signing = signs_returns ? elf.signed_return_features : 0;
    AddPropertyNote(elf.feature_property, elf.landing_pad_features | signing, file);
  }
  file.AddSection({file.AddName(".note.GNU-stack"), SHT_PROGBITS}, {});
}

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
    for (const std::string& name : object_.forbidden()) AddForbidden(name);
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

  // It needs no definition, and GNU ld and gold refuse one that is not thread-local.
  void AddForbidden(const std::string& name) {
    file_.AddGlobal(
        {.name = file_.AddName(name), .type = STT_TLS, .visibility = STV_HIDDEN, .is_weak = true});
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
      const uint32_t type = kind == ObjectModel::Relocation::Kind::kPointer
                                ? platform_.elf.pointer_relocation
                                : platform_.elf.pc_relative_relocation;
      relocations.push_back({offset, type, symbols_[static_cast<size_t>(symbol)], addend});
    }
    return relocations;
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
