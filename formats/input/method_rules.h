// What a method or a C function must be for `gen` to take it.
#pragma once

#include <gangway/method.h>
#include <gangway/result.h>

namespace gangway {

// Refuses names that no class can declare (JVM specification, 4.2), that are no C function's
// symbol, or that no method table can hold.
Status CheckNames(const Method& method);

// That, and what Shape would refuse.
Status CheckMethod(const Method& method);

}  // namespace gangway
