// Writes the records of <gangway/method_table.h>.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "object_model.h"
#include "stub_set.h"

namespace gangway {

struct MethodTableSymbols {
  ObjectModel::SymbolId table;
  std::optional<ObjectModel::SymbolId> rows;  // If there is a method.
};

// `functions` has a symbol for each of the set's, and `natives` is as for StubObject.
MethodTableSymbols AddMethodTable(const StubSet& set,
                                  std::span<const ObjectModel::SymbolId> functions,
                                  std::span<const std::string> natives, ObjectModel& object);

}  // namespace gangway
