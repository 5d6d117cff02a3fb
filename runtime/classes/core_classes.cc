// The part of the Java class library that the runtime and most JNI libraries take for granted.
#include "class_table.h"
#include "host_runtime.h"
#include "java_text.h"
#include "threads/host_thread.h"

namespace gangway::host {
namespace {

struct Subclass {
  const char* name;
  const char* parent;
};

// Names with no package are in java/lang.
constexpr Subclass kThrowables[] = {
    {"Error", "Throwable"},
    {"AssertionError", "Error"},
    {"LinkageError", "Error"},
    {"ExceptionInInitializerError", "LinkageError"},
    {"IncompatibleClassChangeError", "LinkageError"},
    {"AbstractMethodError", "IncompatibleClassChangeError"},
    {"NoSuchFieldError", "IncompatibleClassChangeError"},
    {"NoSuchMethodError", "IncompatibleClassChangeError"},
    {"NoClassDefFoundError", "LinkageError"},
    {"UnsatisfiedLinkError", "LinkageError"},
    {"VirtualMachineError", "Error"},
    {"InternalError", "VirtualMachineError"},
    {"OutOfMemoryError", "VirtualMachineError"},
    {"StackOverflowError", "VirtualMachineError"},
    {"UnknownError", "VirtualMachineError"},
    {"Exception", "Throwable"},
    {"InterruptedException", "Exception"},
    {"ReflectiveOperationException", "Exception"},
    {"ClassNotFoundException", "ReflectiveOperationException"},
    {"InstantiationException", "ReflectiveOperationException"},
    {"RuntimeException", "Exception"},
    {"ArithmeticException", "RuntimeException"},
    {"ArrayStoreException", "RuntimeException"},
    {"ClassCastException", "RuntimeException"},
    {"IllegalArgumentException", "RuntimeException"},
    {"NumberFormatException", "IllegalArgumentException"},
    {"IllegalMonitorStateException", "RuntimeException"},
    {"IllegalStateException", "RuntimeException"},
    {"IndexOutOfBoundsException", "RuntimeException"},
    {"ArrayIndexOutOfBoundsException", "IndexOutOfBoundsException"},
    {"StringIndexOutOfBoundsException", "IndexOutOfBoundsException"},
    {"NegativeArraySizeException", "RuntimeException"},
    {"NullPointerException", "RuntimeException"},
    {"SecurityException", "RuntimeException"},
    {"UnsupportedOperationException", "RuntimeException"},
    {"java/io/IOException", "Exception"},
    {"java/io/EOFException", "java/io/IOException"},
    {"java/io/FileNotFoundException", "java/io/IOException"},
    {"java/sql/SQLException", "Exception"},
};

std::string Qualified(std::string_view name) {
  return (name.find('/') == std::string_view::npos ? "java/lang/" : "") + std::string(name);
}

void Require(const Status& status) {
  if (!status) Fatal(status.error().message);
}

void DescribeCoreClasses(ClassTable& classes) {
  const std::string serializable = "java/io/Serializable";
  const std::initializer_list<ClassDescription> descriptions = {
      {.name = "java/lang/Object"},
      {.name = "java/lang/Cloneable", .is_interface = true},
      {.name = "java/lang/CharSequence", .is_interface = true},
      {.name = serializable, .is_interface = true},
      {.name = "java/lang/Class", .fields = {{"(record)", "J"}}, .is_abstract = true},
      {.name = "java/lang/String", .interfaces = {serializable, "java/lang/CharSequence"}},
      {.name = "java/lang/Throwable",
       .interfaces = {serializable},
       .fields = {{"detailMessage", "Ljava/lang/String;"}, {"cause", "Ljava/lang/Throwable;"}}},
      {.name = "java/nio/Buffer",
       .fields = {{"address", "J"}, {"capacity", "I"}},
       .is_abstract = true},
      {.name = "java/nio/ByteBuffer", .super_class = "java/nio/Buffer", .is_abstract = true},
      {.name = "java/nio/DirectByteBuffer", .super_class = "java/nio/ByteBuffer"},
  };
  for (const ClassDescription& description : descriptions) Require(classes.Add(description));
  for (const Subclass& type : kThrowables) {
    Require(classes.Add({.name = Qualified(type.name), .super_class = Qualified(type.parent)}));
  }
}

using Arguments = std::span<Value>;

const CoreClasses& Core(Thread& thread) { return HostThread::From(thread).host().core; }

Value ConstructThrowable(Thread& thread, Arguments arguments) {
  Heap& heap = thread.runtime().heap();
  const uint32_t offsets[] = {Core(thread).message_offset, Core(thread).cause_offset};
  for (size_t i = 1; i < arguments.size(); ++i) {
    heap.StoreReference(arguments[0].l, offsets[i - 1], arguments[i].l);
  }
  return {};
}

Value GetMessage(Thread& thread, Arguments self) {
  return {.l = thread.runtime().heap().LoadReference(self[0].l, Core(thread).message_offset)};
}

Value GetCause(Thread& thread, Arguments self) {
  return {.l = thread.runtime().heap().LoadReference(self[0].l, Core(thread).cause_offset)};
}

Value DescribeThrowable(Thread& thread, Arguments self) {
  return {.l = thread.NewString(thread.runtime().Describe(self[0].l))};
}

Value GetClass(Thread& thread, Arguments self) {
  return {.l = thread.Mirror(thread.runtime().heap().ClassOf(self[0].l))};
}

Value GetName(Thread& thread, Arguments self) {
  const Class* type = HostThread::From(thread).host().ClassOfMirror(self[0].l);
  return {.l = type ? thread.NewString(WithDots(type->name)) : nullptr};
}

Value GetLength(Thread& thread, Arguments self) {
  return {.i = thread.runtime().heap().Length(self[0].l)};
}

void DefineCoreMethods(ClassTable& classes) {
  auto define = [&](const char* type, const char* name, const char* descriptor,
                    Value (*body)(Thread&, Arguments)) {
    const auto defined = classes.Define({Qualified(type), name, descriptor}, body);
    if (!defined) Fatal(defined.error().message);
  };
  auto define_constructors = [&](const char* type) {
    define(type, "<init>", "()V", ConstructThrowable);
    define(type, "<init>", "(Ljava/lang/String;)V", ConstructThrowable);
    define(type, "<init>", "(Ljava/lang/String;Ljava/lang/Throwable;)V", ConstructThrowable);
  };
  define("Object", "<init>", "()V", [](Thread&, Arguments) { return Value{}; });
  define("Object", "getClass", "()Ljava/lang/Class;", GetClass);
  define("Class", "getName", "()Ljava/lang/String;", GetName);
  define("String", "length", "()I", GetLength);
  define("Throwable", "getMessage", "()Ljava/lang/String;", GetMessage);
  define("Throwable", "getCause", "()Ljava/lang/Throwable;", GetCause);
  define("Throwable", "toString", "()Ljava/lang/String;", DescribeThrowable);
  define_constructors("Throwable");
  for (const Subclass& type : kThrowables) define_constructors(type.name);
}

}  // namespace

CoreClasses DefineCoreClasses(ClassTable& classes) {
  DescribeCoreClasses(classes);
  HostClass& string = HostClass::From(**classes.Find("java/lang/String"));
  string.element_type = Type::kChar;
  string.element_size = sizeof(char16_t);
  DefineCoreMethods(classes);

  std::map<Type, const Class*> primitive_arrays;
  for (const char element : std::string_view("ZBCSIJFD")) {
    primitive_arrays[static_cast<Type>(element)] = *classes.Find(std::string{'[', element});
  }
  const Class& throwable = **classes.Find("java/lang/Throwable");
  const Class& buffer = **classes.Find("java/nio/DirectByteBuffer");
  return {
      .mirror = *classes.Find("java/lang/Class"),
      .string = &string,
      .throwable = &throwable,
      .direct_buffer = &buffer,
      .message_offset = classes.FindField(throwable, "detailMessage", "Ljava/lang/String;")->offset,
      .cause_offset = classes.FindField(throwable, "cause", "Ljava/lang/Throwable;")->offset,
      .address_offset = classes.FindField(buffer, "address", "J")->offset,
      .capacity_offset = classes.FindField(buffer, "capacity", "I")->offset,
      .primitive_arrays = std::move(primitive_arrays),
  };
}

}  // namespace gangway::host
