// Reflected methods, constructors and fields. Each holds its JNI ID.

#include "classes/java_text.h"
#include "core_call.h"
#include "interpreter/interpreter.h"

namespace gangway::host {
namespace {

Object* NewReflected(CoreCall& c, std::string_view class_name, const void* id) {
  Object* reflected = c.New(c.Find(class_name));
  c.Set(reflected, "<id>", "J", {reinterpret_cast<uintptr_t>(id)});
  return reflected;
}

const HostMethod& OwnMethod(CoreCall& c) {
  return *static_cast<HostMethod*>(ReflectedId(c, c.self(), "java/lang/reflect/Executable"));
}

const Field& OwnField(CoreCall& c) {
  return *static_cast<Field*>(ReflectedId(c, c.self(), "java/lang/reflect/Field"));
}

std::string DescriptorOf(const Class& type) {
  if (const auto primitive = HostClass::From(type).primitive)
    return {static_cast<char>(*primitive)};
  return type.name.starts_with('[') ? type.name : "L" + type.name + ";";
}

Value ParameterTypes(CoreCall& c) {
  const std::vector<std::string_view> types = TypesIn(OwnMethod(c).declaration.descriptor);
  const Rooted array(c.thread, c.NewArray(c.Find("[Ljava/lang/Class;"), types.size() - 1));
  for (size_t i = 0; i + 1 < types.size(); ++i) {
    Object* mirror = c.Mirror(&c.ClassOfDescriptor(types[i])).l;
    c.heap.StoreReference(array.get(), i * sizeof(void*), mirror);
  }
  return {.l = array.get()};
}

Value MethodName(CoreCall& c) {
  const HostMethod& method = OwnMethod(c);
  return c.String(method.is_initializer ? WithDots(method.holder.name) : method.declaration.name);
}

Value ReturnType(CoreCall& c) {
  return c.Mirror(&c.ClassOfDescriptor(TypesIn(OwnMethod(c).declaration.descriptor).back()));
}

// The class itself for getDeclared..., and otherwise all that it inherits from too.
std::vector<const Class*> ClassesToSearch(CoreCall& c) {
  const Class& own = c.ClassIn(c.self());
  if (c.member->name.starts_with("getDeclared")) return {&own};
  std::vector<const Class*> types;
  for (const Class* type = &own; type; type = type->super_class) types.push_back(type);
  types.insert(types.end(), own.interfaces.begin(), own.interfaces.end());
  return types;
}

// Without its class file, a class of the JDK's has only some of its members. But a search up
// through the super classes must be able to end at Object.
[[noreturn]] void ThrowMissing(CoreCall& c, std::string_view error_class, std::string_view member) {
  const std::string& name = c.ClassIn(c.self()).name;
  if (name != "java/lang/Object" && AJvmMayHave(c.thread, name))
    c.ThrowAtLimit(error_class, member);
  c.Throw(error_class, member);
}

Value NewArrayOf(CoreCall& c) {
  const std::string element = DescriptorOf(c.ClassIn(c.arguments[0].l));
  if (element == "V") c.Throw("IllegalArgumentException", "there are no arrays of void");
  return {.l = c.thread.NewArray(c.ClassOfDescriptor("[" + element), c.arguments[1].i)};
}

// The JDK's collections make their arrays with it.
constexpr CoreMember kArrayMembers[] = {{"static newInstance(LClass;I)LObject;", NewArrayOf}};

constexpr CoreMember kAccessibleMembers[] = {
    {"<id>:J"}, {"setAccessible(Z)V", EmptyBody},  // Everything is.
};

constexpr CoreMember kExecutableMembers[] = {
    {"getName()LString;", MethodName},
    {"getDeclaringClass()LClass;", [](CoreCall& c) { return c.Mirror(&OwnMethod(c).holder); }},
    {"getParameterTypes()[LClass;", ParameterTypes},
    {"getParameterCount()I",
     [](CoreCall& c) {
       return Value{.i = static_cast<jint>(OwnMethod(c).call_shape.parameters().size())};
     }},
};

Value IsSameMember(CoreCall& c) {
  Object* other = c.arguments[1].l;
  return Boolean(other && &c.heap.ClassOf(other) == &c.heap.ClassOf(c.self()) &&
                 c.Get(other, "<id>", "J").bits == c.Get(c.self(), "<id>", "J").bits);
}

// A constructor has all but the first.
constexpr CoreMember kMethodMembers[] = {
    {"getReturnType()LClass;", ReturnType},
    {"equals(LObject;)Z", IsSameMember},
    {"hashCode()I"},
    {"toString()LString;"},
};

constexpr CoreMember kFieldMembers[] = {
    {"equals(LObject;)Z", IsSameMember},
    {"hashCode()I"},
    {"toString()LString;"},
    {"getName()LString;", [](CoreCall& c) { return c.String(OwnField(c).selector->name); }},
    {"getDeclaringClass()LClass;", [](CoreCall& c) { return c.Mirror(OwnField(c).owner); }},
    {"getType()LClass;",
     [](CoreCall& c) { return c.Mirror(&c.ClassOfDescriptor(OwnField(c).selector->descriptor)); }},
};

constexpr CoreClass kReflectionClasses[] = {
    {"java/lang/reflect/Array", "", kArrayMembers},
    {"java/lang/reflect/AccessibleObject", "", kAccessibleMembers},
    {"java/lang/reflect/Executable", "java/lang/reflect/AccessibleObject", kExecutableMembers,
     CoreClass::kAbstract},
    {"java/lang/reflect/Method", "java/lang/reflect/Executable", kMethodMembers},
    {"java/lang/reflect/Constructor", "java/lang/reflect/Executable",
     std::span(kMethodMembers).subspan(1)},
    {"java/lang/reflect/Field", "java/lang/reflect/AccessibleObject", kFieldMembers},
};

}  // namespace

std::span<const CoreClass> ReflectionClasses() { return kReflectionClasses; }

Object* Reflect(CoreCall& call, HostMethod& method) {
  return NewReflected(
      call, method.is_initializer ? "java/lang/reflect/Constructor" : "java/lang/reflect/Method",
      &method);
}

Object* Reflect(CoreCall& call, Field& field) {
  call.Prepare(field);
  return NewReflected(call, "java/lang/reflect/Field", &field);
}

void* ReflectedId(CoreCall& call, Object* reflected, std::string_view class_name) {
  const Class& type = call.heap.ClassOf(call.NotNull(reflected));
  const uint64_t id =
      type.IsSubtypeOf(call.Find(class_name)) ? call.Get(reflected, "<id>", "J").bits : 0;
  if (id != 0) return reinterpret_cast<void*>(static_cast<uintptr_t>(id));
  call.Throw("IllegalArgumentException",
             "this " + type.name + " is no " + std::string(class_name) + " of a member");
}

Value FindReflectedMethod(CoreCall& call) {
  const std::string name = call.Text(call.arguments[1].l);
  std::string parameters = "(";
  if (Object* types = call.arguments[2].l) {
    const size_t size = call.Elements(types, Type::kReference).size();
    for (size_t offset = 0; offset < size; offset += sizeof(void*)) {
      parameters += DescriptorOf(call.ClassIn(call.heap.LoadReference(types, offset)));
    }
  }
  parameters += ")";
  for (const Class* type : ClassesToSearch(call)) {
    for (HostMethod* method : call.host.classes.MethodsOf(*type)) {
      if (method->declaration.name == name && !method->is_initializer &&
          method->declaration.descriptor.starts_with(parameters)) {
        return {.l = Reflect(call, *method)};
      }
    }
  }
  ThrowMissing(call, "NoSuchMethodException",
               WithDots(call.ClassIn(call.self()).name) + "." + name + parameters);
}

Value FindReflectedField(CoreCall& call) {
  const std::string name = call.Text(call.arguments[1].l);
  for (const Class* type : ClassesToSearch(call)) {
    for (Field* field : call.host.classes.FieldsOf(*type)) {
      if (field->selector->name == name) return {.l = Reflect(call, *field)};
    }
  }
  ThrowMissing(call, "NoSuchFieldException", name);
}

}  // namespace gangway::host
