#include <gangway/layout.h>

#include <algorithm>
#include <cstdlib>
#include <type_traits>

#include "key_table.h"

namespace gangway {
namespace {

template <typename T>
constexpr LayoutKey::Type KeyTypeOf() {
  if (std::is_same_v<T, bool>) return LayoutKey::kFlag;
  if (std::is_enum_v<T>) return LayoutKey::kChoice;
  if (std::is_same_v<T, int32_t>) return LayoutKey::kSigned;
  if (std::is_same_v<T, uint32_t>) return LayoutKey::kUnsigned;
  if (std::is_same_v<T, Offset>) return LayoutKey::kOptional;
  if (std::is_same_v<T, StubSteps>) return LayoutKey::kSteps;
  std::abort();  // No constant, so a row of another type does not compile.
}

template <typename T>
constexpr LayoutKey WithDefault(LayoutKey key, const T& initial) {
  if constexpr (std::is_scalar_v<T>) key.initial = static_cast<uint32_t>(initial);
  if constexpr (std::is_enum_v<T>) key.spell = SpellChoice<T>;
  return key;
}

#define VALUE_ROW(name, Type, initial, fingerprint, tag, comment) \
  WithDefault<Type>(                                              \
      {#name, offsetof(Record, name), KeyTypeOf<Type>(), LayoutKey::fingerprint, tag}, initial),
#define FIELD_ROW(name, field, holds, fingerprint, tag, path_tag, comment) \
  LayoutKey{#name,                                                         \
            offsetof(Record, name),                                        \
            LayoutKey::kField,                                             \
            LayoutKey::fingerprint,                                        \
            tag,                                                           \
            0,                                                             \
            nullptr,                                                       \
            path_tag,                                                      \
            LayoutField::field,                                            \
            LayoutKey::holds},
#define ROWS(KEYS, RecordType)                     \
  [] {                                             \
    using Record = RecordType;                     \
    return std::array{KEYS(VALUE_ROW, FIELD_ROW)}; \
  }()

constexpr auto kPolicyKeys = ROWS(GANGWAY_POLICY_KEYS, Policy);
constexpr auto kLayoutKeys = ROWS(GANGWAY_LAYOUT_KEYS, Layout);
constexpr auto kThreadKeys = ROWS(GANGWAY_THREAD_KEYS, ThreadLayout);
constexpr auto kEntryPointKeys = ROWS(GANGWAY_ENTRY_POINT_KEYS, EntryPointLayout);
constexpr auto kMethodKeys = ROWS(GANGWAY_METHOD_KEYS, MethodLayout);
constexpr auto kUpcallKeys = ROWS(GANGWAY_UPCALL_KEYS, UpcallLayout);
constexpr auto kStepKeys = ROWS(GANGWAY_STEP_KEYS, StepLayout);

#undef VALUE_ROW
#undef FIELD_ROW
#undef ROWS

}  // namespace

constexpr KeyTable kPolicyTable = {"policy", "How stubs cooperate with the runtime.", kPolicyKeys};

constexpr std::array<KeyTable, 6> kLayoutTables = {{
    {"", "The runtime's records, on targets whose pointers have that many bits.", kLayoutKeys},
    {"thread",
     "Byte offsets in a thread, or paths such as \"[thread+8]+16\". Leave out what is not needed.",
     kThreadKeys, offsetof(Layout, thread), FieldPath::Start::kThread},
    {"entry_points",
     "Byte offsets in a thread, of the runtime's C functions. stubs.md has their contracts.",
     kEntryPointKeys, offsetof(Layout, entry_points), FieldPath::Start::kThread, true},
    {"method", "Byte offsets in a method record.", kMethodKeys, offsetof(Layout, method),
     FieldPath::Start::kMethod, true},
    {"upcalls", "Byte offsets in a thread that only upcalls use.", kUpcallKeys,
     offsetof(Layout, upcalls), FieldPath::Start::kThread},
    {"steps",
     "What normal and fast stubs do besides, such as \"thread+8 = sp\" or \"thread+16 & 1\".",
     kStepKeys, offsetof(Layout, steps)},
}};

namespace {

template <typename Visit>
constexpr void ForEachLayoutKey(Visit visit) {
  for (const KeyTable& table : kLayoutTables) {
    for (const LayoutKey& key : table.keys) visit(table, key);
  }
}

constexpr auto kFieldOffsets = [] {
  std::array<uint16_t, kLayoutFieldCount> offsets{};
  ForEachLayoutKey([&](const KeyTable& table, const LayoutKey& key) {
    if (key.type != LayoutKey::kField) return;
    offsets.at(static_cast<size_t>(key.field)) = table.offset + key.offset;
  });
  return offsets;
}();

constexpr size_t kTagCount = 256;
// Of the stubs' fingerprint, in each of the others.
constexpr uint8_t kStubsTag = 128;

constexpr bool TagsAreDistinct() {
  std::array<std::array<int, kTagCount>, LayoutKey::kNeither + 1> uses{};
  uses[LayoutKey::kUpcalls][kStubsTag] = uses[LayoutKey::kArrays][kStubsTag] = 1;
  for (const LayoutKey& key : kPolicyKeys) ++uses[key.fingerprint][key.tag];
  ForEachLayoutKey([&](const KeyTable&, const LayoutKey& key) {
    ++uses[key.fingerprint][key.tag];
    if (key.type == LayoutKey::kField) ++uses[key.fingerprint][key.path_tag];
  });
  return std::ranges::all_of(uses,
                             [](const auto& counts) { return std::ranges::max(counts) == 1; });
}
static_assert(TagsAreDistinct());

// FNV-1a over (tag, word) pairs, in the order of the tags. A key adds nothing while it has its
// default, so a new one leaves stored fingerprints as they are.
class KeyHash {
 public:
  KeyHash(const Layout& layout, const Policy& policy, LayoutKey::CountsIn fingerprint)
      : policy_(policy) {
    struct Tagged {
      const LayoutKey* key;
      const void* value;
    };
    std::array<Tagged, kTagCount> by_tag{};
    auto enter = [&](const KeyTable& table, const LayoutKey& key, const void* whole) {
      if (key.fingerprint != fingerprint) return;
      const bool is_path = key.type == LayoutKey::kField &&
                           !table.At<FieldPath>(whole, key).IsOffsetIn(table.record);
      by_tag[is_path ? key.path_tag : key.tag] = {&key, &table.At<char>(whole, key)};
    };
    for (const LayoutKey& key : kPolicyKeys) enter(kPolicyTable, key, &policy);
    ForEachLayoutKey([&](const auto& table, const auto& key) { enter(table, key, &layout); });
    for (size_t tag = 0; tag < kTagCount; ++tag) {
      if (by_tag[tag].key) AddKey(tag, *by_tag[tag].key, by_tag[tag].value);
    }
  }

  uint32_t value() const { return value_; }

  void Add(uint8_t tag, uint32_t word) {
    AddByte(tag);
    for (int shift = 0; shift < 32; shift += 8) AddByte(static_cast<uint8_t>(word >> shift));
  }

 private:
  void AddByte(uint8_t byte) { value_ = (value_ ^ byte) * 16777619U; }

  void AddKey(uint8_t tag, const LayoutKey& key, const void* value) {
    switch (key.type) {
      case LayoutKey::kFlag:
      case LayoutKey::kChoice: return AddByteKey(key, value);
      case LayoutKey::kSigned:
      case LayoutKey::kUnsigned: return AddNumber(key, *static_cast<const uint32_t*>(value));
      case LayoutKey::kOptional:
        if (const Offset& number = *static_cast<const Offset*>(value)) Add(tag, *number);
        return;
      case LayoutKey::kSteps: return AddSteps(tag, *static_cast<const StubSteps*>(value));
      case LayoutKey::kField:
        const auto& path = *static_cast<const FieldPath*>(value);
        return tag == key.tag ? Add(tag, path.first) : AddPath(tag, path);
    }
  }

  // One runtime can serve stubs with either kind of polls, and with any transition but `token`.
  void AddByteKey(const LayoutKey& key, const void* value) {
    if (value == &policy_.transition) {
      if (policy_.transition == Transition::kToken) Add(key.tag, 1);
    } else if (value != &policy_.polls) {
      AddNumber(key, *static_cast<const uint8_t*>(value));
    }
  }

  // The keys with tags from 128 to 137 count even when they have their defaults.
  void AddNumber(const LayoutKey& key, uint32_t number) {
    if (key.fingerprint == LayoutKey::kStubs && key.tag >= 128 && key.tag <= 137) {
      Add(key.tag, number);
    } else if (number != key.initial) {
      Add(key.tag, number ^ key.initial);
    }
  }

  void AddPath(uint8_t tag, const FieldPath& path) {
    if (!path) return;
    Add(tag, static_cast<uint32_t>(path.start) << 8 | path.loads);
    Add(tag, static_cast<uint32_t>(path.first));
    Add(tag, static_cast<uint32_t>(path.first >> 32));
    for (const int32_t offset : path.after_load) Add(tag, offset);
  }

  void AddSteps(uint8_t tag, const StubSteps& steps) {
    for (const StubStep& step : steps) {
      Add(tag, static_cast<uint32_t>(step.kind));
      AddPath(tag, step.address);
      AddPath(tag, step.value);
    }
  }

  const Policy& policy_;
  uint32_t value_ = 2166136261U;
};

uint32_t FingerprintWith(LayoutKey::CountsIn more, const Layout& layout, const Policy& policy) {
  KeyHash hash(layout, policy, more);
  hash.Add(kStubsTag, Fingerprint(layout, policy));
  return hash.value();
}

template <typename Enum, typename... Names>
std::string_view Pick(Enum value, Names... names) {
  const std::array<std::string_view, sizeof...(names)> all = {names...};
  const auto index = static_cast<size_t>(value);
  return index < all.size() ? all[index] : "unknown";
}

}  // namespace

std::string_view Name(Entry entry) { return Pick(entry, "c", "registers", "array", "pointers"); }
std::string_view Name(Polls polls) { return Pick(polls, "inline", "call"); }
std::string_view Name(ReferenceForm form) { return Pick(form, "handles", "raw"); }
std::string_view Name(RootHome home) { return Pick(home, "frame", "caller"); }

std::string_view Name(LocalFrames local_frames) {
  return Pick(local_frames, "lazy", "eager", "none");
}

std::string_view Name(Transition transition) {
  return Pick(transition, "membarrier", "fence", "cas", "token");
}

std::string Name(LayoutField field) {
  std::string name;
  ForEachLayoutKey([&](const KeyTable& table, const LayoutKey& key) {
    if (key.type != LayoutKey::kField || key.field != field) return;
    name.append(table.name).append(".").append(key.name);
  });
  return name;
}

const FieldPath& Layout::Find(LayoutField field) const {
  const char* const bytes = reinterpret_cast<const char*>(this);
  return *reinterpret_cast<const FieldPath*>(bytes + kFieldOffsets.at(static_cast<size_t>(field)));
}

void Layout::Set(LayoutField field, const FieldPath& path) {
  const_cast<FieldPath&>(Find(field)) = path;
}

uint32_t Fingerprint(const Layout& layout, const Policy& policy) {
  return KeyHash(layout, policy, LayoutKey::kStubs).value();
}

uint32_t UpcallFingerprint(const Layout& layout, const Policy& policy) {
  return FingerprintWith(LayoutKey::kUpcalls, layout, policy);
}

uint32_t ArrayFingerprint(const Layout& layout, const Policy& policy) {
  return FingerprintWith(LayoutKey::kArrays, layout, policy);
}

}  // namespace gangway
