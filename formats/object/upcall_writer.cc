#include "upcall_writer.h"

#include <utility>

#include <gangway/upcall_table.h>

#include "record_writer.h"

namespace gangway {
namespace {

ObjectModel::Section CallbackRecord(Target target, ObjectModel::SymbolId stub) {
  RecordWriter record(target);
  record.AddPointer(stub);
  // Each field is a word on every target.
  for (size_t i = 1; i < sizeof(gangway_callback) / sizeof(void*); ++i) record.AddNull();
  ObjectModel::Section section = record.Take();
  section.is_writable = true;
  return section;
}

ObjectModel::Section TrampolineTo(ObjectModel::SymbolId record, const RelativeTrampoline& code) {
  ObjectModel::Section section = {.alignment = RelativeTrampoline::kAlignment,
                                  .function = &code.blob};
  section.relocations.push_back(
      {code.field, ObjectModel::Relocation::Kind::kRelative32, record, code.addend});
  if (code.field_is_data) section.literals = code.field;
  return section;
}

}  // namespace

void AddUpcallTable(const StubSet& set, std::span<const ObjectModel::SymbolId> functions,
                    const MethodTableSymbols& methods, ObjectModel& object) {
  using enum ObjectModel::Scope;
  if (set.upcalls.empty()) return;
  RecordWriter rows(object.target());
  for (const auto& [name, method] : set.upcalls) {
    const ObjectModel::SymbolId stub = functions[set.stubs[set.StubOf(method)].code];
    const ObjectModel::SymbolId record = object.AddSection(set.Symbol("callback_" + name), kHidden,
                                                           CallbackRecord(object.target(), stub));
    rows.AddPointer(object.AddSection(set.Symbol("upcall_" + name), kHidden,
                                      TrampolineTo(record, set.trampoline)));
    rows.AddPointer(record);
    rows.AddPointer(*methods.rows, method * sizeof(gangway_method));
  }

  RecordWriter table(object.target());
  table.Add32({GANGWAY_UPCALL_TABLE_VERSION,
               UpcallFingerprint(set.generator.layout(), set.generator.profile().policy)});
  table.AddPointer(methods.table);
  table.AddPointer(object.AddSection(set.Symbol("upcalls_rows"), kLocal, rows.Take()));
  table.AddNumber(set.upcalls.size(), PointerSize(object.target()));  // With the padding after it.
  object.AddSection(set.Symbol("upcalls"), kExported, table.Take());
}

}  // namespace gangway
