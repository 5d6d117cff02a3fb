#include "find_native.h"

#include <optional>
#include <vector>

#include "errors.h"
#include "method_list.h"
#include "text.h"

namespace gangway {
namespace {

constexpr size_t kNativesToList = 20;

Status CheckDeclares(const host::ClassDescription& type, const Method& called) {
  std::string namesakes;
  for (const host::MethodDescription& method : type.methods) {
    if (!method.is_native || method.name != called.name) continue;
    if (method.descriptor == called.descriptor && method.is_static == called.modifiers.is_static) {
      return {};
    }
    const Modifiers modifiers = {.is_static = method.is_static,
                                 .is_synchronized = method.is_synchronized};
    namesakes += namesakes.empty() ? "'" : " and '";
    namesakes += ToString({type.name, method.name, method.descriptor, modifiers}) + "'";
  }
  if (!namesakes.empty()) return Error{"it declares the native otherwise, as " + namesakes};
  return Error{"it has no native " + Quoted(called.name) + ": `gangway list` shows those it has"};
}

Result<Method> FindByShortName(host::ClassPath& path, const std::string& name) {
  const Result<std::vector<Method>> found = path.FindNatives(name);
  if (!found) return found.error();
  if (found->size() == 1) return found->front();
  if (found->empty()) {
    return Error{"the class path has no native " + Quoted(name) +
                     ": give its jar with --classpath, and see `gangway list` for those it has",
                 ErrorCode::kNotFound};
  }
  std::string message = std::to_string(found->size()) + " natives are called " + Quoted(name) +
                        ": add the class, or give one of these lines";
  for (size_t i = 0; i < found->size() && i < kNativesToList; ++i) {
    message += "\n  '" + ToString((*found)[i]) + "'";
  }
  return Error{message + (found->size() > kNativesToList ? "\n  ..." : "")};
}

}  // namespace

bool IsShortName(std::string_view text) {
  return !text.empty() && text.find_first_of("( \t") == text.npos;
}

Result<Method> FindNative(host::ClassPath& path, const std::string& text) {
  if (IsShortName(text)) return FindByShortName(path, text);
  Result<Method> method = ParseMethodLine(text);
  if (!method) return method;
  if (IsCFunction(*method)) return Error{"a C function is called by itself, with no --then"};
  const Result<std::optional<host::ClassDescription>> type = path.Describe(method->class_name);
  if (!type) return type.error();
  if (const Status declared = *type ? CheckDeclares(**type, *method) : Status(); !declared) {
    return ErrorIn("class " + Quoted(method->class_name), declared.error());
  }
  return method;
}

}  // namespace gangway
