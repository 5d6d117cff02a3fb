// Teaches the host runtime the classes of jars and other inputs.
#pragma once

#include <span>
#include <string>

#include <gangway/host/runtime.h>

namespace gangway {

// Each entry is an input, or several with colons between them. The first class of a name wins.
// A native that is called with the wrong arguments crashes, so this refuses a class path that has
// the class of `called` and declares no such native in it.
Status AddClassPath(host::Runtime& runtime, std::span<const std::string> entries,
                    const Method& called);

}  // namespace gangway
