// The relocatable object that `gangway gen` writes.
#pragma once

#include <span>
#include <string>

#include "stub_set.h"

namespace gangway {

// `natives` is empty, or has for each method the symbol that the linker is to bind it to.
Status WriteObject(const StubSet& set, std::span<const std::string> natives, int fd);

}  // namespace gangway
