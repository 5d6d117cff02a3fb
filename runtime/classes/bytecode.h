// What stands in for the code that the runtime cannot run.
#pragma once

#include <span>

#include "class_table.h"

namespace gangway::host {

class HostThread;

// For a method with no body. The arguments are roots.
Value StandInForBytecode(HostThread& thread, HostMethod& method, std::span<Value> arguments);

// For a static field that only its class's initialiser would have set. It warns once.
void WarnOfUnsetField(HostThread& thread, Field& field);

}  // namespace gangway::host
