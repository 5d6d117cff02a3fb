// The package's own copy of abi/ neither names a shape nor compares two, and making the words for
// that would be a tenth of preparing.
#include "c_type_node.h"

std::string gangway::TypeWords(const CSignature& /*signature*/) { return {}; }
