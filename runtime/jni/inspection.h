// The functions of the inspected table: each checks and logs a call of a plain one.
#pragma once

#include <jni.h>

#include <algorithm>
#include <atomic>
#include <functional>
#include <span>
#include <string_view>
#include <type_traits>

#include "jni_value.h"

namespace gangway::host {

struct JniRule;

struct JniFunction {
  const char* name;
  const char* logged_name = name;              // A call's has the V or A of its form.
  std::atomic<const JniRule*> rule = nullptr;  // Found at the first checked call.
};

// For these, zero means success.
constexpr bool ReturnsStatus(std::string_view function) {
  constexpr std::string_view kNames[] = {
      "EnsureLocalCapacity", "GetJavaVM", "MonitorEnter", "MonitorExit",      "PushLocalFrame",
      "RegisterNatives",     "Throw",     "ThrowNew",     "UnregisterNatives"};
  return std::ranges::find(kNames, function) != std::end(kNames);
}

// JNI_OK if `call` ran and its result stands.
jint InspectCall(JNIEnv* env, JniFunction& function, std::span<const JniValue> arguments,
                 const std::function<JniValue()>& call);

template <typename Call>
auto Inspect(JNIEnv* env, JniFunction& function, std::span<const JniValue> arguments, Call call) {
  using R = decltype(call());
  if constexpr (std::is_void_v<R>) {
    auto run = [&] { return call(), JniValue(); };
    InspectCall(env, function, arguments, std::ref(run));
  } else {
    R result = R();
    auto run = [&] { return JniValue::Of(result = call()); };
    const jint status = InspectCall(env, function, arguments, std::ref(run));
    if constexpr (std::is_same_v<R, jint>) {
      if (status != JNI_OK && ReturnsStatus(function.name)) return status;
    }
    return status == JNI_OK ? result : R();
  }
}

}  // namespace gangway::host
