// The part of Java's class library that natives take for granted, as tables. A class is made from
// its row when it is first needed.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>

#include "classes/class_table.h"

namespace gangway::host {

// A method is `[static ]name(parameters)result`, and a field `[static ]name:type`. In these tables
// a class with no package is in java/lang, `@` is the class's own descriptor, and `#` and `%` are
// its primitive's letter and name. A method with no body runs its bytecode, if the
// class path has that. So one that overrides Object's is listed, even if it has no body here.
struct CoreMember {
  std::string_view declaration;
  CoreBody body = nullptr;
};

struct CoreClass {
  enum Form : uint8_t { kConcrete, kAbstract, kInterface };

  std::string_view name;
  std::string_view parents;  // The super class and then the interfaces, with spaces between.
  std::span<const CoreMember> members;
  Form form = kConcrete;
  Type primitive = Type::kVoid;  // What a box or a buffer holds.
  bool is_needed = false;        // By the runtime, so a program's description only adds to it.
};

// Each in the file of its name.
std::span<const CoreClass> BoxClasses();
std::span<const CoreClass> BufferClasses();
std::span<const CoreClass> EnumClasses();
std::span<const CoreClass> ListClasses();
std::span<const CoreClass> ObjectClasses();
std::span<const CoreClass> ReflectionClasses();
std::span<const CoreClass> StringBuilderClasses();
std::span<const CoreClass> StringClasses();
std::span<const CoreClass> SystemClasses();
std::span<const CoreClass> ThrowableClasses();
std::array<std::span<const CoreClass>, 10> CoreTables();  // All of those.

struct CoreDeclaration {
  std::string name;
  std::string descriptor;
  bool is_static;
};

const CoreClass* FindCoreClass(std::string_view name);
CoreDeclaration DeclarationOf(const CoreClass& type, const CoreMember& member);
ClassDescription DescriptionOf(const CoreClass& type);
ManagedFunction AsManagedFunction(CoreBody body, const HostMethod& method);

// As the tables mean it: String is java/lang/String.
std::string Qualified(std::string_view class_name);

std::string_view JavaName(Type primitive);  // int

}  // namespace gangway::host
