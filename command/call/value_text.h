// Values as `gangway call` prints and saves them.
#pragma once

#include <string>

#include "objects.h"

namespace gangway {

// A number, a string's text, an array's elements, or else the name of the class. Not for void.
std::string ResultText(Objects& objects, const Datum& datum);

// The same, but with an object's fields, a direct buffer's bytes, and the arrays inside an array.
Result<std::string> FullText(Objects& objects, const Datum& datum);

// The contents of an array of primitives or a direct buffer, or a string as UTF-8.
Result<std::string> SavedBytes(Objects& objects, const Datum& datum);

}  // namespace gangway
