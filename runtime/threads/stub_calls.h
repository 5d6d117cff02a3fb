// Calling a native's stub with an array of Values.
#pragma once

#include <span>

#include "classes/class_table.h"

namespace gangway::host {

Value CallStub(Thread& thread, HostMethod& method, std::span<Value> arguments);

// The result that lies at `bytes`, or for a C type that goes by address, that address.
Value ResultAt(const HostMethod& method, void* bytes);

// A scalar with the bits beyond its type extended or cleared, and a bool made 0 or 1. Any other
// type's Value is an address, and stays as it is.
Value Normalized(const CType& type, Value value);

}  // namespace gangway::host
