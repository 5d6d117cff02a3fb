// Items have the names that the "Dalvik executable format" specification gives them.
#include "dex_file.h"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <utility>

#include "byte_reader.h"
#include "text.h"

namespace gangway {
namespace {

constexpr std::string_view kOldestDexVersion{"035\0", 4};
constexpr std::string_view kContainerVersion{"041\0", 4};
constexpr uint32_t kHeaderSize = 0x70;
constexpr uint32_t kContainerHeaderSize = 0x78;
constexpr uint32_t kEndianTag = 0x12345678;
constexpr uint32_t kNoIndex = 0xffffffff;
constexpr uint32_t kAccessDeclaredSynchronized = 0x20000;

struct Table {
  const char* name;
  uint32_t item_size;
  uint32_t count = 0;
  uint32_t offset = 0;
};

// Reads the classes of one header. In a container, offsets count from the start of the whole file,
// and one part may use the data of a later one.
class DexParser {
 public:
  DexParser(std::string_view bytes, ParseState& state) : bytes_(bytes), state_(state) {}

  // Returns the offset of the next header, or the size of the file.
  uint64_t ReadHeader(uint64_t offset) {
    ByteReader in = At(offset, "the header");
    if (in.Take(4) != kDexMagic) state_.Fail("a part of the container has no header");
    const bool is_container = CheckVersion(in.Take(4)) == kContainerVersion;
    in.Take(4 + 20);  // checksum, signature
    const uint32_t file_size = in.Little(4);
    in.Take(4);  // header_size
    if (in.Little(4) != kEndianTag) state_.Fail("it is not little-endian");
    in.Take(4 + 4 + 4);  // link_size, link_off, map_off
    for (Table* table : {&strings_, &types_, &protos_, &fields_, &methods_, &classes_}) {
      table->count = in.Little(4);
      table->offset = in.Little(4);
    }
    in.Take(4 + 4);  // data_size, data_off

    CheckWholeSize(is_container ? in.Little(4) : file_size);
    const uint32_t header_offset = is_container ? in.Little(4) : 0;
    if (header_offset != offset || file_size > bytes_.size() - offset ||
        file_size < (is_container ? kContainerHeaderSize : kHeaderSize)) {
      state_.Fail("a header has the wrong offset or size");
    }
    return offset + file_size;
  }

  uint32_t class_count() const { return classes_.count; }

  ClassInfo ReadClass(uint32_t index) {
    state_.StartNextClass();
    ByteReader in = Item(classes_, index);
    ClassInfo info;
    info.name = ClassName(in.Little(4));
    info.access_flags = in.Little(4);
    if (const uint32_t super = in.Little(4); super != kNoIndex) info.super_name = ClassName(super);
    ForEachType(in.Little(4), [&](uint32_t type) { info.interfaces.push_back(ClassName(type)); });
    in.Take(4);  // source_file_idx
    const uint32_t annotations_offset = in.Little(4);
    if (const uint32_t data_offset = in.Little(4); data_offset != 0) {
      const NativeIndex natives = ReadClassData(data_offset, info);
      if (annotations_offset != 0 && !natives.empty()) {
        ReadAnnotationsDirectory(annotations_offset, natives, info);
      }
    }
    if (const uint32_t values_offset = in.Little(4); values_offset != 0) {
      ReadStaticValues(values_offset, info);
    }
    return info;
  }

  std::string ReadClassName(uint32_t index) {
    state_.StartNextClass();
    return ClassName(Item(classes_, index).Little(4));
  }

 private:
  // From an index into method_ids to one into ClassInfo::methods.
  using NativeIndex = std::unordered_map<uint32_t, size_t>;

  std::string_view CheckVersion(std::string_view version) {
    if (version < kOldestDexVersion || version > kContainerVersion || version[2] < '0' ||
        version[2] > '9' || version[3] != '\0') {
      state_.Fail("its version is " + Quoted(version.substr(0, 3)) + ", and not 035 to 041");
    }
    return version;
  }

  void CheckWholeSize(uint32_t size) {
    if (size == bytes_.size()) return;
    state_.Fail(std::string(size > bytes_.size() ? "it is cut short" : "bytes follow its end") +
                ": the header says " + std::to_string(size) + " bytes, and there are " +
                std::to_string(bytes_.size()));
  }

  ByteReader At(uint64_t offset, const char* what) {
    if (offset <= bytes_.size()) return {bytes_.substr(offset), what, state_};
    state_.Fail(std::string(what) + " lies outside the file");
    return {{}, what, state_};
  }

  ByteReader Item(const Table& table, uint32_t index) {
    if (index >= table.count) {
      state_.Fail(std::string(table.name) + " has no item " + std::to_string(index));
    }
    return At(table.offset + uint64_t{index} * table.item_size, table.name);
  }

  std::string String(uint32_t index) {
    ByteReader in = At(Item(strings_, index).Little(4), "a string");
    in.Uleb128();  // utf16_size
    if (!state_.ok()) return {};
    std::optional<std::string> text = DecodeModifiedUtf8(in.Take(in.rest().find('\0')));
    if (!text) state_.Fail("string " + std::to_string(index) + " is not modified UTF-8");
    return std::move(text).value_or("");
  }

  std::string TypeDescriptor(uint32_t index) {
    std::string type = String(Item(types_, index).Little(4));
    if (!IsOneType(type)) state_.Fail(Quoted(type) + " is not a type");
    return type;
  }

  // Types are joined into descriptors, where `II` would pass for two parameters.
  static bool IsOneType(std::string_view type) {
    type.remove_prefix(std::min(type.find_first_not_of('['), type.size()));
    if (type.starts_with('L')) return type.find(';') == type.size() - 1;
    return type.size() == 1 && std::string_view("VZBSCIJFD").find(type) != type.npos;
  }

  std::string ClassName(uint32_t type_index) {
    const std::string type = TypeDescriptor(type_index);
    if (type.size() > 2 && type.front() == 'L') return type.substr(1, type.size() - 2);
    state_.Fail(Quoted(type) + " is not a class");
    return {};
  }

  template <typename Visit>
  void ForEachType(uint32_t list_offset, Visit visit) {
    if (list_offset == 0) return;
    ByteReader in = At(list_offset, "a type_list");
    for (uint32_t n = in.Little(4); n > 0 && state_.Spend(sizeof(std::string)); --n) {
      visit(in.Little(2));
    }
  }

  std::string MethodDescriptor(uint32_t proto_index) {
    ByteReader in = Item(protos_, proto_index);
    in.Take(4);  // shorty_idx
    const std::string result = TypeDescriptor(in.Little(4));
    std::string descriptor = "(";
    ForEachType(in.Little(4), [&](uint32_t type) { descriptor += TypeDescriptor(type); });
    return descriptor + ")" + result;
  }

  // A field_id_item and a method_id_item differ only in what their second field indexes.
  MemberInfo Member(const Table& table, uint32_t index, uint32_t access_flags) {
    ByteReader in = Item(table, index);
    in.Take(2);  // class_idx
    const uint32_t type = in.Little(2);
    state_.Spend(sizeof(MemberInfo));
    return {.name = String(in.Little(4)),
            .descriptor = &table == &fields_ ? TypeDescriptor(type) : MethodDescriptor(type),
            .access_flags = access_flags};
  }

  // Each of the four lists gives its indices as differences, and starts again from zero.
  NativeIndex ReadClassData(uint32_t offset, ClassInfo& info) {
    ByteReader in = At(offset, "a class_data_item");
    const std::array field_counts = {in.Uleb128(), in.Uleb128()};
    const std::array method_counts = {in.Uleb128(), in.Uleb128()};
    for (uint32_t n : field_counts) {
      for (uint32_t index = 0; n > 0 && state_.ok(); --n) {
        index += in.Uleb128();
        info.fields.push_back(Member(fields_, index, in.Uleb128()));
      }
    }
    NativeIndex natives;
    for (uint32_t n : method_counts) {
      for (uint32_t index = 0; n > 0 && state_.ok(); --n) {
        index += in.Uleb128();
        const uint32_t flags = AsInClassFile(in.Uleb128());
        in.Uleb128();  // code_off
        if ((flags & kAccessNative) != 0) natives[index] = info.methods.size();
        info.methods.push_back(Member(methods_, index, flags));
      }
    }
    return natives;
  }

  // An encoded_array, with values for the first of the static fields, which come first.
  void ReadStaticValues(uint32_t offset, ClassInfo& info) {
    enum : uint8_t { kChar = 3, kLong = 6, kFloat = 0x10, kDouble = 0x11, kString = 0x17 };
    enum : uint8_t { kArray = 0x1c, kAnnotation = 0x1d, kNull = 0x1e, kBoolean = 0x1f };
    ByteReader in = At(offset, "an encoded_array_item");
    const size_t count = std::min<size_t>(in.Uleb128(), info.fields.size());
    for (size_t i = 0; i < count && state_.ok(); ++i) {
      const uint32_t head = in.Little(1);
      const uint32_t type = head & 0x1f;
      const uint32_t argument = head >> 5;
      if (type == kArray || type == kAnnotation) return state_.Fail("a field starts as an array");
      if (type == kBoolean) info.constants[i] = uint64_t{argument};
      if (type >= kNull) continue;
      uint64_t bits = 0;
      for (uint32_t byte = 0; byte <= argument; ++byte) bits |= uint64_t{in.Little(1)} << 8 * byte;
      // Integers have lost their high bytes, and floats their low ones.
      const uint64_t at_top = bits << 8 * (7 - argument);
      if (type == kString) {
        info.constants[i] = String(static_cast<uint32_t>(bits));
      } else if (type == kFloat || type == kDouble) {
        info.constants[i] = type == kFloat ? at_top >> 32 : at_top;
      } else if (type == kChar) {
        info.constants[i] = bits;
      } else if (type <= kLong) {
        info.constants[i] =
            static_cast<uint64_t>(static_cast<int64_t>(at_top) >> 8 * (7 - argument));
      }
    }
  }

  // Dex has two flags for `synchronized`, and compilers differ in which a native method gets.
  static uint32_t AsInClassFile(uint32_t method_flags) {
    const bool is_declared = (method_flags & kAccessDeclaredSynchronized) != 0;
    return (method_flags & 0xffff) | (is_declared ? kAccessSynchronized : 0);
  }

  void ReadAnnotationsDirectory(uint32_t offset, const NativeIndex& natives, ClassInfo& info) {
    ByteReader in = At(offset, "an annotations_directory_item");
    in.Take(4);  // class_annotations_off
    const uint64_t field_count = in.Little(4);
    const uint32_t method_count = in.Little(4);
    in.Take(4 + 8 * field_count);  // annotated_parameters_size, field_annotations
    for (uint32_t n = method_count; n > 0 && state_.ok(); --n) {
      const auto native = natives.find(in.Little(4));
      const uint32_t set_offset = in.Little(4);
      if (native != natives.end()) ReadAnnotationSet(set_offset, info.methods[native->second]);
    }
  }

  void ReadAnnotationSet(uint32_t offset, MemberInfo& native) {
    if (offset == 0) return;
    ByteReader in = At(offset, "an annotation_set_item");
    for (uint32_t n = in.Little(4); n > 0 && state_.ok(); --n) {
      ByteReader annotation = At(in.Little(4), "an annotation_item");
      annotation.Take(1);  // visibility
      native.NoteAnnotation(TypeDescriptor(annotation.Uleb128()));
    }
  }

  std::string_view bytes_;
  ParseState& state_;
  Table strings_{"string_ids", 4};
  Table types_{"type_ids", 4};
  Table protos_{"proto_ids", 12};
  Table fields_{"field_ids", 8};
  Table methods_{"method_ids", 8};
  Table classes_{"class_defs", 32};
};

Error DexFault(const ParseState& state) { return {"bad dex file: " + state.fault().message}; }

// `visit` takes the parser, its state, and the class's place.
template <typename Visit>
Status ForEachDexClass(std::string_view bytes, Visit visit) {
  if (bytes.empty()) return Error{"not a dex file: it is empty"};
  if (!bytes.starts_with(kDexMagic)) return Error{"not a dex file: it does not start with 'dex'"};
  ParseState state(bytes.size());
  for (uint64_t offset = 0; offset < bytes.size() && state.ok();) {
    DexParser parser(bytes, state);
    const uint64_t header = std::exchange(offset, parser.ReadHeader(offset));
    for (uint32_t i = 0; i < parser.class_count() && state.ok(); ++i) {
      if (Status status = visit(parser, state, DexPlace{header, i}); !status) return status;
    }
  }
  return state.ok() ? Status() : DexFault(state);
}

}  // namespace

Status ParseDexFile(std::string_view bytes, const ClassVisitor& visit) {
  return ForEachDexClass(bytes, [&](DexParser& parser, const ParseState& state, DexPlace place) {
    ClassInfo info = parser.ReadClass(place.index);
    return state.ok() ? visit(std::move(info)) : Status();
  });
}

Result<DexPlaces> ListDexClasses(std::string_view bytes) {
  DexPlaces places;
  const Status listed = ForEachDexClass(bytes, [&](DexParser& parser, auto&, DexPlace place) {
    places.try_emplace(parser.ReadClassName(place.index), place);
    return Status();
  });
  if (!listed) return listed.error();
  return places;
}

Result<ClassInfo> ParseDexClass(std::string_view bytes, DexPlace place) {
  ParseState state(bytes.size());
  DexParser parser(bytes, state);
  parser.ReadHeader(place.header);
  ClassInfo info = parser.ReadClass(place.index);
  if (!state.ok()) return DexFault(state);
  return info;
}

}  // namespace gangway
