// What calls pass and return, as Values.
#pragma once

#include <gangway/c_function.h>
#include <gangway/host/object.h>

namespace gangway::host {

// A scalar with the bits beyond its type extended or cleared, and a bool made 0 or 1. Any other
// type's Value is an address, and stays as it is.
Value Normalized(const CType& type, Value value);

// Stands in for a function with this result that is missing, or that an entry hook has refused.
gangway_code ZeroFunction(const CType& result);

}  // namespace gangway::host
