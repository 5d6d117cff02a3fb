// Tells the headers of the main one's library from those of the libraries that it uses.
#pragma once

#include <set>

#include "parsed_header.h"

namespace gangway {

// `is_searched` says that the parsed file only includes the main header.
std::set<CXFile> OwnFiles(const ParsedHeader& header, bool is_searched);

}  // namespace gangway
