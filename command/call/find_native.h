#pragma once

#include <string>

#include "class_path.h"

namespace gangway {

// Whether the text only names a method, and so is no line of a list.
bool IsShortName(std::string_view text);

// The native that a line of a list gives, or the only one of that short name. A native that is
// called with the wrong arguments crashes, so a class that the path has must declare it.
Result<Method> FindNative(host::ClassPath& path, const std::string& text);

}  // namespace gangway
