// C's scalars as text, with those that C++20 has no type for.
#pragma once

#include <string>
#include <string_view>

#include <gangway/c_function.h>

namespace gangway {

// As ReadScalar and ScalarText. This machine has the type.
Status ReadCScalar(CScalar scalar, std::string_view word, const std::string& type, void* to);
std::string CScalarText(CScalar scalar, const void* from);

}  // namespace gangway
