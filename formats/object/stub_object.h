// What the object of `gangway gen` holds: the stubs, the method table, and any upcalls.
#pragma once

#include <span>
#include <string>

#include "object_model.h"
#include "stub_set.h"

namespace gangway {

// `natives` is empty, or has for each method the symbol that the linker is to bind it to. The set
// must outlive the result.
ObjectModel StubObject(const StubSet& set, std::span<const std::string> natives);

}  // namespace gangway
