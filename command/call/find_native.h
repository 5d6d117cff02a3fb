#pragma once

#include <string>

#include <gangway/host/class_path.h>

namespace gangway {

// Otherwise it is a line of a list.
bool MayBeShortName(std::string_view text);

// The native that a line of a list gives, or the only one of that short name. A native that is
// called with the wrong arguments crashes, so a class that the path has must declare it.
Result<Method> FindNative(host::ClassPath& path, const std::string& text);

}  // namespace gangway
