// By the System V ABI's chapters on program loading and dynamic linking.
#include "linux/empty_object.h"

#include <gangway/host_target.h>

#include "platform.h"

namespace gangway::os {
namespace {

using Segment = ElfW(Phdr);

constexpr uint32_t kPropertySegment = 0x6474e553;  // PT_GNU_PROPERTY
constexpr uint32_t kPropertyNote = 5;              // NT_GNU_PROPERTY_TYPE_0

Segment SegmentAt(uint32_t type, uint32_t flags, uintptr_t address, size_t size) {
  Segment segment{};
  segment.p_type = type;
  segment.p_flags = flags;
  segment.p_vaddr = segment.p_paddr = address;
  segment.p_memsz = size;
  segment.p_align = type == PT_LOAD ? PageSize() : sizeof(void*);
  return segment;
}

Segment FromFile(Segment segment, size_t offset, size_t size) {
  segment.p_offset = offset;
  segment.p_filesz = size;
  return segment;
}

ElfW(Dyn) DynamicEntry(int tag, uintptr_t value) { return {tag, {value}}; }

}  // namespace

size_t EmptyObject::OffsetOfLastPage(const LoadedRange::Request& request) {
  return PageSize() + request.size;
}

EmptyObject::EmptyObject(uintptr_t address, const LoadedRange::Request& request) {
  const Platform& platform = PlatformOf(kHostTarget);
  header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3,
                        sizeof(void*) == 8 ? ELFCLASS64 : ELFCLASS32, ELFDATA2LSB, EV_CURRENT},
            .e_type = ET_DYN,
            .e_machine = platform.elf.machine,
            .e_version = EV_CURRENT,
            .e_phoff = offsetof(EmptyObject, segments),
            .e_flags = platform.elf.flags,
            .e_ehsize = sizeof(header),
            .e_phentsize = sizeof(Segment),
            .e_phnum = std::tuple_size_v<decltype(segments)>,
            .e_shentsize = sizeof(ElfW(Shdr))};

  const uintptr_t last_page = address + OffsetOfLastPage(request);
  const uint32_t index_type =
      platform.unwind_format == UnwindFormat::kEhabi ? PT_ARM_EXIDX : PT_GNU_EH_FRAME;
  auto part = [](uint32_t type, uint32_t flags, uintptr_t page, size_t offset, size_t size) {
    return FromFile(SegmentAt(type, flags, page + offset, size), offset, size);
  };
  auto note_as = [&](uint32_t type) {
    if (platform.elf.feature_property == 0) return Segment{};
    return part(type, PF_R, address, offsetof(EmptyObject, note), sizeof(note));
  };
  segments = {
      // The kernel fills the file's page with zeros, which saves the loader from making a copy.
      FromFile(SegmentAt(PT_LOAD, PF_R, address, last_page - address), 0, PageSize()),
      part(PT_LOAD, PF_R | PF_W, last_page, 0, sizeof(*this)),
      part(PT_DYNAMIC, PF_R | PF_W, last_page, offsetof(EmptyObject, dynamic), sizeof(dynamic)),
      SegmentAt(index_type, PF_R, address + PageSize() + request.index_offset, request.index_size),
      SegmentAt(PT_GNU_STACK, PF_R | PF_W, 0, 0),  // Or every stack would become executable.
      note_as(PT_NOTE),
      note_as(kPropertySegment),
  };

  dynamic = {DynamicEntry(DT_HASH, address + offsetof(EmptyObject, hash_table)),
             DynamicEntry(DT_SYMTAB, address + offsetof(EmptyObject, null_symbol)),
             DynamicEntry(DT_SYMENT, sizeof(null_symbol)),
             DynamicEntry(DT_STRTAB, address + offsetof(EmptyObject, strings)),
             DynamicEntry(DT_STRSZ, sizeof(strings)),
             DynamicEntry(DT_NULL, 0)};

  note = {
      .header = {sizeof(note.owner), sizeof(note) - offsetof(FeatureNote, property), kPropertyNote},
      .owner = {'G', 'N', 'U', '\0'},
      .property = platform.elf.feature_property,
      .size = sizeof(note.features),
      .features = platform.elf.landing_pad_features | platform.elf.signed_return_features};
}

}  // namespace gangway::os
