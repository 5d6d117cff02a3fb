#include "report.h"

#include <cerrno>
#include <cstdio>
#include <system_error>

namespace gangway::hotspot {
namespace {

FILE* report = nullptr;

void Write(FILE* file, const std::string& line) {
  std::fprintf(file, "%s%s\n", file == stderr ? "gangway: " : "", line.c_str());
  std::fflush(file);
}

}  // namespace

Status OpenReport(const std::string& path) {
  report = path.empty() ? stderr : std::fopen(path.c_str(), "we");
  if (report) return {};
  return Error{"it cannot write the report " + path + ": " +
               std::generic_category().message(errno)};
}

void Report(const std::string& line) {
  if (report) Write(report, line);
}

void Warn(const std::string& line) {
  Report(line);
  if (report != stderr) Write(stderr, line);
}

}  // namespace gangway::hotspot
