#include "object_file.h"

#include <elf.h>

#include <map>

#include "elf_file.h"
#include "table_sections.h"
#include "unwind_tables.h"

namespace gangway {
namespace {

using SymbolId = ElfFile::SymbolId;

constexpr std::string_view kExidx = ".ARM.exidx";
constexpr std::string_view kText = ".text.";

bool IsX86(Target target) { return target == Target::kX86 || target == Target::kX86_64; }

// Describes each function's frames to the target's unwinder.
class UnwindWriter {
 public:
  virtual ~UnwindWriter() = default;

  // `text_name` is the name of `section`, from AddTextName.
  virtual void Add(const CodeBlob& blob, uint32_t section, uint32_t text_name) = 0;
  virtual void Finish() {}
  virtual uint32_t AddTextName(const std::string& name) = 0;
};

class EhFrameWriter final : public UnwindWriter {
 public:
  EhFrameWriter(ElfFile& file, Target target) : file_(file), target_(target) {
    AppendCie(target, bytes_);
  }

  uint32_t AddTextName(const std::string& name) override { return file_.AddName(name); }

  void Add(const CodeBlob& blob, uint32_t section, uint32_t /*text_name*/) override {
    const uint32_t type = target_ == Target::kX86      ? R_386_PC32
                          : target_ == Target::kX86_64 ? R_X86_64_PC32
                                                       : R_AARCH64_PREL32;
    const uint32_t field = AppendFde(blob, 0, bytes_);
    relocations_.push_back({field, type, file_.AddSectionSymbol(section)});
  }

  void Finish() override {
    if (relocations_.empty()) return;
    // The gap that a wider alignment could leave before this section would read as an end mark.
    file_.AddSection({file_.AddRelocatedName(".eh_frame"), SHT_PROGBITS, SHF_ALLOC, 4}, bytes_,
                     relocations_);
    relocations_ = decltype(relocations_)();
  }

 private:
  ElfFile& file_;
  Target target_;
  std::vector<uint8_t> bytes_;
  std::vector<ElfFile::Relocation> relocations_;
};

// An index section for each function, which the linker sorts and discards together with it.
class ExidxWriter final : public UnwindWriter {
 public:
  explicit ExidxWriter(ElfFile& file) : file_(file) {}

  uint32_t AddTextName(const std::string& name) override {
    return file_.AddRelocatedName(std::string(kExidx) + name) + kExidx.size();
  }

  void Add(const CodeBlob& blob, uint32_t section, uint32_t text_name) override {
    const std::vector<uint32_t> words = EncodeEhabi(blob);
    const std::span<uint8_t> entry = file_.Allocate(8);
    // R_ARM_NONE makes a static link take the personality routine from the compiler's library.
    std::vector<ElfFile::Relocation> relocations = {
        {0, R_ARM_PREL31, file_.AddSectionSymbol(section)},
        {0, R_ARM_NONE, Personality(words.size() == 1 ? 0 : 1)}};
    if (words.size() == 1) {
      StoreLittleEndian(&entry[4], words[0]);
    } else {
      relocations.push_back({4, R_ARM_PREL31, TableEntry(words)});
    }
    const uint32_t name = text_name - kExidx.size();
    file_.AddSection({name, SHT_ARM_EXIDX, SHF_ALLOC | SHF_LINK_ORDER, 4, section}, entry,
                     relocations);
  }

 private:
  SymbolId Personality(int number) {
    std::optional<SymbolId>& symbol = personalities_[number];
    if (!symbol) {
      symbol = file_.AddGlobal({file_.AddName("__aeabi_unwind_cpp_pr" + std::to_string(number))});
    }
    return *symbol;
  }

  SymbolId TableEntry(const std::vector<uint32_t>& words) {
    const auto [entry, is_new] = table_entries_.try_emplace(words);
    if (is_new) {
      const std::span<uint8_t> bytes = file_.Allocate(4 * words.size());
      for (size_t i = 0; i < words.size(); ++i) StoreLittleEndian(&bytes[4 * i], words[i]);
      entry->second = file_.AddSectionSymbol(
          file_.AddSection({file_.AddName(".ARM.extab"), SHT_PROGBITS, SHF_ALLOC, 4}, bytes));
    }
    return entry->second;
  }

  ElfFile& file_;
  std::array<std::optional<SymbolId>, 2> personalities_;
  std::map<std::vector<uint32_t>, SymbolId> table_entries_;
};

// Returns the symbol of each function. Every shape has a symbol too, so that a header can declare
// it with its own type.
std::vector<SymbolId> AddFunctions(const StubSet& set, UnwindWriter& unwind, ElfFile& file) {
  const Target target = set.generator.target();
  // A cache line on x86, where a short fast path that straddles two takes an extra fetch.
  const uint32_t alignment = IsX86(target) ? 64 : 16;
  const uint32_t mapping_name = IsX86(target) ? 0 : file.AddName(IsThumb(target) ? "$t" : "$x");

  std::vector<ElfFile::Symbol> definitions;
  std::vector<SymbolId> symbols;
  for (const auto& [name, blob] : set.functions) {
    const uint32_t text_name = unwind.AddTextName(std::string(kText) + set.Symbol(name));
    // libelf only reads a section's bytes, though it does not say so in its types.
    const std::span code(const_cast<uint8_t*>(blob.code.data()), blob.code.size());
    const uint32_t section =
        file.AddSection({text_name, SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, alignment}, code);
    if (mapping_name != 0) file.AddLocal({mapping_name, section});
    unwind.Add(blob, section, text_name);
    // Hidden, so that a runtime in a shared library reaches its stubs without the PLT.
    definitions.push_back({.name = static_cast<uint32_t>(text_name + kText.size()),
                           .section = section,
                           .value = IsThumb(target) ? 1U : 0U,
                           .size = static_cast<uint32_t>(code.size()),
                           .type = STT_FUNC,
                           .visibility = STV_HIDDEN});
    symbols.push_back(file.AddGlobal(definitions.back()));
  }
  unwind.Finish();

  for (const StubSet::NamedShape& shape : set.shapes) {
    const uint32_t function = set.stubs[shape.stub].code;
    if (shape.name == set.functions[function].name) continue;
    ElfFile::Symbol alias = definitions[function];
    alias.name = file.AddName(set.Symbol(shape.name));
    file.AddGlobal(alias);
  }
  return symbols;
}

// A linker turns CET or BTI on only if every object has this note.
void AddPropertyNote(Target target, ElfFile& file) {
  const uint32_t word = PointerSize(target);
  std::vector<uint8_t> note;
  for (const uint32_t field : {4U, 8 + word, uint32_t{NT_GNU_PROPERTY_TYPE_0}}) {
    AppendLittleEndian(note, field);
  }
  note.insert(note.end(), {'G', 'N', 'U', 0});
  AppendLittleEndian(
      note, IsX86(target) ? GNU_PROPERTY_X86_FEATURE_1_AND : GNU_PROPERTY_AARCH64_FEATURE_1_AND);
  AppendLittleEndian(note, 4);
  AppendLittleEndian(note,
                     IsX86(target)
                         ? GNU_PROPERTY_X86_FEATURE_1_IBT | GNU_PROPERTY_X86_FEATURE_1_SHSTK
                         : GNU_PROPERTY_AARCH64_FEATURE_1_BTI,
                     word);
  file.AddSection({file.AddName(".note.gnu.property"), SHT_NOTE, SHF_ALLOC, word}, file.Copy(note));
}

// "Build attributes", in the Addenda to the ABI for the Arm Architecture.
void AddArmAttributes(Target target, ElfFile& file) {
  // A softfp object claims to suit either convention: its header declares each stub's own, and
  // that lets a hard-float program call them.
  const uint8_t vfp_arguments = target == Target::kArm ? 1 : 3;
  const std::vector<uint8_t> tags = {
      6,  10,             // Tag_CPU_arch: v7
      7,  'A',            // Tag_CPU_arch_profile
      9,  2,              // Tag_THUMB_ISA_use: Thumb-2
      10, 4,              // Tag_FP_arch: VFPv3-D16
      23, 3,              // Tag_ABI_FP_number_model: IEEE 754. Without it, ld skips tag 28.
      24, 1,              // Tag_ABI_align_needed: 8 bytes
      25, 1,              // Tag_ABI_align_preserved: 8 bytes
      28, vfp_arguments,  // Tag_ABI_VFP_args
  };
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

}  // namespace

Status WriteObject(const StubSet& set, std::span<const std::string> natives, int fd) {
  const Target target = set.generator.target();
  ElfFile file(target);
  std::unique_ptr<UnwindWriter> unwind;
  if (IsThumb(target)) {
    unwind = std::make_unique<ExidxWriter>(file);
    AddArmAttributes(target, file);
  } else {
    unwind = std::make_unique<EhFrameWriter>(file, target);
    AddPropertyNote(target, file);
  }
  file.AddSection({file.AddName(".note.GNU-stack"), SHT_PROGBITS}, {});
  const TableSections table(set, AddFunctions(set, *unwind, file), natives, file);
  return std::move(file).Write(fd);
}

}  // namespace gangway
