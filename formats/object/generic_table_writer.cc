// The generic stubs of an object, and the records of <gangway/generic_table.h>.
#include <string>

#include <gangway/generic_table.h>

#include "platform.h"
#include "record_writer.h"
#include "stub_object.h"

namespace gangway {
namespace {

using enum ObjectModel::Scope;

ObjectModel::SymbolId AddCode(const std::string& name, const CodeBlob& blob, ObjectModel& object) {
  const auto alignment = static_cast<uint32_t>(IsaOf(object.target()).function_alignment);
  return object.AddSection(name, kHidden, {.alignment = alignment, .function = &blob});
}

ObjectModel::SymbolId AddGenericStub(const std::string& name, const CodeBlob& blob,
                                     ObjectModel& object) {
  RecordWriter calls(object.target());
  AddSafepoints(blob, calls);
  RecordWriter record(object.target());
  record.AddPointer(AddCode(name, blob, object));
  record.AddNull();
  record.AddPointer(object.AddSection(name + "_safepoints", kLocal, calls.Take()));
  AddStubNumbers(blob, record);
  return object.AddSection(name + "_record", kLocal, record.Take());
}

void AddTrampolines(const StubSet& set, RecordWriter& table, ObjectModel& object) {
  if (set.generic_trampolines == 0) return table.AddNull();
  constexpr size_t kWords = sizeof(gangway_generic_callback) / sizeof(void*);
  RecordWriter rows(object.target());
  for (uint32_t i = 0; i < set.generic_trampolines; ++i) {
    RecordWriter zeros(object.target());
    for (size_t word = 0; word < kWords; ++word) zeros.AddNull();
    ObjectModel::Section callback = zeros.Take();
    callback.is_writable = true;
    const std::string number = std::to_string(i);
    const auto record =
        object.AddSection(set.Symbol("generic_callback_" + number), kHidden, callback);
    rows.AddPointer(object.AddSection(set.Symbol("generic_trampoline_" + number), kHidden,
                                      TrampolineTo(record, *set.trampoline)));
    rows.AddPointer(record);
  }
  table.AddPointer(object.AddSection(set.Symbol("generic_trampolines"), kLocal, rows.Take()));
}

}  // namespace

void AddGenericTable(const StubSet& set, const GenericStubs& generic, ObjectModel& object) {
  constexpr std::array kNames = {"normal", "fast", "critical", "upcall", "critical_upcall"};
  const gangway_generic_table& facts = generic.table;
  RecordWriter table(object.target());
  table.Add32({facts.version, set.generic_trampolines});
  AddTrampolines(set, table, object);
  for (const uint8_t byte : {facts.target, facts.entry, facts.reference_size,
                             static_cast<uint8_t>(facts.array_slot_size)}) {
    table.AddNumber(byte, 1);
  }
  table.Add32({facts.traits});
  for (const uint32_t abilities : facts.abilities) table.Add32({abilities});
  for (size_t row = 0; row < generic.stubs.size(); ++row) {
    for (size_t i = 0; i < kNames.size(); ++i) {
      const std::string name = set.Symbol(row == 0 ? "generic_" : "generic_other_") + kNames.at(i);
      const std::optional<CodeBlob>& stub = generic.stubs.at(row).at(i);
      stub ? table.AddPointer(AddGenericStub(name, *stub, object)) : table.AddNull();
    }
  }
  for (size_t i = 0; i < generic.binders.size(); ++i) {
    const std::optional<CodeBlob>& binder = generic.binders.at(i);
    binder ? table.AddPointer(
                 AddCode(set.Symbol("generic_binder_" + std::to_string(i)), *binder, object))
           : table.AddNull();
  }
  object.AddSection(set.Symbol("generic"), kExported, table.Take());
}

}  // namespace gangway
