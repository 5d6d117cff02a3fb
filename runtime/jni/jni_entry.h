// What every JNI function shares: the way in from native code, and checks of its arguments.
#pragma once

#include <algorithm>
#include <new>
#include <string_view>
#include <type_traits>

#include "checked_jni.h"
#include "host_runtime.h"
#include "jni_tables.h"
#include "threads/host_thread.h"

namespace gangway::host {

template <size_t kSize>
struct JniName {
  constexpr JniName(const char (&name)[kSize]) { std::copy_n(name, kSize, text); }
  char text[kSize]{};
};

template <typename T>
jobject HandleOrNull(T argument) {
  if constexpr (std::is_convertible_v<T, jobject>) {
    return argument;
  } else {
    return nullptr;
  }
}

// For these, zero means success.
constexpr bool ReturnsStatus(std::string_view function) {
  constexpr std::string_view kNames[] = {
      "EnsureLocalCapacity", "GetJavaVM", "MonitorEnter", "MonitorExit",      "PushLocalFrame",
      "RegisterNatives",     "Throw",     "ThrowNew",     "UnregisterNatives"};
  return std::ranges::find(kNames, function) != std::end(kNames);
}

// A slot of the detached table.
template <bool kReturnsStatus, typename R, typename... Args>
R DoNothing(Args...) {
  if constexpr (kReturnsStatus) return JNI_ERR;
  return R();
}

template <bool kReturnsStatus, typename R, typename... Args>
R DoNothing(Args..., ...) {
  return R();
}

// Turns a function of a runnable thread into a slot of the JNIEnv table.
template <JniName kName, auto kFunction>
struct JniEntry;

template <JniName kName, typename R, typename... Args, R (*kFunction)(HostThread&, Args...)>
struct JniEntry<kName, kFunction> {
  static R Call(JNIEnv* env, Args... args) {
    HostThread& thread = HostThread::From(env);
    if (thread.checked() && !CheckThread(thread, kName.text)) [[unlikely]] {
      return R();
    }
    const ScopedRunnable runnable(thread);
    try {
      if (thread.checked() && !CheckCall(thread, kName.text, {HandleOrNull(args)...}))
          [[unlikely]] {
        return R();
      }
      return kFunction(thread, args...);
    } catch (const std::bad_alloc&) {
      thread.RaiseOutOfMemory();
      if constexpr (ReturnsStatus(kName.text)) return JNI_ENOMEM;
      return R();
    }
  }
};

#define GANGWAY_JNI_SLOT(name, ...)   \
  tables.attached.name = __VA_ARGS__; \
  tables.detached.name = DoNothing<ReturnsStatus(#name)>
#define GANGWAY_JNI_AS(name, ...) GANGWAY_JNI_SLOT(name, JniEntry<#name, __VA_ARGS__>::Call)
#define GANGWAY_JNI(name) GANGWAY_JNI_AS(name, name)

// The name in function names, the C type and the Type.
#define GANGWAY_EACH_PRIMITIVE(apply)       \
  apply(Boolean, jboolean, Type::kBoolean); \
  apply(Byte, jbyte, Type::kByte);          \
  apply(Char, jchar, Type::kChar);          \
  apply(Short, jshort, Type::kShort);       \
  apply(Int, jint, Type::kInt);             \
  apply(Long, jlong, Type::kLong);          \
  apply(Float, jfloat, Type::kFloat);       \
  apply(Double, jdouble, Type::kDouble)

// Where a JVM would crash or corrupt its heap, these raise an exception and return null.
Object* RequireObject(HostThread& thread, jobject handle);
const Class* RequireClass(HostThread& thread, jclass handle);
std::nullptr_t RaiseWrongType(HostThread& thread, Object* object, std::string_view wanted);

}  // namespace gangway::host
