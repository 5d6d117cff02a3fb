// Reading the tables of the core classes.
#include <algorithm>

#include "core_call.h"
#include "core_class.h"

namespace gangway::host {
namespace {

constexpr std::string_view kLang = "java/lang/";

std::string ExpandDescriptor(const CoreClass& type, std::string_view text) {
  std::string descriptor;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == 'L') {
      const size_t end = text.find(';', i);
      descriptor += "L" + Qualified(text.substr(i + 1, end - i - 1)) + ";";
      i = end;
    } else if (text[i] == '@') {
      descriptor += "L" + Qualified(type.name) + ";";
    } else {
      descriptor += text[i] == '#' ? static_cast<char>(type.primitive) : text[i];
    }
  }
  return descriptor;
}

}  // namespace

std::string Qualified(std::string_view class_name) {
  const bool is_whole = class_name.find('/') != class_name.npos || class_name.starts_with('[');
  return std::string(is_whole ? "" : kLang).append(class_name);
}

std::string_view JavaName(Type primitive) {
  switch (primitive) {
    case Type::kBoolean: return "boolean";
    case Type::kByte: return "byte";
    case Type::kChar: return "char";
    case Type::kShort: return "short";
    case Type::kInt: return "int";
    case Type::kLong: return "long";
    case Type::kFloat: return "float";
    case Type::kDouble: return "double";
    case Type::kVoid:
    case Type::kReference: break;
  }
  return "void";
}

std::array<std::span<const CoreClass>, 10> CoreTables() {
  return {ObjectClasses(), StringClasses(),       ThrowableClasses(), BoxClasses(),
          BufferClasses(), ReflectionClasses(),   SystemClasses(),    ListClasses(),
          EnumClasses(),   StringBuilderClasses()};
}

const CoreClass* FindCoreClass(std::string_view name) {
  if (name.find('/') == name.npos) return nullptr;
  if (name.starts_with(kLang) && name.find('/', kLang.size()) == name.npos) {
    name.remove_prefix(kLang.size());
  }
  for (const std::span<const CoreClass> table : CoreTables()) {
    const auto found = std::ranges::find(table, name, &CoreClass::name);
    if (found != table.end()) return &*found;
  }
  return nullptr;
}

CoreDeclaration DeclarationOf(const CoreClass& type, const CoreMember& member) {
  constexpr std::string_view kStatic = "static ";
  const bool is_static = member.declaration.starts_with(kStatic);
  const std::string_view text = member.declaration.substr(is_static ? kStatic.size() : 0);
  const size_t end = text.find_first_of("(:");
  std::string name(text.substr(0, end));
  if (name.starts_with('%')) name.replace(0, 1, JavaName(type.primitive));
  return {name, ExpandDescriptor(type, text.substr(text[end] == ':' ? end + 1 : end)), is_static};
}

ClassDescription DescriptionOf(const CoreClass& type) {
  ClassDescription description = {.is_interface = type.form == CoreClass::kInterface,
                                  .is_abstract = type.form != CoreClass::kConcrete};
  for (std::string_view rest = type.parents; !rest.empty();) {
    const std::string_view parent = rest.substr(0, rest.find(' '));
    if (description.super_class.empty()) {
      description.super_class = Qualified(parent);
    } else {
      description.interfaces.push_back(Qualified(parent));
    }
    rest.remove_prefix(std::min(rest.size(), parent.size() + 1));
  }
  for (const CoreMember& member : type.members) {
    auto [name, descriptor, is_static] = DeclarationOf(type, member);
    if (descriptor.starts_with('(')) {
      description.methods.push_back({std::move(name), std::move(descriptor), is_static});
    } else {
      description.fields.push_back({std::move(name), std::move(descriptor), is_static});
    }
  }
  return description;
}

ManagedFunction AsManagedFunction(CoreBody body, const HostMethod& method) {
  return [body, &method](Thread& thread, std::span<Value> arguments) {
    return CoreCall(HostThread::From(thread), arguments, &method.holder, method.selector).Run(body);
  };
}

CoreClasses DefineCoreClasses(ClassTable& classes) {
  std::map<Type, const Class*> primitive_arrays;
  for (const char element : std::string_view("ZBCSIJFD")) {
    primitive_arrays[static_cast<Type>(element)] = *classes.Find(std::string{'[', element});
  }
  const Class& throwable = **classes.Find("java/lang/Throwable");
  const Class& buffer = **classes.Find("java/nio/DirectByteBuffer");
  return {
      .mirror = *classes.Find("java/lang/Class"),
      .string = *classes.Find("java/lang/String"),
      .throwable = &throwable,
      .buffer = *classes.Find("java/nio/Buffer"),
      .direct_buffer = &buffer,
      .any_direct_buffer = *classes.Find("sun/nio/ch/DirectBuffer"),
      .message_offset = classes.FindField(throwable, "detailMessage", "Ljava/lang/String;")->offset,
      .cause_offset = classes.FindField(throwable, "cause", "Ljava/lang/Throwable;")->offset,
      .address_offset = classes.FindField(buffer, "address", "J")->offset,
      .capacity_offset = classes.FindField(buffer, "capacity", "I")->offset,
      .limit_offset = classes.FindField(buffer, "limit", "I")->offset,
      .big_endian_offset = classes.FindField(buffer, "bigEndian", "Z")->offset,
      .primitive_arrays = std::move(primitive_arrays),
  };
}

}  // namespace gangway::host
