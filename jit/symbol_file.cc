#include "gdb_symbol.h"

#include <link.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <string>

#include <gangway/host_target.h>

#include "platform.h"
#include "unwind_tables.h"

namespace gangway::jit_internal {
namespace {

enum SectionIndex : uint8_t { kNull, kText, kEhFrame, kSymbols, kStrings, kSectionCount };

ElfW(Ehdr) HeaderOfFile(const ElfNumbers& elf, size_t sections_offset) {
  return {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3,
                      sizeof(void*) == 8 ? ELFCLASS64 : ELFCLASS32, ELFDATA2LSB, EV_CURRENT},
          .e_type = ET_EXEC,
          .e_machine = elf.machine,
          .e_version = EV_CURRENT,
          .e_shoff = sections_offset,
          .e_flags = elf.flags,
          .e_ehsize = sizeof(ElfW(Ehdr)),
          .e_shentsize = sizeof(ElfW(Shdr)),
          .e_shnum = kSectionCount,
          .e_shstrndx = kStrings};
}

// For a section at the code's own address. Where there is none, gdb reads the prologue.
std::vector<uint8_t> EhFrameAtCode(size_t code_size, std::span<const UnwindEvent> unwind) {
  if (PlatformOf(kHostTarget).unwind_format != UnwindFormat::kDwarf || unwind.empty()) return {};
  return EhFrameTable(kHostTarget, code_size, unwind, 0);
}

// Each returns the offset of what it adds.
struct FileParts {
  template <typename Items>
  size_t Append(const Items& items) {
    const auto added = std::as_bytes(std::span(items));
    const size_t offset = (bytes.size() + 7) & ~size_t{7};
    bytes.resize(offset + added.size());
    std::ranges::copy(added, reinterpret_cast<std::byte*>(bytes.data() + offset));
    return offset;
  }

  uint32_t Intern(std::string_view text) {
    const auto offset = static_cast<uint32_t>(strings.size());
    strings.append(text).push_back('\0');
    return offset;
  }

  std::vector<uint8_t> bytes = std::vector<uint8_t>(sizeof(ElfW(Ehdr)));
  std::string strings = std::string(1, '\0');
};

}  // namespace

[[gnu::cold]] std::vector<uint8_t> WriteSymbolFile(std::string_view name,
                                                   std::span<const uint8_t> code,
                                                   std::span<const UnwindEvent> unwind) {
  const Platform& platform = PlatformOf(kHostTarget);
  const auto address = reinterpret_cast<uintptr_t>(code.data());
  const size_t size = code.size();
  FileParts file;

  std::array<ElfW(Sym), 2> symbols{};
  symbols[1].st_name = file.Intern(name);
  symbols[1].st_info = ELF32_ST_INFO(STB_GLOBAL, STT_FUNC);
  symbols[1].st_shndx = kText;
  symbols[1].st_value = address + platform.isa.code_address_bit;
  symbols[1].st_size = size;

  const std::vector<uint8_t> eh_frame = EhFrameAtCode(size, unwind);
  std::array<ElfW(Shdr), kSectionCount> sections{};
  sections[kText] = {file.Intern(".text"), SHT_NOBITS, SHF_ALLOC | SHF_EXECINSTR, address, 0, size};
  sections[kEhFrame] = {.sh_name = file.Intern(".eh_frame"),
                        .sh_type = SHT_PROGBITS,
                        .sh_addr = address,
                        .sh_offset = file.Append(eh_frame),
                        .sh_size = eh_frame.size()};
  sections[kSymbols] = {.sh_name = file.Intern(".symtab"),
                        .sh_type = SHT_SYMTAB,
                        .sh_offset = file.Append(symbols),
                        .sh_size = sizeof(symbols),
                        .sh_link = kStrings,
                        .sh_info = 1,
                        .sh_entsize = sizeof(ElfW(Sym))};
  sections[kStrings] = {.sh_name = file.Intern(".strtab"),
                        .sh_type = SHT_STRTAB,
                        .sh_offset = file.Append(file.strings),
                        .sh_size = file.strings.size()};
  const ElfW(Ehdr) header = HeaderOfFile(platform.elf, file.Append(sections));
  std::memcpy(file.bytes.data(), &header, sizeof(header));
  return std::move(file.bytes);
}

}  // namespace gangway::jit_internal
