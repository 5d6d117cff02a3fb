#include "elf_file.h"

#include <gelf.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>

#include "errors.h"
#include "platform.h"
#include "record_writer.h"

namespace gangway {
namespace {

// The string table comes first so that its index always fits in the file's header.
constexpr uint32_t kStringSection = 1;
constexpr uint32_t kSymbolSection = 2;
constexpr uint32_t kFirstAddedSection = 3;

// Offsets in the string table, in relocations and in the method table have 32 bits.
constexpr uint64_t kLargestFile = uint64_t{1} << 31;

}  // namespace

// Each step returns false if libelf has an error to report.
class LibelfWriter {
 public:
  LibelfWriter(ElfFile& file, Elf* elf) : file_(file), elf_(elf) {}

  bool Write() {
    const bool needs_indices = kFirstAddedSection + file_.sections_.size() >= SHN_LORESERVE;
    const uint32_t strtab = file_.AddName(".strtab");
    const uint32_t symtab = file_.AddName(".symtab");
    const uint32_t shndx = needs_indices ? file_.AddName(".symtab_shndx") : 0;
    const uint32_t first_global = file_.locals_.size();
    const size_t symbol_count = first_global + file_.globals_.size();

    if (!WriteFileHeader()) return false;
    if (!NewSection({strtab, SHT_STRTAB}, file_.names_.data(), file_.names_.size())) return false;
    Elf_Data* symbols = NewTable({symtab, SHT_SYMTAB, 0, word(), kStringSection, first_global},
                                 ELF_T_SYM, symbol_count);
    if (symbols == nullptr) return false;
    // Letting go of each record as libelf takes it over keeps the peak low.
    for (; !file_.sections_.empty(); file_.sections_.pop_front()) {
      if (!WriteSection(file_.sections_.front())) return false;
    }
    Elf_Data* indices = nullptr;
    if (needs_indices) {
      indices = NewTable({shndx, SHT_SYMTAB_SHNDX, 0, 4, kSymbolSection}, ELF_T_WORD, symbol_count);
      if (indices == nullptr) return false;
    }
    return WriteSymbols(symbols, indices) && elf_update(elf_, ELF_C_WRITE) >= 0;
  }

 private:
  uint32_t word() const { return PointerSize(file_.target_); }

  bool WriteFileHeader() {
    GElf_Ehdr header;
    if (gelf_newehdr(elf_, file_.is_64_bit() ? ELFCLASS64 : ELFCLASS32) == nullptr) return false;
    if (gelf_getehdr(elf_, &header) == nullptr) return false;
    header.e_ident[EI_DATA] = ELFDATA2LSB;
    // GNU's linkers heed that flag only in an object that says it is theirs.
    const auto is_retained = [](auto& each) { return (each.header.flags & ElfFile::kRetain) != 0; };
    if (std::ranges::any_of(file_.sections_, is_retained)) header.e_ident[EI_OSABI] = ELFOSABI_GNU;
    header.e_type = ET_REL;
    header.e_machine = PlatformOf(file_.target_).elf.machine;
    header.e_version = EV_CURRENT;
    header.e_flags = PlatformOf(file_.target_).elf.flags;
    header.e_shstrndx = kStringSection;
    return gelf_update_ehdr(elf_, &header) != 0;
  }

  Elf_Data* NewSection(const ElfFile::SectionHeader& from, void* bytes, size_t size,
                       Elf_Type type = ELF_T_BYTE) {
    Elf_Scn* section = elf_newscn(elf_);
    Elf_Data* data = elf_newdata(section);
    if (data == nullptr) return nullptr;
    *data = {.d_buf = bytes,
             .d_type = type,
             .d_version = EV_CURRENT,
             .d_size = size,
             .d_align = from.alignment};
    GElf_Shdr header = {.sh_name = from.name,
                        .sh_type = from.type,
                        .sh_flags = from.flags,
                        .sh_link = from.link,
                        .sh_info = from.info,
                        .sh_addralign = from.alignment};
    return gelf_update_shdr(section, &header) != 0 ? data : nullptr;
  }

  Elf_Data* NewTable(const ElfFile::SectionHeader& header, Elf_Type type, size_t count) {
    const std::span<uint8_t> bytes = file_.Allocate(gelf_fsize(elf_, type, count, EV_CURRENT));
    return NewSection(header, bytes.data(), bytes.size(), type);
  }

  bool WriteSection(const ElfFile::Section& section) {
    const uint32_t type = section.header.type;
    if (type != SHT_REL && type != SHT_RELA) {
      // libelf only reads a section's bytes, though it does not say so in its types.
      void* const bytes = const_cast<void*>(section.contents);
      return NewSection(section.header, bytes, section.count) != nullptr;
    }
    Elf_Data* data =
        NewTable(section.header, type == SHT_REL ? ELF_T_REL : ELF_T_RELA, section.count);
    const auto* relocations = static_cast<const ElfFile::Relocation*>(section.contents);
    for (size_t i = 0; i < section.count; ++i) {
      if (!WriteRelocation(data, static_cast<int>(i), relocations[i])) return false;
    }
    return true;
  }

  bool WriteRelocation(Elf_Data* data, int index, const ElfFile::Relocation& from) {
    const uint64_t symbol = from.symbol.index + (from.symbol.is_global ? file_.locals_.size() : 0);
    if (file_.is_64_bit()) {
      GElf_Rela rela = {from.offset, GELF_R_INFO(symbol, from.type), from.addend};
      return gelf_update_rela(data, index, &rela) != 0;
    }
    GElf_Rel rel = {from.offset, GELF_R_INFO(symbol, from.type)};
    return gelf_update_rel(data, index, &rel) != 0;
  }

  bool WriteSymbols(Elf_Data* symbols, Elf_Data* indices) {
    int index = 0;
    auto write = [&](const ElfFile::Symbol& from, int binding) {
      const bool is_extended = from.section >= SHN_LORESERVE;
      GElf_Sym symbol = {.st_name = from.name,
                         .st_info = static_cast<uint8_t>(GELF_ST_INFO(binding, from.type)),
                         .st_other = from.visibility,
                         .st_shndx = static_cast<uint16_t>(is_extended ? SHN_XINDEX : from.section),
                         .st_value = from.value,
                         .st_size = from.size};
      const uint32_t extended = is_extended ? from.section : 0;
      return gelf_update_symshndx(symbols, indices, index++, &symbol, extended) != 0;
    };
    return std::ranges::all_of(file_.locals_, [&](auto& s) { return write(s, STB_LOCAL); }) &&
           std::ranges::all_of(file_.globals_, [&](auto& s) {
             return write(s, s.is_weak ? STB_WEAK : STB_GLOBAL);
           });
  }

  ElfFile& file_;
  Elf* elf_;
};

ElfFile::ElfFile(Target target) : target_(target), names_(1, '\0'), locals_(1) {}

uint32_t ElfFile::AddName(std::string_view name) {
  const uint32_t offset = names_.size();
  names_.append(name).push_back('\0');
  return offset;
}

uint32_t ElfFile::AddRelocatedName(std::string_view name) {
  names_.append(relocation_prefix());
  return AddName(name);
}

std::span<uint8_t> ElfFile::Allocate(size_t size) {
  if (size == 0) return {};
  auto* bytes = static_cast<uint8_t*>(memory_.allocate(size, alignof(uint64_t)));
  std::memset(bytes, 0, size);
  return {bytes, size};
}

std::span<uint8_t> ElfFile::Copy(std::span<const uint8_t> bytes) {
  const std::span<uint8_t> copy = Allocate(bytes.size());
  std::ranges::copy(bytes, copy.begin());
  return copy;
}

uint32_t ElfFile::AddSection(const SectionHeader& header, std::span<const uint8_t> bytes,
                             std::span<const Relocation> relocations) {
  const uint32_t index = kFirstAddedSection + sections_.size();
  if (!is_64_bit() && std::ranges::any_of(relocations, [](auto& r) { return r.addend != 0; })) {
    const std::span<uint8_t> with_addends = Copy(bytes);
    for (const Relocation& relocation : relocations) {
      if (relocation.addend == 0) continue;
      StoreLittleEndian(&with_addends[relocation.offset], relocation.addend);
    }
    bytes = with_addends;
  }
  sections_.push_back({header, bytes.data(), bytes.size()});
  if (relocations.empty()) return index;

  auto* copy = reinterpret_cast<Relocation*>(Allocate(relocations.size_bytes()).data());
  std::uninitialized_copy(relocations.begin(), relocations.end(), copy);
  sections_.push_back({{.name = static_cast<uint32_t>(header.name - relocation_prefix().size()),
                        .type = static_cast<uint32_t>(is_64_bit() ? SHT_RELA : SHT_REL),
                        .flags = SHF_INFO_LINK,
                        .alignment = static_cast<uint32_t>(PointerSize(target_)),
                        .link = kSymbolSection,
                        .info = index},
                       copy,
                       relocations.size()});
  return index;
}

ElfFile::SymbolId ElfFile::AddLocal(const Symbol& symbol) {
  locals_.push_back(symbol);
  return {static_cast<uint32_t>(locals_.size() - 1), false};
}

ElfFile::SymbolId ElfFile::AddGlobal(const Symbol& symbol) {
  globals_.push_back(symbol);
  return {static_cast<uint32_t>(globals_.size() - 1), true};
}

ElfFile::SymbolId ElfFile::AddSectionSymbol(uint32_t section) {
  return AddLocal({.section = section, .type = STT_SECTION});
}

Status ElfFile::Write(int fd) && {
  uint64_t size = names_.size();
  for (const Section& section : sections_) size += section.count;
  if (size >= kLargestFile) return Error{"the object would be over 2 GiB: split the methods"};

  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, decltype(&elf_end)> elf(elf_begin(fd, ELF_C_WRITE, nullptr), elf_end);
  errno = 0;
  if (elf != nullptr && LibelfWriter(*this, elf.get()).Write()) return {};
  return errno != 0 ? ErrnoError(errno) : Error{elf_errmsg(-1), ErrorCode::kInternal};
}

}  // namespace gangway
