#include "class_description.h"

#include <algorithm>
#include <memory>

#include "interpreter/program.h"

namespace gangway::host {
namespace {

bool HasFlag(uint32_t access_flags, uint32_t flag) { return (access_flags & flag) != 0; }

FieldDescription DescribeField(const ClassInfo& info, size_t index, bool has_initializer) {
  const MemberInfo& field = info.fields[index];
  FieldDescription description = {.name = field.name,
                                  .descriptor = field.descriptor,
                                  .is_static = HasFlag(field.access_flags, kAccessStatic),
                                  .is_final = HasFlag(field.access_flags, kAccessFinal)};
  const auto constant = info.constants.find(index);
  bool has_value = constant != info.constants.end();
  if (const auto* text = has_value ? std::get_if<std::string>(&constant->second) : nullptr) {
    description.constant = *text;
  } else if (has_value) {
    const uint64_t bits = std::get<uint64_t>(constant->second);
    description.constant = Value{bits};
    has_value = bits != 0 || info.code;  // Dex has a zero for a field that has no constant, too.
  }
  description.is_set_by_bytecode = has_initializer && description.is_static && !has_value;
  return description;
}

}  // namespace

MethodDescription DescribeMethod(const MemberInfo& method) {
  const uint32_t flags = method.access_flags;
  return {.name = method.name,
          .descriptor = method.descriptor,
          .is_static = HasFlag(flags, kAccessStatic),
          .is_synchronized = HasFlag(flags, kAccessSynchronized),
          .is_native = HasFlag(flags, kAccessNative) && method.name != "<clinit>",
          .is_private = HasFlag(flags, kAccessPrivate),
          .kind = method.has_critical_native ? Kind::kCritical
                  : method.has_fast_native   ? Kind::kFast
                                             : Kind::kNormal,
          .is_package_private = !HasFlag(flags, kAccessPublic | kAccessProtected | kAccessPrivate)};
}

ClassDescription DescribeInfo(const ClassInfo& info) {
  ClassDescription type = {.name = info.name,
                           .super_class = info.super_name,
                           .interfaces = info.interfaces,
                           .is_interface = HasFlag(info.access_flags, kAccessInterface),
                           .is_abstract = HasFlag(info.access_flags, kAccessAbstract)};
  const bool has_initializer = std::ranges::count(info.methods, "<clinit>", &MemberInfo::name) != 0;
  for (size_t i = 0; i < info.fields.size(); ++i) {
    type.fields.push_back(DescribeField(info, i, has_initializer));
  }
  for (size_t i = 0; i < info.methods.size(); ++i) {
    MethodDescription& method = type.methods.emplace_back(DescribeMethod(info.methods[i]));
    if (method.is_native || HasFlag(info.methods[i].access_flags, kAccessAbstract)) continue;
    method.code = std::make_shared<MethodCode>(
        MethodCode{info.code, info.code ? info.code->methods[i] : std::string_view()});
  }
  return type;
}

}  // namespace gangway::host
