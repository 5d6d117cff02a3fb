// The agent's lines. They avoid System.err, which the program may replace or lock.
#pragma once

#include <string>

#include <gangway/result.h>

namespace gangway::hotspot {

// An empty path stands for the standard error stream. It comes before any other thread reports.
Status OpenReport(const std::string& path);

// Adds a line to the report, if there is one. A warning goes to the standard error stream too.
void Report(const std::string& line);
void Warn(const std::string& line);

}  // namespace gangway::hotspot
