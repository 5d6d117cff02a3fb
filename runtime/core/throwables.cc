// Throwable and the standard exceptions.
#include <algorithm>
#include <cstdio>
#include <set>

#include "classes/java_text.h"
#include "core_call.h"
#include "interpreter/interpreter.h"
#include "interpreter/resolution.h"
#include "this_thread.h"

namespace gangway::host {
namespace {

Value GetMessage(CoreCall& c) {
  return {.l = c.heap.LoadReference(c.self(), c.host.core.message_offset)};
}

Value GetCause(CoreCall& c) {
  return {.l = c.heap.LoadReference(c.self(), c.host.core.cause_offset)};
}

Value InitCause(CoreCall& c) {
  if (GetCause(c).l) c.Throw("IllegalStateException", "Can't overwrite cause");
  if (c.arguments[1].l == c.self()) {
    c.Throw("IllegalArgumentException", "Self-causation not permitted");
  }
  c.heap.StoreReference(c.self(), c.host.core.cause_offset, c.arguments[1].l);
  return c.arguments[0];
}

Value PrintStackTrace(CoreCall& c) {
  const std::string text = DescribeWithCauses(c.host, c.self());
  const ScopedNative writing(c.thread);
  const os::NoCancellation no_cancellation;
  std::fwrite(text.data(), 1, text.size(), stderr);
  return {};
}

Value ThrowableText(CoreCall& c) {
  const Value message =
      c.CallVirtual("getLocalizedMessage", "()Ljava/lang/String;", {c.arguments[0]});
  const std::u16string name = ToUtf16(WithDots(c.heap.ClassOf(c.self()).name));
  return c.String(message.l ? (name + u": ").append(c.Chars(message.l)) : name);
}

// No trace is recorded, but a class's own override may do something else.
void FillInStackTrace(CoreCall& c) {
  const Class& type = c.heap.ClassOf(c.self());
  if (IsOfJdk(type.name)) return;
  HostMethod* own = c.host.classes.FindMethod(type, "fillInStackTrace", "()Ljava/lang/Throwable;");
  if (own && IsInterpreted(c.thread, *own)) c.Call(*own, {c.arguments[0]});
}

Value ConstructAssertion(CoreCall& c) {
  Object* message = c.String(TextOf(c, Type::kReference, c.arguments[1])).l;
  c.heap.StoreReference(c.self(), c.host.core.message_offset, message);
  Object* detail = c.arguments[1].l;
  return detail && c.heap.ClassOf(detail).IsSubtypeOf(*c.host.core.throwable) ? InitCause(c)
                                                                              : Value{};
}

Value ConstructSqlException(CoreCall& c) {
  c.Set(c.self(), "SQLState", kStringType, c.arguments[2]);
  if (c.member->descriptor.find(";I") != std::string::npos)
    c.Set(c.self(), "vendorCode", "I", c.arguments[3]);
  return ConstructThrowable(c);
}

#define GANGWAY_THROWABLE_CONSTRUCTORS                                          \
  {"<init>()V", ConstructThrowable}, {"<init>(LString;)V", ConstructThrowable}, \
      {"<init>(LString;LThrowable;)V", ConstructThrowable},                     \
      {"<init>(LThrowable;)V", ConstructThrowable}, {                           \
    "<init>(LString;LThrowable;ZZ)V", ConstructThrowable                        \
  }

constexpr CoreMember kThrownMembers[] = {GANGWAY_THROWABLE_CONSTRUCTORS};
constexpr CoreMember kAssertionMembers[] = {GANGWAY_THROWABLE_CONSTRUCTORS,
                                            {"<init>(LObject;)V", ConstructAssertion}};
constexpr CoreMember kLinkageMembers[] = {GANGWAY_THROWABLE_CONSTRUCTORS, {"<refusal>:Z"}};

constexpr CoreMember kSqlMembers[] = {
    GANGWAY_THROWABLE_CONSTRUCTORS,
    {"<init>(LString;LString;)V", ConstructSqlException},
    {"<init>(LString;LString;I)V", ConstructSqlException},
    {"<init>(LString;LString;LThrowable;)V", ConstructSqlException},
    {"<init>(LString;LString;ILThrowable;)V", ConstructSqlException},
    {"SQLState:LString;"},
    {"vendorCode:I"},
    {"getSQLState()LString;", [](CoreCall& c) { return c.Get(c.self(), "SQLState", kStringType); }},
    {"getErrorCode()I", [](CoreCall& c) { return c.Get(c.self(), "vendorCode", "I"); }},
};

constexpr CoreMember kTraceElementMembers[] = {
    {"equals(LObject;)Z"}, {"hashCode()I"}, {"toString()LString;"}};

constexpr CoreMember kThrowableMembers[] = {
    GANGWAY_THROWABLE_CONSTRUCTORS,
    {"detailMessage:LString;"},
    {"cause:@"},
    {"getMessage()LString;", GetMessage},
    {"getLocalizedMessage()LString;",
     [](CoreCall& c) {
       return c.CallVirtual("getMessage", "()Ljava/lang/String;", {c.arguments[0]});
     }},
    {"getCause()@", GetCause},
    {"initCause(@)@", InitCause},
    {"toString()LString;", ThrowableText},
    {"printStackTrace()V", PrintStackTrace},
    {"fillInStackTrace()@", [](CoreCall& c) { return c.arguments[0]; }},
    {"getStackTrace()[LStackTraceElement;",
     [](CoreCall& c) {
       return Value{.l = c.NewArray(c.Find("[Ljava/lang/StackTraceElement;"), 0)};
     }},
};

constexpr CoreClass Thrown(std::string_view name, std::string_view parent,
                           std::span<const CoreMember> members = kThrownMembers) {
  return {.name = name, .parents = parent, .members = members, .is_needed = true};
}

constexpr CoreClass kThrowableClasses[] = {
    {.name = "Throwable",
     .parents = "Object java/io/Serializable",
     .members = kThrowableMembers,
     .is_needed = true},
    {"StackTraceElement", "", kTraceElementMembers},
    Thrown("Error", "Throwable"),
    Thrown("AssertionError", "Error", kAssertionMembers),
    Thrown("LinkageError", "Error", kLinkageMembers),
    Thrown("ClassFormatError", "LinkageError"),
    Thrown("ExceptionInInitializerError", "LinkageError"),
    Thrown("IncompatibleClassChangeError", "LinkageError"),
    Thrown("AbstractMethodError", "IncompatibleClassChangeError"),
    Thrown("IllegalAccessError", "IncompatibleClassChangeError"),
    Thrown("InstantiationError", "IncompatibleClassChangeError"),
    Thrown("NoSuchFieldError", "IncompatibleClassChangeError"),
    Thrown("NoSuchMethodError", "IncompatibleClassChangeError"),
    Thrown("NoClassDefFoundError", "LinkageError"),
    Thrown("UnsatisfiedLinkError", "LinkageError"),
    Thrown("VerifyError", "LinkageError"),
    Thrown("VirtualMachineError", "Error"),
    Thrown("InternalError", "VirtualMachineError"),
    Thrown("OutOfMemoryError", "VirtualMachineError"),
    Thrown("StackOverflowError", "VirtualMachineError"),
    Thrown("UnknownError", "VirtualMachineError"),
    Thrown("Exception", "Throwable"),
    Thrown("CloneNotSupportedException", "Exception"),
    Thrown("InterruptedException", "Exception"),
    Thrown("ReflectiveOperationException", "Exception"),
    Thrown("ClassNotFoundException", "ReflectiveOperationException"),
    Thrown("IllegalAccessException", "ReflectiveOperationException"),
    Thrown("InstantiationException", "ReflectiveOperationException"),
    Thrown("NoSuchFieldException", "ReflectiveOperationException"),
    Thrown("NoSuchMethodException", "ReflectiveOperationException"),
    Thrown("RuntimeException", "Exception"),
    Thrown("ArithmeticException", "RuntimeException"),
    Thrown("ArrayStoreException", "RuntimeException"),
    Thrown("ClassCastException", "RuntimeException"),
    Thrown("IllegalArgumentException", "RuntimeException"),
    Thrown("NumberFormatException", "IllegalArgumentException"),
    Thrown("IllegalMonitorStateException", "RuntimeException"),
    Thrown("IllegalStateException", "RuntimeException"),
    Thrown("IndexOutOfBoundsException", "RuntimeException"),
    Thrown("ArrayIndexOutOfBoundsException", "IndexOutOfBoundsException"),
    Thrown("StringIndexOutOfBoundsException", "IndexOutOfBoundsException"),
    Thrown("NegativeArraySizeException", "RuntimeException"),
    Thrown("NullPointerException", "RuntimeException"),
    Thrown("SecurityException", "RuntimeException"),
    Thrown("UnsupportedOperationException", "RuntimeException"),
    Thrown("java/io/IOException", "Exception"),
    Thrown("java/io/EOFException", "java/io/IOException"),
    Thrown("java/io/FileNotFoundException", "java/io/IOException"),
    Thrown("java/io/InterruptedIOException", "java/io/IOException"),
    Thrown("java/io/UnsupportedEncodingException", "java/io/IOException"),
    Thrown("java/net/SocketException", "java/io/IOException"),
    Thrown("java/net/BindException", "java/net/SocketException"),
    Thrown("java/net/ConnectException", "java/net/SocketException"),
    Thrown("java/net/NoRouteToHostException", "java/net/SocketException"),
    Thrown("java/net/SocketTimeoutException", "java/io/InterruptedIOException"),
    Thrown("java/net/UnknownHostException", "java/io/IOException"),
    Thrown("java/nio/BufferOverflowException", "RuntimeException"),
    Thrown("java/nio/BufferUnderflowException", "RuntimeException"),
    Thrown("java/nio/channels/ClosedChannelException", "java/io/IOException"),
    Thrown("java/nio/charset/UnsupportedCharsetException", "IllegalArgumentException"),
    Thrown("java/sql/SQLException", "Exception", kSqlMembers),
    Thrown("java/util/NoSuchElementException", "RuntimeException"),
    Thrown("java/util/zip/DataFormatException", "Exception"),
    Thrown("java/util/zip/ZipException", "java/io/IOException"),
};

}  // namespace

std::span<const CoreClass> ThrowableClasses() { return kThrowableClasses; }

// A cause that comes alone is also the message.
Value ConstructThrowable(CoreCall& c) {
  if (!c.member->descriptor.ends_with("ZZ)V") || c.arguments.back().z) FillInStackTrace(c);
  const std::vector<std::string_view> types = TypesIn(c.member->descriptor);
  Value message = types[0] == kStringType ? c.arguments[1] : Value{};
  const size_t cause = std::ranges::find(types, "Ljava/lang/Throwable;") - types.begin() + 1;
  if (cause < c.arguments.size()) {
    if (cause == 1 && c.arguments[1].l && c.holder->name != "java/lang/ExceptionInInitializerError")
      message = c.CallVirtual("toString", "()Ljava/lang/String;", {c.arguments[1]});
    c.heap.StoreReference(c.self(), c.host.core.cause_offset, c.arguments[cause].l);
  }
  c.heap.StoreReference(c.self(), c.host.core.message_offset, message.l);
  return {};
}

// Causes may form a ring.
std::string DescribeWithCauses(const HostRuntime& host, Object* throwable) {
  std::string text;
  std::set<Object*> seen;
  while (throwable && seen.insert(throwable).second) {
    text += (text.empty() ? "" : "Caused by: ") + host.Describe(throwable) + "\n";
    if (!host.heap().ClassOf(throwable).IsSubtypeOf(*host.core.throwable)) break;
    throwable = host.heap().LoadReference(throwable, host.core.cause_offset);
  }
  return text;
}

}  // namespace gangway::host
