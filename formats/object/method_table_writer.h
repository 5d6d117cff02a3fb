// Lays out <gangway/method_table.h> for the target, which need not be the machine that runs this.
#pragma once

#include <span>
#include <string>

#include "object_model.h"
#include "stub_set.h"

namespace gangway {

// `functions` has a symbol for each of the set's, and `natives` is as for StubObject.
void AddMethodTable(const StubSet& set, std::span<const ObjectModel::SymbolId> functions,
                    std::span<const std::string> natives, ObjectModel& object);

}  // namespace gangway
