#include "class_path.h"

#include <algorithm>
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

Result<std::shared_ptr<host::ClassPath>> host::ClassPath::Open(
    std::span<const std::string> entries) {
  auto path = std::make_shared<ClassPath>();
  const ClassVisitor add = [&](const ClassInfo& info) -> Status {
    path->classes_.emplace(info.name, gangway::Describe(info));
    return {};
  };
  for (const std::string& file : SplitEntries(entries)) {
    if (Status read = ReadClasses(file, add); !read) return read.error();
  }
  return path;
}

Result<std::optional<host::ClassDescription>> host::ClassPath::Describe(
    const std::string& name) const {
  const auto found = classes_.find(name);
  return found == classes_.end() ? std::nullopt : std::optional(found->second);
}

Result<std::vector<Method>> host::ClassPath::FindNatives(std::string name) const {
  std::ranges::replace(name, '.', '/');
  std::vector<Method> found;
  for (const auto& [owner, type] : classes_) {
    for (const MethodDescription& method : type.methods) {
      if (!method.is_native || !("/" + owner + "/" + method.name).ends_with("/" + name)) continue;
      found.push_back({owner,
                       method.name,
                       method.descriptor,
                       {.is_static = method.is_static, .is_synchronized = method.is_synchronized}});
    }
  }
  return found;
}

Status host::ClassPath::AddTo(Runtime& runtime) const {
  for (const auto& [name, type] : classes_) {
    if (Status added = runtime.AddClass(type); !added) return added;
  }
  return {};
}

}  // namespace gangway
