// Turns the neutral model into Mach-O's subsections, symbols, relocations and unwind tables.
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "macho_file.h"
#include "object_file.h"
#include "record_writer.h"
#include "unwind_tables.h"

namespace gangway {
namespace {

// macOS 11 was the first for arm64, and 10.14 the first whose objects have LC_BUILD_VERSION.
constexpr MachOMachine kMachOArm64 = {0x0100000c, 0, 11 << 16, 1, 0x03000000, true};
constexpr MachOMachine kMachOX86_64 = {0x01000007, 3, 10 << 16 | 14 << 8, 5, 0x04000000, false};

class MachOWriter {
 public:
  explicit MachOWriter(const ObjectModel& object) : object_(object) {}

  Status Write(int fd) && {
    for (const Section& section : object_.sections()) {
      starts_.push_back(file_.Append(HomeOf(section), section.bytes(), section.alignment));
    }
    for (const Symbol& symbol : object_.symbols()) AddSymbol(symbol);
    for (const Section& section : object_.sections()) {
      AddRelocations(section);
      if (section.function) AddCompactUnwind(section);
    }
    AddEhFrame();
    if (!object_.required().empty()) AddRequired();
    return std::move(file_).Write(fd);
  }

 private:
  using Scope = ObjectModel::Scope;
  using Section = ObjectModel::Section;
  using Symbol = ObjectModel::Symbol;
  using SectionId = MachOFile::SectionId;
  using Visibility = MachOFile::Visibility;

  // Both have their symbols in the same order.
  static MachOFile::SymbolId InFile(ObjectModel::SymbolId symbol) {
    return static_cast<MachOFile::SymbolId>(symbol);
  }

  static SectionId HomeOf(const Section& section) {
    if (section.function) return SectionId::kText;
    if (section.is_writable) return SectionId::kVariables;
    return section.relocations.empty() ? SectionId::kConstants : SectionId::kPointers;
  }

  // Every subsection needs a symbol. The linker leaves out of its output those that start with `l`.
  void AddSymbol(const Symbol& symbol) {
    const std::string name = '_' + symbol.name;
    if (symbol.scope == Scope::kImported) {
      file_.AddSymbol(name, Visibility::kUndefined, {});
    } else if (symbol.scope == Scope::kLocal) {
      const bool is_function = object_.sections()[symbol.section].function != nullptr;
      file_.AddSymbol(is_function ? name : 'l' + name, Visibility::kLocal, starts_[symbol.section]);
    } else {
      file_.AddSymbol(name,
                      symbol.scope == Scope::kHidden ? Visibility::kHidden : Visibility::kExported,
                      starts_[symbol.section]);
    }
  }

  void AddRelocations(const Section& section) {
    const MachOFile::Position start = starts_[object_.symbol(section.symbol).section];
    for (const auto& [offset, kind, symbol, addend] : section.relocations) {
      if (kind == ObjectModel::Relocation::Kind::kPointer) {
        file_.SetPointer(start.Plus(offset), InFile(symbol), addend);
      } else {
        file_.SetDistance(start.Plus(offset), 4, InFile(symbol), addend, InFile(section.symbol));
      }
    }
  }

  // Mach-O has no relocation that does nothing, so this is a pointer that is never stripped.
  void AddRequired() {
    const MachOFile::Position at = file_.Append(SectionId::kPointers, std::array<uint8_t, 8>(), 8);
    file_.AddSymbol("l_required", Visibility::kLocal, at, /*is_kept=*/true);
    file_.SetPointer(at, file_.AddSymbol('_' + object_.required(), Visibility::kUndefined, {}));
  }

  // Each entry sends the unwinder to the function's FDE. A compact encoding would be right only
  // between the prologue and the epilogue, and only for registers that are saved in fixed pairs.
  void AddCompactUnwind(const Section& section) {
    std::array<uint8_t, 32> entry{};  // The function, its size, the encoding, and no handlers.
    StoreLittleEndian(&entry[8], section.bytes().size());
    StoreLittleEndian(&entry[12], machine_.dwarf_mode);
    file_.SetPointer(file_.Append(SectionId::kCompactUnwind, entry, 8), InFile(section.symbol));
  }

  // In the form that clang writes for arm64: addresses of 8 bytes, all measured from the section's
  // start.
  void AddEhFrame() {
    constexpr int kAddressSize = 8;
    std::vector<uint8_t> bytes;
    std::vector<std::pair<size_t, ObjectModel::SymbolId>> fields;
    const RegisterSet described = machine_.unwinds_floats ? kEveryRegister : kEveryRegister.core();
    AppendCie(object_.target(), bytes, kAddressSize);
    for (const Section& section : object_.sections()) {
      if (!section.function) continue;
      fields.emplace_back(AppendFde(*section.function, bytes, kAddressSize, described),
                          section.symbol);
    }
    if (fields.empty()) return;
    const MachOFile::Position start = file_.Append(SectionId::kEhFrame, bytes, kAddressSize);
    const MachOFile::SymbolId anchor = file_.AddSymbol("ltmp0", Visibility::kLocal, start);
    for (const auto& [field, function] : fields) {
      file_.SetDistance(start.Plus(field), kAddressSize, InFile(function), 0, anchor);
    }
  }

  const ObjectModel& object_;
  const MachOMachine& machine_ =
      IsaOf(object_.target()).id == Isa::kAarch64 ? kMachOArm64 : kMachOX86_64;
  MachOFile file_{machine_};
  std::vector<MachOFile::Position> starts_;  // Of the model's sections.
};

}  // namespace

Status WriteMachO(const ObjectModel& object, int fd) { return MachOWriter(object).Write(fd); }

}  // namespace gangway
