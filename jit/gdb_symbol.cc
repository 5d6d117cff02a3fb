#include "gdb_symbol.h"

#include <link.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <mutex>
#include <string>
#include <utility>

#include <gangway/host_target.h>

#include "unwind_tables.h"

namespace gangway::jit_internal {

struct GdbDescriptor {
  enum Action : uint32_t { kNone, kRegister, kUnregister };

  uint32_t version;
  Action action;
  GdbEntry* subject;
  GdbEntry* first;
};

// gdb finds these two by name. They are weak, so that a program can link another JIT too.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
[[gnu::weak, gnu::used]] GdbDescriptor __jit_debug_descriptor = {1};
[[gnu::weak, gnu::used, gnu::noinline]] void __jit_debug_register_code() {
  asm volatile("" ::: "memory");
}
}
// NOLINTEND(bugprone-reserved-identifier)

namespace {

using Section = ElfW(Shdr);
using Symbol = ElfW(Sym);

enum SectionIndex : uint8_t { kNull, kText, kEhFrame, kSymbols, kStrings, kSectionCount };

// Taken only under a cache's lock, so a fork never finds it held.
std::mutex list_mutex;

ElfW(Ehdr) ElfHeader(size_t sections_offset) {
  constexpr std::array<uint16_t, kTargets.size()> kMachines = {EM_386, EM_X86_64, EM_ARM, EM_ARM,
                                                               EM_AARCH64};
  return {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3,
                      sizeof(void*) == 8 ? ELFCLASS64 : ELFCLASS32, ELFDATA2LSB, EV_CURRENT},
          .e_type = ET_EXEC,
          .e_machine = kMachines[static_cast<size_t>(kHostTarget)],
          .e_version = EV_CURRENT,
          .e_shoff = sections_offset,
          .e_flags = IsThumb(kHostTarget) ? EF_ARM_EABI_VER5 : 0,
          .e_ehsize = sizeof(ElfW(Ehdr)),
          .e_shentsize = sizeof(Section),
          .e_shnum = kSectionCount,
          .e_shstrndx = kStrings};
}

// For a section at the code's own address. On 32-bit ARM gdb reads the prologue in its place.
std::vector<uint8_t> EhFrame(std::span<const uint8_t> code, std::span<const UnwindEvent> unwind) {
  std::vector<uint8_t> eh_frame;
  if (IsThumb(kHostTarget) || unwind.empty()) return eh_frame;
  AppendCie(kHostTarget, eh_frame);
  const CodeBlob blob = {.target = kHostTarget,
                         .code = {code.begin(), code.end()},
                         .unwind = {unwind.begin(), unwind.end()}};
  const size_t field = AppendFde(blob, 0, eh_frame);
  const int32_t distance = -static_cast<int32_t>(field);
  std::memcpy(&eh_frame[field], &distance, sizeof(distance));
  return eh_frame;
}

std::vector<uint8_t> DescribeAsElf(std::string_view name, std::span<const uint8_t> code,
                                   std::span<const UnwindEvent> unwind) {
  std::vector<uint8_t> file(sizeof(ElfW(Ehdr)));
  auto append = [&](const auto& items) {
    const auto bytes = std::as_bytes(std::span(items));
    const size_t offset = (file.size() + 7) & ~size_t{7};
    file.resize(offset + bytes.size());
    std::ranges::copy(bytes, reinterpret_cast<std::byte*>(file.data() + offset));
    return offset;
  };
  std::string strings(1, '\0');
  auto intern = [&](std::string_view text) {
    const auto offset = static_cast<uint32_t>(strings.size());
    strings.append(text).push_back('\0');
    return offset;
  };

  const auto address = reinterpret_cast<uintptr_t>(code.data());
  std::array<Symbol, 2> symbols{};
  symbols[1].st_name = intern(name);
  symbols[1].st_info = ELF32_ST_INFO(STB_GLOBAL, STT_FUNC);
  symbols[1].st_shndx = kText;
  symbols[1].st_value = address + (IsThumb(kHostTarget) ? 1 : 0);
  symbols[1].st_size = code.size();

  const std::vector<uint8_t> eh_frame = EhFrame(code, unwind);
  std::array<Section, kSectionCount> sections{};
  sections[kText] = {intern(".text"), SHT_NOBITS, SHF_ALLOC | SHF_EXECINSTR,
                     address,         0,          code.size()};
  sections[kEhFrame] = {intern(".eh_frame"), SHT_PROGBITS,   0, address,
                        append(eh_frame),    eh_frame.size()};
  sections[kSymbols] = {.sh_name = intern(".symtab"),
                        .sh_type = SHT_SYMTAB,
                        .sh_offset = append(symbols),
                        .sh_size = sizeof(symbols),
                        .sh_link = kStrings,
                        .sh_info = 1,
                        .sh_entsize = sizeof(Symbol)};
  sections[kStrings] = {intern(".strtab"), SHT_STRTAB, 0, 0, append(strings), strings.size()};
  const ElfW(Ehdr) header = ElfHeader(append(sections));
  std::memcpy(file.data(), &header, sizeof(header));
  return file;
}

void Announce(GdbDescriptor::Action action, GdbEntry& entry) {
  __jit_debug_descriptor.action = action;
  __jit_debug_descriptor.subject = &entry;
  __jit_debug_register_code();
}

}  // namespace

GdbSymbol::GdbSymbol(std::string_view name, std::span<const uint8_t> code,
                     std::span<const UnwindEvent> unwind)
    : object_(DescribeAsElf(name, code, unwind)),
      entry_{.object = object_.data(), .object_size = object_.size()} {
  const std::lock_guard lock(list_mutex);
  entry_.next = std::exchange(__jit_debug_descriptor.first, &entry_);
  if (entry_.next) entry_.next->previous = &entry_;
  Announce(GdbDescriptor::kRegister, entry_);
}

GdbSymbol::~GdbSymbol() {
  const std::lock_guard lock(list_mutex);
  (entry_.previous ? entry_.previous->next : __jit_debug_descriptor.first) = entry_.next;
  if (entry_.next) entry_.next->previous = entry_.previous;
  Announce(GdbDescriptor::kUnregister, entry_);
}

}  // namespace gangway::jit_internal
