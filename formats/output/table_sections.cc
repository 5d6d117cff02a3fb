#include "table_sections.h"

#include <elf.h>

#include <utility>

#include <gangway/method_table.h>

#include "index_table.h"

namespace gangway {
namespace {

uint32_t PointerRelocation(Target target) {
  switch (target) {
    case Target::kX86: return R_386_32;  // NOLINT(bugprone-branch-clone): equal by chance.
    case Target::kX86_64: return R_X86_64_64;
    case Target::kArm:
    case Target::kArmSoftFp: return R_ARM_ABS32;
    case Target::kArm64: return R_AARCH64_ABS64;
  }
  return 0;
}

uint16_t Flags(const Modifiers& modifiers) {
  return (modifiers.is_static ? GANGWAY_STATIC : 0) |
         (modifiers.is_synchronized ? GANGWAY_SYNCHRONIZED : 0) |
         (modifiers.captures_errno ? GANGWAY_CAPTURES_ERRNO : 0);
}

void AppendWords(std::vector<uint8_t>& bytes, std::initializer_list<int64_t> words) {
  for (const int64_t word : words) AppendLittleEndian(bytes, word);
}

int64_t Count(const auto& container) { return static_cast<int64_t>(container.size()); }

}  // namespace

TableSections::TableSections(const StubSet& set, std::span<const ElfFile::SymbolId> functions,
                             std::span<const std::string> natives, ElfFile& file)
    : set_(set), file_(file), target_(set.generator.target()) {
  WriteMethods();
  WriteStubs(functions);
  WriteNatives(natives);
  WriteTable();
}

uint32_t TableSections::AddString(std::string_view text) {
  const uint32_t offset = strings_.bytes.size();
  strings_.bytes.insert(strings_.bytes.end(), text.begin(), text.end());
  strings_.bytes.push_back(0);
  return offset;
}

void TableSections::AddPointer(Data& data, ElfFile::SymbolId symbol, uint32_t addend) const {
  const uint32_t offset = data.bytes.size();
  data.relocations.push_back({offset, PointerRelocation(target_), symbol, addend});
  AddNull(data);
}

void TableSections::AddNull(Data& data) const {
  AppendLittleEndian(data.bytes, 0, PointerSize(target_));
}

// Pointers go where the loader can relocate them and then make them read-only.
uint32_t TableSections::AddSection(std::string_view name, Data& data) {
  const bool has_pointers = !data.relocations.empty();
  const std::string full_name = (has_pointers ? ".data.rel.ro." : ".rodata.") + set_.Symbol(name);
  const ElfFile::SectionHeader header = {
      .name = file_.AddRelocatedName(full_name),
      .type = SHT_PROGBITS,
      .flags = static_cast<uint32_t>(has_pointers ? SHF_ALLOC | SHF_WRITE : SHF_ALLOC),
      .alignment = static_cast<uint32_t>(PointerSize(target_))};
  return file_.AddSection(header, data.bytes, std::exchange(data.relocations, {}));
}

void TableSections::AddPointerToSection(std::string_view name, Data& data) {
  if (data.bytes.empty()) return AddNull(table_);
  AddPointer(table_, file_.AddSectionSymbol(AddSection(name, data)));
}

void TableSections::WriteMethods() {
  IndexTable offsets(2 * set_.methods.size());
  auto shared_string = [&](std::string_view text) {
    const uint32_t offset = offsets.FindOrAdd(text, strings_.bytes.size(), [&](uint32_t at) {
      return text == reinterpret_cast<const char*>(&strings_.bytes[at]);
    });
    return offset == strings_.bytes.size() ? AddString(text) : offset;
  };
  methods_.bytes.reserve(set_.methods.size() * sizeof(gangway_method));
  for (size_t i = 0; i < set_.methods.size(); ++i) {
    const Method& method = set_.methods[i];
    AppendWords(methods_.bytes,
                {shared_string(method.class_name), AddString(method.name),
                 shared_string(method.descriptor), AddString(JniShortName(method)),
                 AddString(JniLongName(method)), set_.shapes[set_.shape_of_method[i]].stub});
    AppendLittleEndian(methods_.bytes, static_cast<uint16_t>(method.modifiers.kind), 2);
    AppendLittleEndian(methods_.bytes, Flags(method.modifiers), 2);
  }
}

void TableSections::WriteStubs(std::span<const ElfFile::SymbolId> functions) {
  for (const StubSet::Stub& stub : set_.stubs) {
    for (const Safepoint& safepoint : set_.functions[stub.code].blob.safepoints) {
      AppendWords(safepoints_.bytes,
                  {safepoint.return_offset, static_cast<uint8_t>(safepoint.result)});
    }
  }
  const ElfFile::SymbolId safepoints =
      file_.AddSectionSymbol(AddSection("safepoints", safepoints_));

  uint32_t safepoint_offset = 0;
  for (const StubSet::Stub& stub : set_.stubs) {
    const CodeBlob& blob = set_.functions[stub.code].blob;
    AddPointer(stubs_, functions[stub.code]);
    stub.binder ? AddPointer(stubs_, functions[*stub.binder]) : AddNull(stubs_);
    blob.safepoints.empty() ? AddNull(stubs_) : AddPointer(stubs_, safepoints, safepoint_offset);
    safepoint_offset += blob.safepoints.size() * sizeof(gangway_safepoint);
    const FrameMap& frame = blob.frame;
    AppendWords(stubs_.bytes, {Count(blob.safepoints), Count(blob.code), frame.root_count,
                               frame.result_offset, frame.caller_offset, frame.return_offset,
                               frame.spilled_registers, frame.spill_offset});
  }
}

void TableSections::WriteNatives(std::span<const std::string> natives) {
  for (const std::string& native : natives) {
    AddPointer(natives_, file_.AddGlobal({.name = file_.AddName(native)}));
  }
}

void TableSections::WriteTable() {
  const Profile& profile = set_.generator.profile();
  const Layout& layout = set_.generator.layout();
  const uint32_t profile_name = AddString(profile.name);
  AppendWords(table_.bytes, {GANGWAY_TABLE_MAGIC, GANGWAY_TABLE_VERSION});
  table_.bytes.insert(table_.bytes.end(),
                      {static_cast<uint8_t>(target_), static_cast<uint8_t>(profile.entry),
                       static_cast<uint8_t>(profile.policy.transition),
                       static_cast<uint8_t>(layout.reference_size)});
  AppendWords(table_.bytes, {Fingerprint(layout, profile.policy), profile_name, Count(set_.methods),
                             Count(set_.stubs), Count(strings_.bytes)});
  AddPointerToSection("strings", strings_);
  AddPointerToSection("methods", methods_);
  AddPointerToSection("stubs", stubs_);
  AddPointerToSection("natives", natives_);
  file_.AddGlobal({.name = file_.AddName(set_.Symbol("table")),
                   .section = AddSection("table", table_),
                   .size = static_cast<uint32_t>(table_.bytes.size()),
                   .type = STT_OBJECT});
}

}  // namespace gangway
