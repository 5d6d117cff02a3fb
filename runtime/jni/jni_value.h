// An argument or a result of any JNI function, for the log and for checked mode.
#pragma once

#include <jni.h>

#include <cstdint>
#include <type_traits>

namespace gangway::host {

struct JniValue {
  enum Kind : uint8_t {
    kVoid,
    kBoolean,
    kInteger,
    kFloat,
    kDouble,
    kText,
    kHandle,
    kMethod,
    kField,
    kAddress
  };

  template <typename T>
  static JniValue Of(T value) {
    if constexpr (std::is_pointer_v<T>) {
      return {std::is_convertible_v<T, jobject> ? kHandle
              : std::is_same_v<T, const char*>  ? kText
              : std::is_same_v<T, jmethodID>    ? kMethod
              : std::is_same_v<T, jfieldID>     ? kField
                                                : kAddress,
              value};
    } else if constexpr (std::is_floating_point_v<T>) {
      return {.kind = std::is_same_v<T, float> ? kFloat : kDouble, .real = value};
    } else {
      return {.kind = std::is_same_v<T, jboolean> ? kBoolean : kInteger, .integer = value};
    }
  }

  jobject handle() const { return static_cast<jobject>(const_cast<void*>(pointer)); }
  const char* text() const { return static_cast<const char*>(pointer); }

  Kind kind = kVoid;
  const void* pointer = nullptr;
  int64_t integer = 0;
  double real = 0;
};

}  // namespace gangway::host
