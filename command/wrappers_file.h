// The C that gives a symbol to each static or inline function of the headers.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "inputs.h"

namespace gangway {

std::string WrapperSymbol(std::string_view prefix, std::string_view function);

// `macros` are those of -D, which the file defines again.
Result<std::string> WrappersText(const NativeMethods& natives, std::span<const std::string> macros,
                                 std::string_view prefix);

}  // namespace gangway
