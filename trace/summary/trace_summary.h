#pragma once

#include <string>

#include "trace_reader.h"

namespace gangway {

// What `gangway trace` prints. Text from the trace is made safe for a terminal.
std::string Summarize(const TraceDigest& digest);

}  // namespace gangway
