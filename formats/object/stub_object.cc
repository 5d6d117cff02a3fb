#include "stub_object.h"

#include <vector>

#include <gangway/upcall_table.h>

#include "descriptor.h"
#include "method_names.h"
#include "platform.h"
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

// Each upcall's function and record, and the records of <gangway/upcall_table.h>.
void AddUpcallTable(const StubSet& set, std::span<const ObjectModel::SymbolId> functions,
                    const MethodTableSymbols& methods, ObjectModel& object) {
  using enum ObjectModel::Scope;
  const std::vector<std::string> names = HeaderNames(set.methods);
  size_t count = 0;
  RecordWriter rows(object.target());
  for (size_t method = 0; method < names.size(); ++method) {
    if (!set.methods[method].modifiers.is_upcall) continue;
    ++count;
    const ObjectModel::SymbolId stub = functions[set.stubs[set.StubOf(method)].code];
    const ObjectModel::SymbolId record = object.AddSection(
        set.Symbol("callback_" + names[method]), kHidden, CallbackRecord(object.target(), stub));
    rows.AddPointer(object.AddSection(set.Symbol("upcall_" + names[method]), kHidden,
                                      TrampolineTo(record, *set.trampoline)));
    rows.AddPointer(record);
    rows.AddPointer(*methods.rows, method * sizeof(gangway_method));
  }

  RecordWriter table(object.target());
  table.Add32({GANGWAY_UPCALL_TABLE_VERSION,
               UpcallFingerprint(set.generator.layout(), set.generator.profile().policy)});
  table.AddPointer(methods.table);
  table.AddPointer(object.AddSection(set.Symbol("upcalls_rows"), kLocal, rows.Take()));
  table.AddNumber(count, PointerSize(object.target()));  // With the padding after it.
  object.AddSection(set.Symbol("upcalls"), kExported, table.Take());
}

// A critical method's `Java_` function takes no JNIEnv, as on Android. If the library has a
// `JavaCritical_` one too, it does take one, and the stub would give it the wrong arguments.
void ForbidTwins(const StubSet& set, std::span<const std::string> natives, ObjectModel& object) {
  for (size_t i = 0; i < natives.size(); ++i) {
    const Method& method = set.methods[i];
    if (method.form() != Form::kMethod || method.modifiers.kind != Kind::kCritical) continue;
    if (!natives[i].starts_with(kJniPrefix)) continue;
    for (std::string& twin : JniSymbols(method, kCriticalPrefix)) object.Forbid(std::move(twin));
  }
}

}  // namespace

ObjectModel::Section TrampolineTo(ObjectModel::SymbolId record, const RelativeTrampoline& code) {
  ObjectModel::Section section = {.alignment = RelativeTrampoline::kAlignment,
                                  .function = &code.blob};
  section.relocations.push_back(
      {code.field, ObjectModel::Relocation::Kind::kRelative32, record, code.addend});
  if (code.field_is_data) section.literals = code.field;
  return section;
}

ObjectModel StubObject(const StubSet& set, std::span<const std::string> natives) {
  const InstructionSet& isa = IsaOf(set.generator.target());
  ObjectModel object(set.generator.target(),
                     isa.signs_returns && set.generator.profile().policy.sign_returns);

  std::vector<ObjectModel::SymbolId> functions;
  functions.reserve(set.functions.size());
  for (const auto& [name, blob] : set.functions) {
    // Hidden, so that a runtime in a shared library calls its stubs directly.
    functions.push_back(object.AddSection(
        set.Symbol(name), ObjectModel::Scope::kHidden,
        {.alignment = static_cast<uint32_t>(isa.function_alignment), .function = &blob}));
  }
  // Every shape has a symbol, so that a header can declare it with its own type.
  for (const StubSet::NamedShape& shape : set.shapes) {
    const uint32_t function = set.stubs[shape.stub].code;
    if (shape.name != set.functions[function].name) {
      object.AddAlias(set.Symbol(shape.name), functions[function]);
    }
  }
  const MethodTableSymbols methods = AddMethodTable(set, functions, natives, object);
  ForbidTwins(set, natives, object);
  if (set.has_upcalls()) AddUpcallTable(set, functions, methods, object);
  if (set.generic) AddGenericTable(set, *set.generic, object);
  return object;
}

}  // namespace gangway
