#include "method_table_writer.h"

#include <vector>

#include <gangway/callback.h>
#include <gangway/method_table.h>

#include "index_table.h"
#include "record_writer.h"

namespace gangway {
namespace {

uint16_t Flags(const Modifiers& modifiers) {
  return (modifiers.is_static ? GANGWAY_STATIC : 0) |
         (modifiers.is_synchronized ? GANGWAY_SYNCHRONIZED : 0) |
         (modifiers.captures_errno ? GANGWAY_CAPTURES_ERRNO : 0) |
         (modifiers.is_upcall ? GANGWAY_UPCALL : 0);
}

// The symbols that a runtime looks for, in order. An empty one is none.
std::string FirstSymbol(const Method& method) {
  if (method.form() == Form::kMethod) return JniShortName(method);
  return method.modifiers.is_upcall ? "" : method.name;
}

std::string SecondSymbol(const Method& method) {
  return method.form() != Form::kMethod ? "" : JniLongName(method);
}

int64_t Count(const auto& container) { return static_cast<int64_t>(container.size()); }

class TableWriter {
 public:
  using SymbolId = ObjectModel::SymbolId;

  TableWriter(const StubSet& set, ObjectModel& object) : set_(set), object_(object) {}

  void WriteMethods();
  void WriteStubs(std::span<const SymbolId> functions);
  void WriteNatives(std::span<const std::string> natives);
  MethodTableSymbols WriteTable();

 private:
  uint32_t AddString(std::string_view text);
  SymbolId AddLocal(std::string_view name, RecordWriter& records);
  std::optional<SymbolId> AddToTable(std::string_view name, RecordWriter& records);

  const StubSet& set_;
  ObjectModel& object_;
  RecordWriter strings_{object_.target()};
  RecordWriter methods_{object_.target()};
  RecordWriter stubs_{object_.target()};
  RecordWriter natives_{object_.target()};
  RecordWriter table_{object_.target()};
};

uint32_t TableWriter::AddString(std::string_view text) {
  std::vector<uint8_t>& bytes = strings_.bytes();
  const uint32_t offset = bytes.size();
  bytes.insert(bytes.end(), text.begin(), text.end());
  bytes.push_back(0);
  return offset;
}

ObjectModel::SymbolId TableWriter::AddLocal(std::string_view name, RecordWriter& records) {
  return object_.AddSection(set_.Symbol(name), ObjectModel::Scope::kLocal, records.Take());
}

// Gives the table a pointer to the records, or null if there are none.
std::optional<ObjectModel::SymbolId> TableWriter::AddToTable(std::string_view name,
                                                             RecordWriter& records) {
  if (records.bytes().empty()) {
    table_.AddNull();
    return std::nullopt;
  }
  const SymbolId symbol = AddLocal(name, records);
  table_.AddPointer(symbol);
  return symbol;
}

void TableWriter::WriteMethods() {
  IndexTable offsets(2 * set_.methods.size());
  const std::vector<uint8_t>& strings = strings_.bytes();
  auto shared_string = [&](std::string_view text) {
    const uint32_t offset = offsets.FindOrAdd(text, strings.size(), [&](uint32_t at) {
      return text == reinterpret_cast<const char*>(&strings[at]);
    });
    return offset == strings.size() ? AddString(text) : offset;
  };
  methods_.bytes().reserve(set_.methods.size() * sizeof(gangway_method));
  for (size_t i = 0; i < set_.methods.size(); ++i) {
    const Method& method = set_.methods[i];
    methods_.Add32({shared_string(method.class_name), AddString(method.name),
                    shared_string(method.descriptor), AddString(FirstSymbol(method)),
                    AddString(SecondSymbol(method)), set_.StubOf(i)});
    methods_.AddNumber(static_cast<uint16_t>(method.modifiers.kind), 2);
    methods_.AddNumber(Flags(method.modifiers), 2);
  }
}

void TableWriter::WriteStubs(std::span<const SymbolId> functions) {
  RecordWriter calls(object_.target());
  for (const StubSet::Stub& stub : set_.stubs) {
    for (const Safepoint& safepoint : set_.functions[stub.code].blob.safepoints) {
      calls.Add32({safepoint.return_offset, static_cast<uint8_t>(safepoint.result)});
    }
  }
  const SymbolId safepoints = AddLocal("safepoints", calls);

  size_t safepoint_offset = 0;
  for (const StubSet::Stub& stub : set_.stubs) {
    const CodeBlob& blob = set_.functions[stub.code].blob;
    stubs_.AddPointer(functions[stub.code]);
    stub.binder ? stubs_.AddPointer(functions[*stub.binder]) : stubs_.AddNull();
    blob.safepoints.empty() ? stubs_.AddNull() : stubs_.AddPointer(safepoints, safepoint_offset);
    safepoint_offset += blob.safepoints.size() * sizeof(gangway_safepoint);
    const FrameMap& frame = blob.frame;
    stubs_.Add32({Count(blob.safepoints), Count(blob.code), frame.root_count, frame.result_offset,
                  frame.caller_offset, frame.return_offset, frame.spilled_registers,
                  frame.spill_offset});
  }
}

void TableWriter::WriteNatives(std::span<const std::string> natives) {
  SymbolId symbol = {};
  for (size_t i = 0; i < natives.size(); ++i) {
    if (natives[i].empty()) {
      natives_.AddNull();
      continue;
    }
    // The calls of a variadic function are side by side.
    if (i == 0 || natives[i] != natives[i - 1]) symbol = object_.AddImport(natives[i]);
    natives_.AddPointer(symbol);
  }
}

MethodTableSymbols TableWriter::WriteTable() {
  const Profile& profile = set_.generator.profile();
  const Layout& layout = set_.generator.layout();
  const uint32_t profile_name = AddString(profile.name);
  table_.Add32({GANGWAY_TABLE_MAGIC, GANGWAY_TABLE_VERSION});
  table_.AddNumber(static_cast<uint8_t>(object_.target()), 1);
  table_.AddNumber(static_cast<uint8_t>(profile.entry), 1);
  table_.AddNumber(static_cast<uint8_t>(profile.policy.transition), 1);
  table_.AddNumber(layout.reference_size, 1);
  table_.Add32({Fingerprint(layout, profile.policy), profile_name, Count(set_.methods),
                Count(set_.stubs), Count(strings_.bytes())});
  AddToTable("strings", strings_);
  const std::optional<SymbolId> rows = AddToTable("methods", methods_);
  AddToTable("stubs", stubs_);
  AddToTable("natives", natives_);
  return {object_.AddSection(set_.Symbol("table"), ObjectModel::Scope::kExported, table_.Take()),
          rows};
}

}  // namespace

MethodTableSymbols AddMethodTable(const StubSet& set,
                                  std::span<const ObjectModel::SymbolId> functions,
                                  std::span<const std::string> natives, ObjectModel& object) {
  TableWriter writer(set, object);
  writer.WriteMethods();
  writer.WriteStubs(functions);
  writer.WriteNatives(natives);
  return writer.WriteTable();
}

}  // namespace gangway
