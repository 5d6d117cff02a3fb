#include "call_plan.h"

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

Error Choices(std::string message, const std::vector<Method>& natives) {
  for (size_t i = 0; i < natives.size() && i < kNativesToList; ++i) {
    message += "\n  '" + ToString(natives[i]) + "'";
  }
  return {message + (natives.size() > kNativesToList ? "\n  ..." : "")};
}

Error NoSuchNative(host::ClassPath& path, const std::string& name) {
  const std::string start = "the class path has no native " + Quoted(name);
  if (const size_t dot = name.rfind('.'); dot != name.npos) {
    const Result<std::vector<Method>> namesakes = path.FindNatives(name.substr(dot + 1));
    if (namesakes && !namesakes->empty()) return Choices(start + ", but it has", *namesakes);
  }
  return {start + ": give its jar with --classpath, and see `gangway list` for those it has",
          ErrorCode::kNotFound};
}

// `name` or `Class.name`, and perhaps a descriptor. With that it may be a line of a list instead,
// which it is if the path has a class of just that name, or no such native.
Result<std::optional<Method>> FindByShortName(host::ClassPath& path, const std::string& text) {
  const std::string name = text.substr(0, text.find('('));
  const std::string descriptor = text.substr(name.size());
  if (!descriptor.empty()) {
    if (const Result<Method> line = ParseMethodLine(text)) {
      const Result<std::optional<host::ClassDescription>> type = path.Describe(line->class_name);
      if (!type || *type || line->class_name.find('/') != name.npos) return std::optional<Method>();
    }
  }
  Result<std::vector<Method>> found = path.FindNatives(name);
  if (!found) return found.error();
  if (!descriptor.empty()) {
    std::erase_if(*found, [&](const Method& method) { return method.descriptor != descriptor; });
    if (found->empty()) return std::optional<Method>();
  }
  if (found->empty()) return NoSuchNative(path, name);
  if (found->size() == 1) return std::optional(found->front());
  return Choices(
      std::to_string(found->size()) + " natives are called " + Quoted(text) + ": give one of these",
      *found);
}

}  // namespace

bool MayBeShortName(std::string_view text) {
  return !text.empty() && text.find_first_of(" \t") == text.npos;
}

Result<Method> FindNative(host::ClassPath& path, const std::string& text) {
  if (MayBeShortName(text)) {
    const Result<std::optional<Method>> found = FindByShortName(path, text);
    if (!found) return found.error();
    if (*found) return **found;
  }
  Result<Method> method = ParseMethodLine(text);
  if (!method) return method;
  if (method->form() != Form::kMethod)
    return Error{"a C function is called by itself, with no --then"};
  const Result<std::optional<host::ClassDescription>> type = path.Describe(method->class_name);
  if (!type) return type.error();
  if (const Status declared = *type ? CheckDeclares(**type, *method) : Status(); !declared) {
    return ErrorIn("class " + Quoted(method->class_name), declared.error());
  }
  return method;
}

}  // namespace gangway
