#include "elf_notes.h"

#include <elf.h>

#include <vector>

#include "little_endian.h"
#include "platform.h"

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

}  // namespace

void AddElfNotes(bool signs_returns, ElfFile& file) {
  const ElfNumbers& elf = PlatformOf(file.target()).elf;
  if (!elf.arm_attributes.empty()) AddArmAttributes(elf.arm_attributes, file);
  if (elf.feature_property != 0) {
    const uint32_t signing = signs_returns ? elf.signed_return_features : 0;
    AddPropertyNote(elf.feature_property, elf.landing_pad_features | signing, file);
  }
  file.AddSection({file.AddName(".note.GNU-stack"), SHT_PROGBITS}, {});
}

}  // namespace gangway
