#include "output_files.h"

#include <filesystem>

#include "text.h"

namespace gangway {
namespace {

// Why Make and Ninja have no spelling of the path in common, or nothing if they have one.
std::string Obstacle(std::string_view path) {
  for (const char c : path) {
    const bool is_control = static_cast<unsigned char>(c) < 0x20 || c == 0x7f;
    if (is_control || std::string_view("\"&'*;<=>?[\\^`|").find(c) != path.npos) {
      return "it has " + Quoted({&c, 1});
    }
  }
  if (path.ends_with(' ') || path.ends_with(':') || path.ends_with(')')) {
    return "it ends with " + Quoted(path.substr(path.size() - 1));
  }
  // Make drops any `./` before it looks for a home folder.
  const size_t start = path.find_first_not_of("./");
  const bool is_home = !path.starts_with('/') && start != path.npos && path[start] == '~';
  return is_home ? "it starts with '~'" : "";
}

// Often the obstacle is in the name of a workspace that also holds the current folder.
std::string WithoutWorkspace(const std::filesystem::path& path) {
  std::error_code error;
  const std::filesystem::path folder = std::filesystem::relative(path.parent_path(), error);
  return path.is_absolute() && !error ? folder / path.filename() : path;
}

Status Append(std::string_view path, const std::string& obstacle, std::string& out) {
  if (!obstacle.empty()) {
    return Error{"a depfile cannot name " + Quoted(path) + " to both Make and Ninja, as " +
                 obstacle + ": rename it, or leave out --depfile"};
  }
  if (path == "define" || path == "undefine") out += "./";  // Make's own words.
  for (const char c : path) {
    if (c == ' ' || c == '#' || c == ':') out += '\\';
    if (c == '$') out += '$';
    out += c;
  }
  return {};
}

}  // namespace

Result<std::string> DepfileText(std::string_view target, std::span<const std::string> inputs) {
  std::string text;
  const bool is_pattern = target.find('%') != target.npos;
  if (Status status = Append(target, is_pattern ? "it has '%'" : Obstacle(target), text); !status) {
    return status.error();
  }
  text += ':';
  for (const std::string& input : inputs) {
    const std::string path = Obstacle(input).empty() ? input : WithoutWorkspace(input);
    text += " \\\n  ";
    if (Status status = Append(path, Obstacle(path), text); !status) return status.error();
  }
  return text + '\n';
}

}  // namespace gangway
