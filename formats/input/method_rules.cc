#include "method_list.h"

#include <algorithm>
#include <string>

#include "text.h"

namespace gangway {
namespace {

// A class file gives a name 65,535 bytes, and its encoding is never shorter than UTF-8.
constexpr size_t kLongestName = 65535;

Status CheckName(std::string_view what, std::string_view name, std::string_view forbidden) {
  auto fault = [&](const std::string& cause) {
    return Error{"the " + std::string(what) + " name " + Quoted(name) + " " + cause};
  };
  if (name.empty()) return Error{"the " + std::string(what) + " name is empty"};
  if (name.size() > kLongestName) return fault("is longer than 65,535 bytes");
  if (name.find('\0') != name.npos) return fault("has a zero character in it");
  for (const char c : forbidden) {
    if (name.find(c) != name.npos) return fault("cannot have " + Quoted({&c, 1}) + " in it");
  }
  if (name.front() == '/' || name.back() == '/' || name.find("//") != name.npos) {
    return fault("has an empty part");
  }
  return {};
}

// As GCC and clang have them, with dollar signs and letters beyond ASCII.
Status CheckCName(std::string_view name) {
  if (Status status = CheckName("function", name, ""); !status) return status;
  auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  auto is_allowed = [&](char c) {
    return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ||
           c == '$' || (c & 0x80) != 0;
  };
  if (!is_digit(name.front()) && std::ranges::all_of(name, is_allowed)) return {};
  return Error{"the function name " + Quoted(name) + " is not a C identifier"};
}

}  // namespace

Status CheckNames(const Method& method) {
  if (method.form() != Form::kMethod) return CheckCName(method.name);
  if (Status status = CheckName("class", method.class_name, ".;["); !status) return status;
  if (Status status = CheckName("method", method.name, ".;[/<>"); !status) return status;
  if (method.descriptor.size() > kLongestName) {
    return Error{"descriptor " + Quoted(method.descriptor) + " is longer than 65,535 bytes"};
  }
  return {};
}

Status CheckMethod(const Method& method) {
  if (Status status = CheckNames(method); !status) return status;
  const Result<Shape> shape = Shape::Of(method);
  return shape ? Status() : shape.error();
}

}  // namespace gangway
