// What a jar's manifest says of where classes are, by the JAR File Specification.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gangway {

struct JarManifest {
  static JarManifest Parse(std::string_view text);

  bool is_multi_release = false;
  std::vector<std::string> class_path;  // Paths from the jar's folder. A folder's ends in a slash.
};

}  // namespace gangway
