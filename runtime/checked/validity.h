// Whether a text or an object is what a JNI function wants.
#pragma once

#include <string>
#include <string_view>

#include "classes/class_table.h"

namespace gangway::host {

// Why it is not modified UTF-8. Empty if it is.
std::string FindUtf8Fault(std::string_view text);

// Of a reference's descriptor.
inline std::string_view ClassNameIn(std::string_view descriptor) {
  return descriptor.starts_with('L') ? descriptor.substr(1, descriptor.size() - 2) : descriptor;
}

// False only if that is sure. A class that is missing from the class path, and a core class with no
// jmod, may have parents that the runtime has not heard of. It loads nothing.
bool MayBeSubtype(const ClassTable& classes, const Class& type, std::string_view wanted);

}  // namespace gangway::host
