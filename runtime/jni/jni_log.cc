#include "jni_log.h"

#include <cerrno>
#include <charconv>
#include <cstring>
#include <functional>

#include "classes/java_text.h"
#include "jni_entry.h"
#include "text.h"
#include "this_thread.h"

namespace gangway::host {
namespace {

constexpr size_t kLoggedLength = 200;  // Of a text.

std::string LoggedNumber(auto number, auto... base) {
  char text[32];
  return {text, std::to_chars(text, std::end(text), number, base...).ptr};
}

std::string LoggedAddress(const void* address) {
  return "0x" + LoggedNumber(reinterpret_cast<uintptr_t>(address), 16);
}

template <typename View>
std::string LoggedText(View text, auto to_utf8) {
  return '"' + OneLine(to_utf8(text.substr(0, kLoggedLength))) +
         (text.size() > kLoggedLength ? "\"..." : "\"");
}

std::string LoggedHandle(HostThread& thread, jobject handle) {
  if (!thread.IsLive(handle)) return "stale " + LoggedAddress(handle);
  Object* const object = thread.Get(handle);
  if (!object) return "null";
  const HostRuntime& runtime = thread.host();
  if (const Class* mirrored = runtime.ClassOfMirror(object))
    return "class " + OneLine(mirrored->name);
  const Class& type = thread.heap().ClassOf(object);
  if (&type == runtime.core.string) return "String " + LoggedText(runtime.Chars(object), ToUtf8);
  if (!type.name.starts_with('[')) return OneLine(type.name);
  return OneLine(type.name) + "{" + std::to_string(thread.heap().Length(object)) + "}";
}

std::string LoggedField(const Field& field) {
  return OneLine(field.owner->name + "." + field.selector->name);
}

std::string LoggedPointer(HostThread& thread, const JniValue& value) {
  const void* const pointer = value.pointer;
  const bool is_id = value.kind == JniValue::kMethod || value.kind == JniValue::kField;
  if (is_id && thread.checked() && !thread.host().ledger.Knows(value))
    return LoggedAddress(pointer);
  switch (value.kind) {
    case JniValue::kText: {
      const auto* const text = value.text();
      return LoggedText(std::string_view(text, strnlen(text, kLoggedLength + 1)), std::identity());
    }
    case JniValue::kHandle: return LoggedHandle(thread, value.handle());
    case JniValue::kMethod: {
      const Method& method = static_cast<const HostMethod*>(pointer)->declaration;
      return OneLine(method.class_name + "." + method.name + method.descriptor);
    }
    case JniValue::kField: return LoggedField(*static_cast<const Field*>(pointer));
    default: return LoggedAddress(pointer);
  }
}

std::string Logged(HostThread& thread, const JniValue& value) {
  switch (value.kind) {
    case JniValue::kBoolean: return value.integer != 0 ? "true" : "false";
    case JniValue::kInteger: return std::to_string(value.integer);
    case JniValue::kFloat: return LoggedNumber(static_cast<float>(value.real));
    case JniValue::kDouble: return LoggedNumber(value.real);
    default: return value.pointer ? LoggedPointer(thread, value) : "null";
  }
}

}  // namespace

// Another thread's JNIEnv is left alone.
LoggedCall::LoggedCall(HostThread& thread, const char* function,
                       std::span<const JniValue> arguments)
    : thread_(thread), is_on_(thread.host().options.on_jni_call && &thread == Thread::Current()) {
  Extend([&] {
    had_exception_ = thread.exception() != nullptr;
    line_ = std::string(function) + "(";
    for (const JniValue& argument : arguments) {
      line_ += (line_.ends_with('(') ? "" : ", ") + Logged(thread, argument);
    }
  });
}

template <typename Write>
void LoggedCall::Extend(Write write) {
  if (!is_on_) return;
  const ScopedRunnable runnable(thread_);
  is_on_ = IfMemoryAllows(write);
}

void LoggedCall::End(const JniValue& result) {
  const int saved_errno = errno;
  Extend([&] {
    line_ += ')';
    if (thread_.exception() && !had_exception_) {
      line_ += " throws " + OneLine(thread_.host().Describe(thread_.exception()));
    } else if (result.kind != JniValue::kVoid) {
      line_ += " = " + Logged(thread_, result);
    }
  });
  if (is_on_) {
    const os::NoCancellation no_cancellation;
    IfMemoryAllows([&] { thread_.host().options.on_jni_call(line_); });
  }
  errno = saved_errno;
}

}  // namespace gangway::host
