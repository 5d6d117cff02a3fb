#include "elf_unwind.h"

#include <elf.h>

#include <array>
#include <map>
#include <optional>
#include <vector>

#include "platform.h"
#include "record_writer.h"
#include "unwind_tables.h"

namespace gangway {
namespace {

constexpr std::string_view kExidx = ".ARM.exidx";

class EhFrameWriter final : public ElfUnwindWriter {
 public:
  explicit EhFrameWriter(ElfFile& file) : file_(file) { AppendCie(file.target(), bytes_); }

  uint32_t AddTextName(const std::string& name) override { return file_.AddName(name); }

  void Add(const CodeBlob& blob, uint32_t section, uint32_t /*text_name*/) override {
    const uint32_t type = PlatformOf(file_.target()).elf.pc_relative_relocation;
    const uint32_t field = AppendFde(blob, bytes_);
    relocations_.push_back({field, type, file_.AddSectionSymbol(section)});
  }

  void Finish() override {
    // The gap that a wider alignment could leave before this section would read as an end mark.
    file_.AddSection({file_.AddRelocatedName(".eh_frame"), SHT_PROGBITS, SHF_ALLOC, 4}, bytes_,
                     relocations_);
    relocations_ = decltype(relocations_)();
  }

 private:
  ElfFile& file_;
  std::vector<uint8_t> bytes_;
  std::vector<ElfFile::Relocation> relocations_;
};

// An index section for each function, which the linker sorts and discards together with it.
class ExidxWriter final : public ElfUnwindWriter {
 public:
  explicit ExidxWriter(ElfFile& file) : file_(file) {}

  uint32_t AddTextName(const std::string& name) override {
    return file_.AddRelocatedName(std::string(kExidx) + name) + kExidx.size();
  }

  void Add(const CodeBlob& blob, uint32_t section, uint32_t text_name) override {
    const std::vector<uint32_t> words = EncodeEhabi(blob.unwind);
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
  ElfFile::SymbolId Personality(int number) {
    std::optional<ElfFile::SymbolId>& symbol = personalities_[number];
    if (!symbol) {
      symbol = file_.AddGlobal({file_.AddName("__aeabi_unwind_cpp_pr" + std::to_string(number))});
    }
    return *symbol;
  }

  ElfFile::SymbolId TableEntry(const std::vector<uint32_t>& words) {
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
  std::array<std::optional<ElfFile::SymbolId>, 2> personalities_;
  std::map<std::vector<uint32_t>, ElfFile::SymbolId> table_entries_;
};

}  // namespace

std::unique_ptr<ElfUnwindWriter> ElfUnwindWriter::For(ElfFile& file) {
  const bool is_ehabi = PlatformOf(file.target()).unwind_format == UnwindFormat::kEhabi;
  if (is_ehabi) return std::make_unique<ExidxWriter>(file);
  return std::make_unique<EhFrameWriter>(file);
}

}  // namespace gangway
