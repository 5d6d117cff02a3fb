#include "own_files.h"

#include <filesystem>
#include <map>
#include <vector>

namespace gangway {
namespace {

struct IncludeLine {
  CXFile file;
  bool has_quotes;
};

// Also the lines that a guard made idle, which libclang's list of inclusions lacks.
std::map<CXFile, std::vector<IncludeLine>> IncludeLines(const ParsedHeader& header) {
  const Libclang& clang = header.clang();
  std::map<CXFile, std::vector<IncludeLine>> lines;
  for (const CXCursor cursor : header.declarations()) {
    if (cursor.kind != CXCursor_InclusionDirective) continue;
    const auto tokens = header.TokensOf(clang.getCursorExtent(cursor));
    lines[header.PositionOf(cursor).file].push_back(
        {clang.getIncludedFile(cursor), !tokens.empty() && tokens.back().text.ends_with('"')});
  }
  return lines;
}

}  // namespace

std::set<CXFile> OwnFiles(const ParsedHeader& header, bool is_searched) {
  namespace fs = std::filesystem;
  std::map<CXFile, std::vector<IncludeLine>> lines = IncludeLines(header);
  const std::vector<ParsedHeader::Inclusion> inclusions = header.Inclusions();
  CXFile main_file = nullptr;
  for (const auto& [file, directives] : inclusions) {
    if (directives.empty()) main_file = is_searched ? lines[file].at(0).file : file;
  }
  const fs::path main = header.PathOf(main_file);
  const auto first_step_to = [&](CXFile file) {
    const fs::path below = fs::path(header.PathOf(file)).lexically_relative(main.parent_path());
    return below.empty() ? fs::path("..") : *below.begin();
  };
  // Other libraries share a folder such as /usr/include.
  const std::string folder = main.parent_path().filename().string();
  const bool is_shared = folder == "include" || folder.find("-linux-") != folder.npos;

  std::vector<CXFile> pending = {main_file};
  for (const auto& [file, directives] : inclusions) {
    if (first_step_to(file) == "..") continue;
    if (!is_shared || first_step_to(file) == main.stem() ||
        header.clang().Location_isInSystemHeader(header.LocationOf(file, 0)) == 0) {
      pending.push_back(file);
    }
  }
  std::set<CXFile> own;
  while (!pending.empty()) {
    const CXFile includer = pending.back();
    pending.pop_back();
    if (!own.insert(includer).second) continue;
    const fs::path from = header.PathOf(includer);
    const bool is_main = from.filename() == main.filename();
    for (const auto& [file, has_quotes] : lines[includer]) {
      const fs::path to = header.PathOf(file);
      // <poll.h> only includes <sys/poll.h>, and glibc keeps all of <math.h> in `bits`.
      const bool is_part = to.parent_path().filename() == "bits" &&
                           (is_main || from.parent_path() == to.parent_path());
      if (is_part || (is_main && to.filename() == main.filename()) ||
          (has_quotes && first_step_to(file) != "..")) {
        pending.push_back(file);
      }
    }
  }
  return own;
}

}  // namespace gangway
