// The lines of Options::on_jni_call.
#pragma once

#include <jni.h>

#include <cstdint>
#include <initializer_list>
#include <string>
#include <type_traits>

#include <gangway/method.h>

namespace gangway::host {

class HostThread;

// An argument or a result of a JNI function.
struct LoggedValue {
  enum Kind : uint8_t {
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

  static LoggedValue Of(Type type, const jvalue& value);
  template <typename T>
  static LoggedValue Of(T value) {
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

  Kind kind;
  const void* pointer = nullptr;
  int64_t integer = 0;
  double real = 0;
};

// One call. Its arguments are described at once, since it may delete them, and the line is given
// out at its end. The thread may be in either state. If memory runs out, the line is lost.
class LoggedCall {
 public:
  LoggedCall(HostThread& thread, const char* function,
             std::initializer_list<LoggedValue> arguments);

  void Add(const LoggedValue& argument);

  // Makes the call.
  template <typename Call>
  auto Run(Call call) {
    if constexpr (std::is_void_v<decltype(call())>) {
      call();
      End(nullptr);
    } else {
      const auto result = call();
      const LoggedValue value = LoggedValue::Of(result);
      End(&value);
      return result;
    }
  }

 private:
  template <typename Write>
  void Extend(Write write);
  void End(const LoggedValue* result);

  HostThread& thread_;
  bool is_on_;
  bool had_exception_ = false;
  std::string line_;
};

}  // namespace gangway::host
