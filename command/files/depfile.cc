#include "depfile.h"

#include "text.h"

namespace gangway {
namespace {

Status AppendMakePath(std::string_view path, std::string& out) {
  if (path.find_first_of("\n\r\t") != path.npos || path.ends_with('\\')) {
    return Error{"a depfile cannot name " + Quoted(path) +
                 ", which has a line break, a tab or a final backslash"};
  }
  size_t backslashes = 0;
  for (const char c : path) {
    if (c == ' ') out.append(backslashes, '\\');  // Only here does a backslash need another.
    if (c == ' ' || c == '#' || c == ':') out += '\\';
    if (c == '$') out += '$';
    out += c;
    backslashes = c == '\\' ? backslashes + 1 : 0;
  }
  return {};
}

}  // namespace

Result<std::string> DepfileText(std::string_view target, std::span<const std::string> inputs) {
  std::string text;
  if (Status status = AppendMakePath(target, text); !status) return status.error();
  text += ':';
  for (const std::string& input : inputs) {
    text += " \\\n  ";
    if (Status status = AppendMakePath(input, text); !status) return status.error();
  }
  return text + '\n';
}

}  // namespace gangway
