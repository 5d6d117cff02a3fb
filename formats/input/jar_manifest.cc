#include "class_stores.h"

#include <charconv>
#include <cstdint>
#include <sstream>

#include "text.h"

namespace gangway {
namespace {

// A value goes on in the lines that start with a space. Java drops a line that has no end.
std::string MainAttribute(std::string_view text, std::string_view lower_case_key) {
  std::string value;
  bool is_in_value = false;
  for (size_t end; (end = text.find_first_of("\r\n")) != text.npos && end != 0;) {
    const std::string_view line = text.substr(0, end);
    text.remove_prefix(end + (text.substr(end).starts_with("\r\n") ? 2 : 1));
    if (!line.starts_with(' ')) {
      is_in_value = LowerCase(line).starts_with(lower_case_key);
      if (is_in_value) value = line.substr(lower_case_key.size());
    } else if (is_in_value) {
      value += line.substr(1);
    }
  }
  return value;
}

std::string PathOfUrl(std::string_view url) {
  if (LowerCase(url).starts_with("file:")) url.remove_prefix(5);
  if (url.starts_with("//localhost/")) url.remove_prefix(11);
  std::string path;
  for (; !url.empty(); url.remove_prefix(1)) {
    uint8_t byte = url.front();
    if (byte == '%' && url.size() > 2 &&
        std::from_chars(url.data() + 1, url.data() + 3, byte, 16).ptr == url.data() + 3) {
      url.remove_prefix(2);
    }
    path += static_cast<char>(byte);
  }
  return path;
}

}  // namespace

JarManifest JarManifest::Parse(std::string_view text) {
  JarManifest manifest = {LowerCase(MainAttribute(text, "multi-release: ")) == "true"};
  std::istringstream urls(MainAttribute(text, "class-path: "));
  for (std::string url; urls >> url;) manifest.class_path.push_back(PathOfUrl(url));
  return manifest;
}

}  // namespace gangway
