#include "method_table_writer.h"

#include <utility>
#include <vector>

#include <gangway/method_table.h>

#include "index_table.h"
#include "little_endian.h"

namespace gangway {
namespace {

uint16_t Flags(const Modifiers& modifiers) {
  return (modifiers.is_static ? GANGWAY_STATIC : 0) |
         (modifiers.is_synchronized ? GANGWAY_SYNCHRONIZED : 0) |
         (modifiers.captures_errno ? GANGWAY_CAPTURES_ERRNO : 0);
}

void AppendWords(std::vector<uint8_t>& bytes, std::initializer_list<int64_t> words) {
  for (const int64_t word : words) AppendLittleEndian(bytes, word);
}

int64_t Count(const auto& container) { return static_cast<int64_t>(container.size()); }

class TableWriter {
 public:
  using SymbolId = ObjectModel::SymbolId;

  TableWriter(const StubSet& set, ObjectModel& object)
      : set_(set), object_(object), target_(set.generator.target()) {}

  void WriteMethods();
  void WriteStubs(std::span<const SymbolId> functions);
  void WriteNatives(std::span<const std::string> natives);
  void WriteTable();

 private:
  struct Data {
    std::vector<uint8_t> bytes;
    std::vector<ObjectModel::Relocation> relocations;
  };

  uint32_t AddString(std::string_view text);
  void AddPointer(Data& data, SymbolId symbol, uint32_t addend = 0) const;
  void AddNull(Data& data) const;
  SymbolId AddConstant(std::string_view name, Data data,
                       ObjectModel::Scope scope = ObjectModel::Scope::kLocal);
  void AddPointerToConstant(std::string_view name, Data data);

  const StubSet& set_;
  ObjectModel& object_;
  Target target_;
  Data strings_, methods_, stubs_, natives_, table_;
};

uint32_t TableWriter::AddString(std::string_view text) {
  const uint32_t offset = strings_.bytes.size();
  strings_.bytes.insert(strings_.bytes.end(), text.begin(), text.end());
  strings_.bytes.push_back(0);
  return offset;
}

void TableWriter::AddPointer(Data& data, SymbolId symbol, uint32_t addend) const {
  const uint32_t offset = data.bytes.size();
  data.relocations.push_back({offset, ObjectModel::Relocation::Kind::kPointer, symbol, addend});
  AddNull(data);
}

void TableWriter::AddNull(Data& data) const {
  AppendLittleEndian(data.bytes, 0, PointerSize(target_));
}

ObjectModel::SymbolId TableWriter::AddConstant(std::string_view name, Data data,
                                               ObjectModel::Scope scope) {
  return object_.AddConstant(set_.Symbol(name), scope, std::move(data.bytes), PointerSize(target_),
                             std::move(data.relocations));
}

void TableWriter::AddPointerToConstant(std::string_view name, Data data) {
  if (data.bytes.empty()) return AddNull(table_);
  AddPointer(table_, AddConstant(name, std::move(data)));
}

void TableWriter::WriteMethods() {
  IndexTable offsets(2 * set_.methods.size());
  auto shared_string = [&](std::string_view text) {
    const uint32_t offset = offsets.FindOrAdd(text, strings_.bytes.size(), [&](uint32_t at) {
      return text == reinterpret_cast<const char*>(&strings_.bytes[at]);
    });
    return offset == strings_.bytes.size() ? AddString(text) : offset;
  };
  methods_.bytes.reserve(set_.methods.size() * sizeof(gangway_method));
  for (size_t i = 0; i < set_.methods.size(); ++i) {
    const Method& method = set_.methods[i];
    AppendWords(methods_.bytes,
                {shared_string(method.class_name), AddString(method.name),
                 shared_string(method.descriptor), AddString(JniShortName(method)),
                 AddString(JniLongName(method)), set_.shapes[set_.shape_of_method[i]].stub});
    AppendLittleEndian(methods_.bytes, static_cast<uint16_t>(method.modifiers.kind), 2);
    AppendLittleEndian(methods_.bytes, Flags(method.modifiers), 2);
  }
}

void TableWriter::WriteStubs(std::span<const SymbolId> functions) {
  Data calls;
  for (const StubSet::Stub& stub : set_.stubs) {
    for (const Safepoint& safepoint : set_.functions[stub.code].blob.safepoints) {
      AppendWords(calls.bytes, {safepoint.return_offset, static_cast<uint8_t>(safepoint.result)});
    }
  }
  const SymbolId safepoints = AddConstant("safepoints", std::move(calls));

  uint32_t safepoint_offset = 0;
  for (const StubSet::Stub& stub : set_.stubs) {
    const CodeBlob& blob = set_.functions[stub.code].blob;
    AddPointer(stubs_, functions[stub.code]);
    stub.binder ? AddPointer(stubs_, functions[*stub.binder]) : AddNull(stubs_);
    blob.safepoints.empty() ? AddNull(stubs_) : AddPointer(stubs_, safepoints, safepoint_offset);
    safepoint_offset += blob.safepoints.size() * sizeof(gangway_safepoint);
    const FrameMap& frame = blob.frame;
    AppendWords(stubs_.bytes, {Count(blob.safepoints), Count(blob.code), frame.root_count,
                               frame.result_offset, frame.caller_offset, frame.return_offset,
                               frame.spilled_registers, frame.spill_offset});
  }
}

void TableWriter::WriteNatives(std::span<const std::string> natives) {
  for (const std::string& native : natives) {
    AddPointer(natives_, object_.AddImport(native));
  }
}

void TableWriter::WriteTable() {
  const Profile& profile = set_.generator.profile();
  const Layout& layout = set_.generator.layout();
  const uint32_t profile_name = AddString(profile.name);
  AppendWords(table_.bytes, {GANGWAY_TABLE_MAGIC, GANGWAY_TABLE_VERSION});
  table_.bytes.insert(table_.bytes.end(),
                      {static_cast<uint8_t>(target_), static_cast<uint8_t>(profile.entry),
                       static_cast<uint8_t>(profile.policy.transition),
                       static_cast<uint8_t>(layout.reference_size)});
  AppendWords(table_.bytes, {Fingerprint(layout, profile.policy), profile_name, Count(set_.methods),
                             Count(set_.stubs), Count(strings_.bytes)});
  AddPointerToConstant("strings", std::move(strings_));
  AddPointerToConstant("methods", std::move(methods_));
  AddPointerToConstant("stubs", std::move(stubs_));
  AddPointerToConstant("natives", std::move(natives_));
  AddConstant("table", std::move(table_), ObjectModel::Scope::kExported);
}

}  // namespace

void AddMethodTable(const StubSet& set, std::span<const ObjectModel::SymbolId> functions,
                    std::span<const std::string> natives, ObjectModel& object) {
  TableWriter writer(set, object);
  writer.WriteMethods();
  writer.WriteStubs(functions);
  writer.WriteNatives(natives);
  writer.WriteTable();
}

}  // namespace gangway
