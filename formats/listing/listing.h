// What `gangway show` prints.
#pragma once

#include <string>

#include <gangway/generator.h>

namespace gangway {

// Disassembly with phases, unwind rows and safepoints, ending with `fast path: N instructions`.
Result<std::string> Disassemble(const CodeBlob& blob);

// Where the method's arguments go, its stub's frame, and then the stub's disassembly.
Result<std::string> Listing(const Generator& generator, const Method& method);

}  // namespace gangway
