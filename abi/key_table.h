// The rows of <gangway/layout_keys.h>, as constant data.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include <gangway/layout.h>

namespace gangway {

struct LayoutKey {
  // A choice is an enum of one byte, and a field is a FieldPath.
  enum Type : uint8_t { kFlag, kChoice, kSigned, kUnsigned, kOptional, kSteps, kField };
  enum Holds : uint8_t { k32Bits, kPointer, kReference };
  enum CountsIn : uint8_t { kStubs, kUpcalls, kArrays, kNeither };

  const char* name;  // Its comment is linked only where profiles are written.
  uint16_t offset;   // In its table's record.
  Type type;
  CountsIn fingerprint;
  uint8_t tag;
  uint32_t initial = 0;                                 // Of a flag, a choice or a number.
  std::string_view (*spell)(uint8_t choice) = nullptr;  // "unknown" beyond the last.
  // Of a field.
  uint8_t path_tag = 0;
  LayoutField field{};
  Holds holds{};
};

// The keys of one record, which are one table of a profile file.
struct KeyTable {
  // `whole` is the Layout or the Policy, and T is what the key's type says.
  template <typename T>
  T& At(void* whole, const LayoutKey& key) const {
    return *reinterpret_cast<T*>(static_cast<char*>(whole) + offset + key.offset);
  }
  template <typename T>
  const T& At(const void* whole, const LayoutKey& key) const {
    return At<T>(const_cast<void*>(whole), key);
  }

  const char* name;  // Empty for a layout's own values.
  const char* comment;
  std::span<const LayoutKey> keys;
  size_t offset = 0;              // Of the record, in a Layout.
  FieldPath::Start record{};      // What a field's offset is counted from.
  bool may_be_in_method = false;  // A field's path may start there too.
};

extern const KeyTable kPolicyTable;
extern const std::array<KeyTable, 6> kLayoutTables;

template <typename Enum>
std::string_view SpellChoice(uint8_t choice) {
  static_assert(sizeof(Enum) == 1);
  return Name(static_cast<Enum>(choice));
}

inline bool IsEntryPoint(LayoutField field) { return Name(field).starts_with("entry_points."); }

}  // namespace gangway
