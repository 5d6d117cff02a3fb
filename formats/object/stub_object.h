// What the object of `gangway gen` holds: the stubs, the method table, and any upcalls.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "object_model.h"
#include "record_writer.h"
#include "stub_set.h"

namespace gangway {

// `natives` is empty, or has for each method the symbol that the linker is to bind it to. The set
// must outlive the result.
ObjectModel StubObject(const StubSet& set, std::span<const std::string> natives);

struct MethodTableSymbols {
  ObjectModel::SymbolId table;
  std::optional<ObjectModel::SymbolId> rows;  // If there is a method.
};

// Adds the records of <gangway/method_table.h>.
// `functions` has a symbol for each of the set's, and `natives` is as for StubObject.
MethodTableSymbols AddMethodTable(const StubSet& set,
                                  std::span<const ObjectModel::SymbolId> functions,
                                  std::span<const std::string> natives, ObjectModel& object);
void AddGenericTable(const StubSet& set, const GenericStubs& generic, ObjectModel& object);

// What both tables have: a stub's safepoints, the numbers that end its record, and a trampoline.
void AddSafepoints(const CodeBlob& stub, RecordWriter& calls);
void AddStubNumbers(const CodeBlob& stub, RecordWriter& record);
ObjectModel::Section TrampolineTo(ObjectModel::SymbolId record, const RelativeTrampoline& code);

}  // namespace gangway
