#pragma once

#include <gangway/c_function.h>
#include <gangway/result.h>
#include <gangway/target.h>

#include "libclang.h"

namespace gangway {

// The signature of a function type. Every size, alignment and offset is checked against clang's.
// An error's message names what cannot be expressed: "a bit-field".
Result<CSignature> SignatureOf(const Libclang& clang, CXType function, Target target);

}  // namespace gangway
