// JNI's exceptions.
#include <cstdio>
#include <string>

#include "classes/java_text.h"
#include "core/core_call.h"
#include "interpreter/interpreter.h"
#include "jni_entry.h"
#include "this_thread.h"

namespace gangway::host {
namespace {

jint Throw(HostThread& thread, jthrowable handle) {
  Object* object = RequireThat(thread, handle, "java/lang/Throwable", [&](const Class& type) {
    return type.IsSubtypeOf(*thread.host().core.throwable);
  });
  if (!object) return JNI_ERR;
  thread.SetException(object);
  return JNI_OK;
}

// A class that has no such constructor still gets its message.
jint ThrowNew(HostThread& thread, jclass handle, const char* message) {
  const Class* type = RequireClass(thread, handle);
  if (!type) return JNI_ERR;
  if (!type->IsSubtypeOf(*thread.host().core.throwable)) {
    thread.Raise("java/lang/IllegalArgumentException", type->name + " is not a Throwable");
    return JNI_ERR;
  }
  const ClassTable& classes = thread.host().classes;
  HostMethod* constructor = message ? nullptr : classes.FindMethod(*type, "<init>", "()V");
  if (!constructor) constructor = classes.FindMethod(*type, "<init>", "(Ljava/lang/String;)V");
  thread.SetException(nullptr);
  const Rooted text(thread, message ? thread.NewString(message) : nullptr);
  if (thread.exception()) return JNI_ERR;
  const Rooted throwable(thread, thread.NewThrowable(*type, text.get()));
  if (throwable.get() && constructor) {
    Value arguments[] = {{.l = throwable.get()}, {.l = text.get()}};
    thread.InvokeFromNative(*constructor, {arguments, constructor->call_shape.arguments().size()});
  }
  if (thread.exception()) return JNI_ERR;
  thread.SetException(throwable.get());
  return JNI_OK;
}

// Null would say that there is none.
jthrowable ExceptionOccurred(HostThread& thread) {
  jobject handle = nullptr;
  if (!IfMemoryAllows([&] { handle = thread.AddLocal(thread.exception()); })) {
    thread.RaiseOutOfMemory();
    handle = thread.host().OutOfMemoryHandle();
  }
  return static_cast<jthrowable>(handle);
}

jboolean ExceptionCheck(HostThread& thread) { return thread.exception() != nullptr; }

void ExceptionClear(HostThread& thread) {
  if (thread.exception()) ReportIfRefusal(thread);
  thread.SetException(nullptr);
}

std::string DescribePending(HostThread& thread) {
  std::string text = "Exception in thread \"" + thread.name() + "\" " +
                     DescribeWithCauses(thread.host(), thread.exception());
  thread.Walk([&](const StackFrame& frame) {
    if (frame.method) text += "\tseen in " + ToString(frame.method->method()) + "\n";
    return true;
  });
  return text;
}

void ExceptionDescribe(HostThread& thread) {
  if (!thread.exception()) return;
  if (thread.checked()) ReportIfRefusal(thread);
  std::string described;
  const std::string_view text = IfMemoryAllows([&] { described = DescribePending(thread); })
                                    ? std::string_view(described)
                                    : "Exception, with no memory to describe it\n";
  thread.SetException(nullptr);
  const ScopedNative writing(thread);
  const os::NoCancellation no_cancellation;
  std::fwrite(text.data(), 1, text.size(), stderr);
}

void FatalError(HostThread& thread, const char* message) {
  IfMemoryAllows([&] {
    const MethodRecord* method = thread.InnermostMethod();
    Fatal("fatal error" + (method ? " in " + ToString(method->method()) : "") + ": " +
          FromJniName(message));
  });
  Fatal(message ? message : "fatal error");
}

}  // namespace

void AddExceptionFunctions(JniTables& tables) {
  GANGWAY_JNI(Throw);
  GANGWAY_JNI(ThrowNew);
  GANGWAY_JNI(ExceptionOccurred);
  GANGWAY_JNI(ExceptionCheck);
  GANGWAY_JNI(ExceptionClear);
  GANGWAY_JNI(ExceptionDescribe);
  GANGWAY_JNI(FatalError);
  tables.detached.FatalError = [](JNIEnv*, const char* text) {
    Fatal(text ? text : "fatal error");
  };
}

}  // namespace gangway::host
