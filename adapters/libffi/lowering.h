#pragma once

#include <ffi.h>

#include <optional>

#include <gangway/c_function.h>

namespace gangway::ffi {

// A signature that the machine's default convention passes as the cif's own passes the cif's types,
// or nothing if they do not say enough. A Summary must have accepted them.
std::optional<CSignature> Lower(const ffi_cif& cif);

}  // namespace gangway::ffi
