#include "class_path.h"

#include <filesystem>
#include <sstream>

#include "inputs.h"
#include "text.h"

namespace gangway {
namespace {

bool Has(uint32_t access_flags, uint32_t flag) { return (access_flags & flag) != 0; }

host::ClassDescription Describe(const ClassInfo& info) {
  host::ClassDescription type = {.name = info.name,
                                 .super_class = info.super_name,
                                 .interfaces = info.interfaces,
                                 .is_interface = Has(info.access_flags, kAccessInterface),
                                 .is_abstract = Has(info.access_flags, kAccessAbstract)};
  for (const MemberInfo& field : info.fields) {
    type.fields.push_back({field.name, field.descriptor, Has(field.access_flags, kAccessStatic)});
  }
  for (const MemberInfo& method : info.methods) {
    type.methods.push_back({.name = method.name,
                            .descriptor = method.descriptor,
                            .is_static = Has(method.access_flags, kAccessStatic),
                            .is_synchronized = Has(method.access_flags, kAccessSynchronized),
                            .is_native = Has(method.access_flags, kAccessNative),
                            .is_private = Has(method.access_flags, kAccessPrivate)});
  }
  return type;
}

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

// Java's separator is a colon, which a file's name may also hold.
std::vector<std::string> SplitEntries(std::span<const std::string> entries) {
  std::vector<std::string> paths;
  for (const std::string& entry : entries) {
    std::error_code ignored;  // Reading the path reports it.
    const char separator = std::filesystem::exists(entry, ignored) ? '\0' : ':';
    std::istringstream parts(entry);
    for (std::string path; std::getline(parts, path, separator);) {
      if (!path.empty()) paths.push_back(path);
    }
  }
  return paths;
}

}  // namespace

Status AddClassPath(host::Runtime& runtime, std::span<const std::string> entries,
                    const Method& called) {
  bool has_owner = false;
  const ClassVisitor add = [&](const ClassInfo& info) -> Status {
    host::ClassDescription type = Describe(info);
    if (type.name == called.class_name && !std::exchange(has_owner, true)) {
      if (Status declared = CheckDeclares(type, called); !declared) return declared;
      type.is_abstract = false;  // So that there can be a blank receiver.
    }
    return runtime.AddClass(std::move(type));
  };
  for (const std::string& path : SplitEntries(entries)) {
    if (Status read = ReadClasses(path, add); !read) return read;
  }
  return {};
}

}  // namespace gangway
