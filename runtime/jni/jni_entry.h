// What every JNI function shares: the way in from native code, and checks of its arguments.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <new>
#include <string_view>
#include <type_traits>

#include "host_runtime.h"
#include "inspection.h"
#include "jni_tables.h"
#include "threads/host_thread.h"

namespace gangway::host {

template <size_t kSize>
struct JniName {
  constexpr JniName(const char (&name)[kSize]) { std::copy_n(name, kSize, text); }
  char text[kSize]{};
};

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

template <typename R, typename... Args>
[[gnu::noinline]] R InspectPlain(JniFunction& function, R (*plain)(JNIEnv*, Args...), JNIEnv* env,
                                 Args... args) {
  const std::array<JniValue, sizeof...(Args)> values = {JniValue::Of(args)...};
  return Inspect(env, function, values, [&] { return plain(env, args...); });
}

// Turns a function of a runnable thread into slots of the JNIEnv tables.
template <JniName kName, auto kFunction>
struct JniEntry;

template <JniName kName, typename R, typename... Args, R (*kFunction)(HostThread&, Args...)>
struct JniEntry<kName, kFunction> {
  static R Call(JNIEnv* env, Args... args) {
    HostThread& thread = HostThread::From(env);
    const ScopedRunnable runnable(thread);
    try {
      return kFunction(thread, args...);
    } catch (const std::bad_alloc&) {
      thread.RaiseOutOfMemory();
      if constexpr (ReturnsStatus(kName.text)) return JNI_ENOMEM;
      return R();
    }
  }

  static R Inspected(JNIEnv* env, Args... args) {
    static constinit JniFunction function = {kName.text};
    return InspectPlain(function, Call, env, args...);
  }
};

// For a function whose inspected form is set apart.
#define GANGWAY_JNI_SLOT(name, ...)                           \
  tables.attached.name = tables.inspected.name = __VA_ARGS__; \
  tables.detached.name = DoNothing<ReturnsStatus(#name)>
#define GANGWAY_JNI_AS(name, ...)                             \
  GANGWAY_JNI_SLOT(name, JniEntry<#name, __VA_ARGS__>::Call); \
  tables.inspected.name = JniEntry<#name, __VA_ARGS__>::Inspected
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
[[gnu::cold]] std::nullptr_t RaiseNull(HostThread& thread);
[[gnu::cold]] std::nullptr_t RaiseWrongType(HostThread& thread, Object* object,
                                            std::string_view wanted);
const Class* RequireClass(HostThread& thread, jclass handle);

inline Object* RequireObject(HostThread& thread, jobject handle) {
  Object* const object = thread.Get(handle);
  return object ? object : RaiseNull(thread);
}

template <typename Accept>
Object* RequireThat(HostThread& thread, jobject handle, const char* wanted, Accept accept) {
  Object* const object = RequireObject(thread, handle);
  if (!object || accept(thread.heap().ClassOf(object))) return object;
  return RaiseWrongType(thread, object, wanted);
}

// For arrays and strings, which may be the null of a check above.
[[gnu::cold]] bool RaiseOutOfRange(HostThread& thread, Object* object, jsize start, jsize count);
inline bool CheckRange(HostThread& thread, Object* object, jsize start, jsize count) {
  if (!object) return false;
  return (start >= 0 && count >= 0 && start <= thread.heap().Length(object) - count) ||
         RaiseOutOfRange(thread, object, start, count);
}

// The critical sections of both, in jni_arrays.cc. The object may be null.
void* BeginCritical(HostThread& thread, Object* object, jboolean* is_copy);
void EndCritical(HostThread& thread, const char* function, Object* object);

}  // namespace gangway::host
