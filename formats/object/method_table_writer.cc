#include "stub_object.h"

#include <algorithm>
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
         (modifiers.is_upcall ? GANGWAY_UPCALL : 0) |
         static_cast<int>(modifiers.convention) << GANGWAY_CONVENTION_SHIFT;
}

// The symbols that a runtime looks for, in order. An empty one is none.
std::string FirstSymbol(const StubSet& set, const Method& method) {
  if (method.form() == Form::kMethod) return JniShortName(method);
  return method.modifiers.is_upcall ? "" : set.SymbolOfFunction(method.name);
}

std::string SecondSymbol(const Method& method) {
  return method.form() != Form::kMethod ? "" : JniLongName(method);
}

int64_t Count(const auto& container) { return static_cast<int64_t>(container.size()); }

uint32_t AddString(std::string_view text, RecordWriter& strings) {
  std::vector<uint8_t>& bytes = strings.bytes();
  const uint32_t offset = bytes.size();
  bytes.insert(bytes.end(), text.begin(), text.end());
  bytes.push_back(0);
  return offset;
}

RecordWriter MethodRecords(const StubSet& set, RecordWriter& strings) {
  IndexTable offsets(2 * set.methods.size());
  const std::vector<uint8_t>& bytes = strings.bytes();
  auto shared_string = [&](std::string_view text) {
    const uint32_t offset = offsets.FindOrAdd(text, bytes.size(), [&](uint32_t at) {
      return text == reinterpret_cast<const char*>(&bytes[at]);
    });
    return offset == bytes.size() ? AddString(text, strings) : offset;
  };
  RecordWriter records(set.generator.target());
  records.bytes().reserve(set.methods.size() * sizeof(gangway_method));
  for (size_t i = 0; i < set.methods.size(); ++i) {
    const Method& method = set.methods[i];
    records.Add32({shared_string(method.class_name), AddString(method.name, strings),
                   shared_string(method.descriptor), AddString(FirstSymbol(set, method), strings),
                   AddString(SecondSymbol(method), strings), set.StubOf(i)});
    records.AddNumber(static_cast<uint16_t>(method.modifiers.kind), 2);
    records.AddNumber(Flags(method.modifiers), 2);
  }
  return records;
}

RecordWriter StubRecords(const StubSet& set, std::span<const ObjectModel::SymbolId> functions,
                         ObjectModel& object) {
  RecordWriter calls(object.target());
  for (const StubSet::Stub& stub : set.stubs) AddSafepoints(set.functions[stub.code].blob, calls);
  const ObjectModel::SymbolId safepoints =
      object.AddSection(set.Symbol("safepoints"), ObjectModel::Scope::kLocal, calls.Take());

  RecordWriter records(object.target());
  size_t safepoint_offset = 0;
  for (const StubSet::Stub& stub : set.stubs) {
    const CodeBlob& blob = set.functions[stub.code].blob;
    records.AddPointer(functions[stub.code]);
    stub.binder ? records.AddPointer(functions[*stub.binder]) : records.AddNull();
    blob.safepoints.empty() ? records.AddNull() : records.AddPointer(safepoints, safepoint_offset);
    safepoint_offset += blob.safepoints.size() * sizeof(gangway_safepoint);
    AddStubNumbers(blob, records);
  }
  return records;
}

uint32_t FingerprintOf(const StubSet& set) {
  const bool has_arrays = std::ranges::any_of(set.shapes, [&](const StubSet::NamedShape& shape) {
    const Method& method = set.methods[shape.first_method];
    return method.modifiers.kind == Kind::kCritical && Shape::Of(method)->passes_arrays();
  });
  return (has_arrays ? ArrayFingerprint : Fingerprint)(set.generator.layout(),
                                                       set.generator.profile().policy);
}

RecordWriter NativePointers(std::span<const std::string> natives, ObjectModel& object) {
  RecordWriter pointers(object.target());
  ObjectModel::SymbolId symbol = {};
  for (size_t i = 0; i < natives.size(); ++i) {
    if (natives[i].empty()) {
      pointers.AddNull();
      continue;
    }
    // The calls of a variadic function are side by side.
    if (i == 0 || natives[i] != natives[i - 1]) symbol = object.AddImport(natives[i]);
    pointers.AddPointer(symbol);
  }
  return pointers;
}

}  // namespace

void AddSafepoints(const CodeBlob& stub, RecordWriter& calls) {
  for (const Safepoint& safepoint : stub.safepoints) {
    calls.Add32({safepoint.return_offset, static_cast<uint8_t>(safepoint.result)});
  }
}

void AddStubNumbers(const CodeBlob& stub, RecordWriter& record) {
  const FrameMap& frame = stub.frame;
  record.Add32({Count(stub.safepoints), Count(stub.code), frame.root_count, frame.result_offset,
                frame.caller_offset, frame.return_offset, frame.spilled_registers,
                frame.spill_offset});
}

MethodTableSymbols AddMethodTable(const StubSet& set,
                                  std::span<const ObjectModel::SymbolId> functions,
                                  std::span<const std::string> natives, ObjectModel& object) {
  using enum ObjectModel::Scope;
  const Profile& profile = set.generator.profile();
  const Layout& layout = set.generator.layout();
  RecordWriter strings(object.target());
  RecordWriter methods = MethodRecords(set, strings);
  RecordWriter stubs = StubRecords(set, functions, object);
  RecordWriter pointers = NativePointers(natives, object);
  const uint32_t profile_name = AddString(profile.name, strings);

  RecordWriter table(object.target());
  table.Add32({GANGWAY_TABLE_MAGIC, GANGWAY_TABLE_VERSION});
  table.AddNumber(static_cast<uint8_t>(object.target()), 1);
  table.AddNumber(static_cast<uint8_t>(profile.entry), 1);
  table.AddNumber(static_cast<uint8_t>(profile.policy.transition), 1);
  table.AddNumber(layout.reference_size, 1);
  table.Add32({FingerprintOf(set), profile_name, Count(set.methods), Count(set.stubs),
               Count(strings.bytes())});
  // The pointer is null if there are no records.
  auto point_to = [&](std::string_view name, RecordWriter& records) {
    std::optional<ObjectModel::SymbolId> symbol;
    if (!records.bytes().empty())
      symbol = object.AddSection(set.Symbol(name), kLocal, records.Take());
    symbol ? table.AddPointer(*symbol) : table.AddNull();
    return symbol;
  };
  point_to("strings", strings);
  const std::optional<ObjectModel::SymbolId> rows = point_to("methods", methods);
  point_to("stubs", stubs);
  point_to("natives", pointers);
  return {object.AddSection(set.Symbol("table"), kExported, table.Take()), rows};
}

}  // namespace gangway
