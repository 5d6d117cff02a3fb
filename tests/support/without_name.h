#pragma once

#include <string>

#include <gangway/method.h>

namespace gangway::test {

// A row as gangway_prepare_for takes it.
inline std::string WithoutName(Method method) {
  const bool is_c = method.form() != Form::kMethod;
  if (!is_c) method.class_name = "a";
  method.name = "f";
  std::string line = ToString(method);
  const std::string name = is_c ? "f" : "a.f";
  return line.erase(line.find(name + '('), name.size());
}

}  // namespace gangway::test
