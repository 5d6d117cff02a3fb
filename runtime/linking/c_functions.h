// C functions as the runtime's methods, and their values as Values.
#pragma once

#include <optional>

#include <gangway/c_function.h>
#include <gangway/host/object.h>

namespace gangway::host {

// The static method whose stub is called as this function's is, if there is one: it has only
// scalars, and not too many.
std::optional<Shape> MethodShapeLike(const CShape& shape);

// A scalar with the bits beyond its type extended or cleared, and a bool made 0 or 1. Any other
// type's Value is an address, and stays as it is.
Value Normalized(const CType& type, Value value);

// Stands in for a function with this result that is missing, or that an entry hook has refused.
gangway_code ZeroFunction(const CType& result);
gangway_code ZeroFunction(Type result);

}  // namespace gangway::host
