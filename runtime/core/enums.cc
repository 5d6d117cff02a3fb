// Enum and Record, which javac makes the super classes of what a program declares.
#include "classes/java_text.h"
#include "core_call.h"

namespace gangway::host {
namespace {

Value EnumName(CoreCall& c) { return c.Get(c.self(), "name", kStringType); }

Value ConstructEnum(CoreCall& c) {
  c.Set(c.self(), "name", kStringType, c.arguments[1]);
  c.Set(c.self(), "ordinal", "I", c.arguments[2]);
  return {};
}

// A constant with a body is of a subclass.
const Class* EnumOf(CoreCall& c, Object* constant) {
  const Class& type = c.heap.ClassOf(constant);
  return type.super_class == c.holder ? &type : type.super_class;
}

Value CompareEnums(CoreCall& c) {
  if (EnumOf(c, c.self()) != EnumOf(c, c.object(1)))
    c.Throw("ClassCastException", "they are not of one enum");
  return {c.Get(c.self(), "ordinal", "I").bits - c.Get(c.object(1), "ordinal", "I").bits};
}

Value EnumValueOf(CoreCall& c) {
  const Class& type = c.ClassIn(c.arguments[0].l);
  const std::string name = c.Text(c.arguments[1].l);
  HostMethod* values = c.host.classes.FindMethod(type, "values", "()[L" + type.name + ";");
  if (!values) c.Throw("IllegalArgumentException", WithDots(type.name) + " is not an enum class");
  Object* constants = c.Call(*values, {}).l;
  const size_t size = c.Elements(constants, Type::kReference).size();
  for (size_t offset = 0; offset < size; offset += sizeof(void*)) {
    Object* constant = c.heap.LoadReference(constants, offset);
    if (c.Text(c.Get(constant, "name", kStringType).l) == name) return {.l = constant};
  }
  c.Throw("IllegalArgumentException", "No enum constant " + WithDots(type.name) + "." + name);
}

constexpr CoreMember kEnumMembers[] = {
    {"name:LString;"},
    {"ordinal:I"},
    {"<init>(LString;I)V", ConstructEnum},
    {"name()LString;", EnumName},
    {"toString()LString;", EnumName},
    {"equals(LObject;)Z", [](CoreCall& c) { return Boolean(c.self() == c.arguments[1].l); }},
    {"hashCode()I",
     [](CoreCall& c) { return Value{.i = c.host.side_tables.IdentityHash(c.self())}; }},
    {"ordinal()I", [](CoreCall& c) { return c.Get(c.self(), "ordinal", "I"); }},
    {"getDeclaringClass()LClass;", [](CoreCall& c) { return c.Mirror(EnumOf(c, c.self())); }},
    {"compareTo(@)I", CompareEnums},
    {"compareTo(LObject;)I", CompareEnums},
    {"static valueOf(LClass;LString;)@", EnumValueOf},
};

constexpr CoreMember kRecordMembers[] = {
    {"<init>()V", EmptyBody}, {"equals(LObject;)Z"}, {"hashCode()I"}, {"toString()LString;"}};

constexpr CoreClass kEnumClasses[] = {
    {"Enum", "Object Comparable java/io/Serializable", kEnumMembers, CoreClass::kAbstract},
    {"Record", "", kRecordMembers, CoreClass::kAbstract},
};

}  // namespace

std::span<const CoreClass> EnumClasses() { return kEnumClasses; }

}  // namespace gangway::host
