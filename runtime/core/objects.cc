// Object, Class, and the interfaces that the other core classes share.
#include <algorithm>
#include <cstdio>
#include <cstring>

#include "classes/java_text.h"
#include "core_call.h"
#include "interpreter/interpreter.h"

namespace gangway::host {
namespace {

Value DescribeObject(CoreCall& c) {
  char hash[16];
  std::snprintf(hash, sizeof hash, "@%x", c.CallVirtual("hashCode", "()I", {c.arguments[0]}).i);
  return c.String(WithDots(c.heap.ClassOf(c.self()).name) + hash);
}

Value CloneObject(CoreCall& c) {
  const Class& type = c.heap.ClassOf(c.self());
  if (!type.IsSubtypeOf(c.Find("Cloneable")))
    c.Throw("CloneNotSupportedException", WithDots(type.name));
  const size_t length = type.element_size != 0 ? c.heap.Length(c.self()) : 0;
  Object* copy = type.element_size != 0 ? c.NewArray(type, length) : c.New(type);
  if (type.element_class) {
    CopyReferences(c, c.self(), 0, copy, 0, length);
    return {.l = copy};
  }
  std::memcpy(c.heap.Data(copy), c.heap.Data(c.self()),
              type.fields_size + length * type.element_size);
  for (const uint32_t offset : type.reference_offsets) {  // For the heap's barriers.
    c.heap.StoreReference(copy, offset, c.heap.LoadReference(c.self(), offset));
  }
  return {.l = copy};
}

constexpr CoreMember kObjectMembers[] = {
    {"<init>()V", EmptyBody},
    {"clone()@", CloneObject},
    {"getClass()LClass;", [](CoreCall& c) { return c.Mirror(&c.heap.ClassOf(c.self())); }},
    {"hashCode()I",
     [](CoreCall& c) { return Value{.i = c.host.side_tables.IdentityHash(c.self())}; }},
    {"equals(LObject;)Z", [](CoreCall& c) { return Boolean(c.self() == c.arguments[1].l); }},
    {"toString()LString;", DescribeObject},
};

const HostClass& OwnClass(CoreCall& c) { return HostClass::From(c.ClassIn(c.self())); }

const Class* ComponentOf(CoreCall& c, const Class& type) {
  return type.name.starts_with('[') ? &c.ClassOfDescriptor(type.name.substr(1)) : nullptr;
}

std::string SimpleName(CoreCall& c, const Class& type) {
  if (const Class* component = ComponentOf(c, type)) return SimpleName(c, *component) + "[]";
  std::string name = type.name.substr(type.name.find_last_of("/$") + 1);
  return name.erase(0, name.find_first_not_of("0123456789"));  // javac numbers local classes.
}

Value DescribeMirror(CoreCall& c) {
  const HostClass& type = OwnClass(c);
  const char* kind = type.primitive ? "" : type.is_interface ? "interface " : "class ";
  return c.String(kind + WithDots(type.name));
}

Value ClassForName(CoreCall& c) {
  const std::string dotted = c.Text(c.arguments[0].l);
  if (dotted.find('/') != dotted.npos) c.Throw("ClassNotFoundException", dotted);
  std::string name = dotted;
  std::ranges::replace(name, '.', '/');
  const Result<const Class*> type = c.host.classes.Find(name);
  if (type) return NoteUse(c.thread, **type) ? c.Mirror(*type) : Value{};
  if (AJvmMayHave(c.thread, name)) c.ThrowAtLimit("ClassNotFoundException", dotted);
  c.Throw("ClassNotFoundException", dotted);
}

Value PrimitiveNamed(CoreCall& c) {
  const std::string name = c.Text(c.arguments[0].l);
  for (const char letter : std::string_view("ZBCSIJFDV")) {
    const auto type = static_cast<Type>(letter);
    if (JavaName(type) == name) return c.Mirror(&c.host.classes.Primitive(type));
  }
  c.Throw("ClassNotFoundException", name);
}

Value IsInstance(CoreCall& c) {
  Object* object = c.arguments[1].l;
  return Boolean(object && c.heap.ClassOf(object).IsSubtypeOf(OwnClass(c)));
}

constexpr CoreMember kClassMembers[] = {
    {"<record>:J"},
    {"static forName(LString;)@", ClassForName},
    {"static getPrimitiveClass(LString;)@", PrimitiveNamed},  // The JDK's boxes start with it.
    {"getName()LString;", [](CoreCall& c) { return c.String(WithDots(OwnClass(c).name)); }},
    {"getSimpleName()LString;", [](CoreCall& c) { return c.String(SimpleName(c, OwnClass(c))); }},
    {"toString()LString;", DescribeMirror},
    {"getComponentType()@", [](CoreCall& c) { return c.Mirror(ComponentOf(c, OwnClass(c))); }},
    {"getSuperclass()@",
     [](CoreCall& c) {
       return c.Mirror(OwnClass(c).is_interface ? nullptr : OwnClass(c).super_class);
     }},
    {"getClassLoader()LClassLoader;", EmptyBody},  // The boot loader.
    {"desiredAssertionStatus()Z", EmptyBody},
    {"isArray()Z", [](CoreCall& c) { return Boolean(OwnClass(c).name.starts_with('[')); }},
    {"isInterface()Z", [](CoreCall& c) { return Boolean(OwnClass(c).is_interface); }},
    {"isPrimitive()Z", [](CoreCall& c) { return Boolean(OwnClass(c).primitive.has_value()); }},
    {"isInstance(LObject;)Z", IsInstance},
    {"isAssignableFrom(@)Z",
     [](CoreCall& c) { return Boolean(c.ClassIn(c.arguments[1].l).IsSubtypeOf(OwnClass(c))); }},
    {"getMethod(LString;[@)Ljava/lang/reflect/Method;", FindReflectedMethod},
    {"getDeclaredMethod(LString;[@)Ljava/lang/reflect/Method;", FindReflectedMethod},
    {"getField(LString;)Ljava/lang/reflect/Field;", FindReflectedField},
    {"getDeclaredField(LString;)Ljava/lang/reflect/Field;", FindReflectedField},
};

constexpr CoreMember kCharSequenceMembers[] = {{"length()I"}, {"charAt(I)C"}};
constexpr CoreMember kComparableMembers[] = {{"compareTo(LObject;)I"}};
constexpr CoreMember kRunnableMembers[] = {{"run()V"}};

// javac writes calls of it, to test for null.
constexpr CoreMember kObjectsMembers[] = {{"static requireNonNull(LObject;)LObject;",
                                           [](CoreCall& c) { return Value{.l = c.object(0)}; }}};

// Libraries look these up as they start, for the streams that a program may give them.
constexpr CoreMember kInputStreamMembers[] = {
    {"<init>()V", EmptyBody}, {"read()I"}, {"read([B)I"}, {"read([BII)I"}, {"close()V"}};
constexpr CoreMember kOutputStreamMembers[] = {
    {"<init>()V", EmptyBody}, {"write(I)V"}, {"write([B)V"},
    {"write([BII)V"},         {"flush()V"},  {"close()V"}};

constexpr CoreClass kObjectClasses[] = {
    {.name = "Object", .members = kObjectMembers, .is_needed = true},
    {"Class", "Object java/io/Serializable", kClassMembers, CoreClass::kAbstract, Type::kVoid,
     true},
    {.name = "Cloneable", .form = CoreClass::kInterface, .is_needed = true},
    {.name = "java/io/Serializable", .form = CoreClass::kInterface, .is_needed = true},
    {"CharSequence", "", kCharSequenceMembers, CoreClass::kInterface, Type::kVoid, true},
    {"Comparable", "", kComparableMembers, CoreClass::kInterface},
    {"Runnable", "", kRunnableMembers, CoreClass::kInterface},
    {"java/util/Objects", "", kObjectsMembers},
    {"ClassLoader", "", {}, CoreClass::kAbstract},
    {"java/io/InputStream", "", kInputStreamMembers, CoreClass::kAbstract},
    {"java/io/OutputStream", "", kOutputStreamMembers, CoreClass::kAbstract},
};

}  // namespace

std::span<const CoreClass> ObjectClasses() { return kObjectClasses; }

}  // namespace gangway::host
