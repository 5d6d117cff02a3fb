// `gangway call` of a C function, which needs no JNIEnv and so no host runtime.
#pragma once

#include <deque>
#include <span>
#include <string>

#include <gangway/method.h>

#include "c_values.h"
#include "write_bytes.h"

namespace gangway {

Result<std::deque<CValue>> ParseCArguments(const Method& function,
                                           std::span<const std::string> words);

// Calls it from the first of the libraries that has it, and prints its result.
Status CallCFunction(const Method& function, std::deque<CValue>& arguments,
                     std::span<const std::string> libraries, TextWriter& out);

}  // namespace gangway
