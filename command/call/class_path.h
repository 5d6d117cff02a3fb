// The classes of jars and other inputs.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <gangway/host/runtime.h>

namespace gangway::host {

class ClassPath {
 public:
  // Each entry is an input, or several with colons between them. The first class of a name wins.
  static Result<std::shared_ptr<ClassPath>> Open(std::span<const std::string> entries);

  Result<std::optional<ClassDescription>> Describe(const std::string& name) const;
  Result<std::vector<Method>> FindNatives(std::string name) const;
  Status AddTo(Runtime& runtime) const;

 private:
  std::map<std::string, ClassDescription> classes_;
};

}  // namespace gangway::host
