// Writes each upcall's function and record, and the records of <gangway/upcall_table.h>.
#pragma once

#include <span>

#include "method_table_writer.h"

namespace gangway {

// `functions` has a symbol for each of the set's.
void AddUpcallTable(const StubSet& set, std::span<const ObjectModel::SymbolId> functions,
                    const MethodTableSymbols& methods, ObjectModel& object);

}  // namespace gangway
