// Throwable and the standard exceptions.
#include <cstdio>
#include <set>

#include "core_call.h"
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

// Constructors need no bodies, as those of every exception keep the message and the cause.
constexpr CoreMember kThrowableMembers[] = {
    {"<init>()V"},
    {"<init>(LString;)V"},
    {"<init>(LString;LThrowable;)V"},
    {"<init>(LThrowable;)V"},
    {"detailMessage:LString;"},
    {"cause:@"},
    {"getMessage()LString;", GetMessage},
    {"getLocalizedMessage()LString;",
     [](CoreCall& c) {
       return c.CallVirtual("getMessage", "()Ljava/lang/String;", {c.arguments[0]});
     }},
    {"getCause()@", GetCause},
    {"initCause(@)@", InitCause},
    {"toString()LString;", [](CoreCall& c) { return c.String(c.host.Describe(c.self())); }},
    {"printStackTrace()V", PrintStackTrace},
    {"fillInStackTrace()@", [](CoreCall& c) { return c.arguments[0]; }},
    {"getStackTrace()[LStackTraceElement;",
     [](CoreCall& c) {
       return Value{.l = c.NewArray(c.Find("[Ljava/lang/StackTraceElement;"), 0)};
     }},
};

constexpr CoreClass Thrown(std::string_view name, std::string_view parent) {
  constexpr auto kConstructors = std::span(kThrowableMembers).first(4);
  return {.name = name, .parents = parent, .members = kConstructors, .is_needed = true};
}

constexpr CoreClass kThrowableClasses[] = {
    {.name = "Throwable",
     .parents = "Object java/io/Serializable",
     .members = kThrowableMembers,
     .is_needed = true},
    {"StackTraceElement"},
    Thrown("Error", "Throwable"),
    Thrown("AssertionError", "Error"),
    Thrown("LinkageError", "Error"),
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
    Thrown("java/sql/SQLException", "Exception"),
    Thrown("java/util/NoSuchElementException", "RuntimeException"),
    Thrown("java/util/zip/DataFormatException", "Exception"),
    Thrown("java/util/zip/ZipException", "java/io/IOException"),
};

}  // namespace

std::span<const CoreClass> ThrowableClasses() { return kThrowableClasses; }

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
