#include "jni_log.h"

#include <cerrno>
#include <charconv>
#include <cstdarg>
#include <cstring>
#include <functional>

#include "classes/java_text.h"
#include "jni_entry.h"
#include "no_cancellation.h"
#include "text.h"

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

std::string LoggedPointer(HostThread& thread, LoggedValue::Kind kind, const void* pointer) {
  switch (kind) {
    case LoggedValue::kText: {
      const auto* const text = static_cast<const char*>(pointer);
      return LoggedText(std::string_view(text, strnlen(text, kLoggedLength + 1)), std::identity());
    }
    case LoggedValue::kHandle:
      return LoggedHandle(thread, static_cast<jobject>(const_cast<void*>(pointer)));
    case LoggedValue::kMethod: {
      const Method& method = static_cast<const HostMethod*>(pointer)->declaration;
      return OneLine(method.class_name + "." + method.name + method.descriptor);
    }
    case LoggedValue::kField: return LoggedField(*static_cast<const Field*>(pointer));
    default: return LoggedAddress(pointer);
  }
}

std::string Logged(HostThread& thread, const LoggedValue& value) {
  switch (value.kind) {
    case LoggedValue::kBoolean: return value.integer != 0 ? "true" : "false";
    case LoggedValue::kInteger: return std::to_string(value.integer);
    case LoggedValue::kFloat: return LoggedNumber(static_cast<float>(value.real));
    case LoggedValue::kDouble: return LoggedNumber(value.real);
    default: return value.pointer ? LoggedPointer(thread, value.kind, value.pointer) : "null";
  }
}

LoggedValue LoggedArgument(Type type, const jvalue& value) {
  switch (type) {
    case Type::kBoolean: return LoggedValue::Of(value.z);
    case Type::kByte: return LoggedValue::Of(value.b);
    case Type::kChar: return LoggedValue::Of(value.c);
    case Type::kShort: return LoggedValue::Of(value.s);
    case Type::kInt: return LoggedValue::Of(value.i);
    case Type::kLong: return LoggedValue::Of(value.j);
    case Type::kFloat: return LoggedValue::Of(value.f);
    case Type::kDouble: return LoggedValue::Of(value.d);
    default: return LoggedValue::Of(value.l);
  }
}

void AddArguments(LoggedCall& call, jmethodID id, const jvalue* array) {
  if (!id) return;
  for (const CType& parameter : reinterpret_cast<HostMethod*>(id)->call_shape.parameters()) {
    const Type type = JavaType(parameter);
    call.Add(LoggedArgument(type, *array++));
  }
}

// C promotes the small integers to int, and float to double.
void AddArguments(LoggedCall& call, jmethodID id, va_list original) {
  if (!id) return;
  va_list list;
  va_copy(list, original);
  for (const CType& parameter : reinterpret_cast<HostMethod*>(id)->call_shape.parameters()) {
    const Type type = JavaType(parameter);
    switch (type) {
      case Type::kLong: call.Add(LoggedValue::Of(va_arg(list, jlong))); break;
      case Type::kFloat:
        call.Add(LoggedValue::Of(static_cast<float>(va_arg(list, jdouble))));
        break;
      case Type::kDouble: call.Add(LoggedValue::Of(va_arg(list, jdouble))); break;
      case Type::kReference: call.Add(LoggedValue::Of(va_arg(list, jobject))); break;
      default: call.Add(LoggedArgument(type, {.i = va_arg(list, jint)}));
    }
  }
  va_end(list);
}

// Logs a call of a method, with the method's own arguments, and passes it to the plain table.
// `Subject` is what comes between the JNIEnv and the method.
template <typename R, typename... Subject>
struct LoggedUpcalls {
  template <typename Arguments>
  [[gnu::noinline]] static R Run(const char* name,
                                 R (*function)(JNIEnv*, Subject..., jmethodID, Arguments),
                                 JNIEnv* env, Subject... subject, jmethodID id,
                                 std::type_identity_t<Arguments> arguments) {
    LoggedCall call(HostThread::From(env), name,
                    {LoggedValue::Of(subject)..., LoggedValue::Of(id)});
    AddArguments(call, id, arguments);
    return call.Run([&] { return function(env, subject..., id, arguments); });
  }

  template <JniName kName, auto kSlot, typename Arguments>
  static R Forward(JNIEnv* env, Subject... subject, jmethodID id, Arguments arguments) {
    return Run<Arguments>(kName.text, JniFunctions().attached.*kSlot, env, subject..., id,
                          arguments);
  }

  template <JniName kName, auto kListSlot>
  static R WithDots(JNIEnv* env, Subject... subject, jmethodID id, ...) {
    va_list list;
    va_start(list, id);
    const ScopeExit end([&] { va_end(list); });
    return Forward<kName, kListSlot>(env, subject..., id, list);
  }
};

}  // namespace

// Another thread's JNIEnv is left alone, for checked mode to report.
LoggedCall::LoggedCall(HostThread& thread, const char* function,
                       std::initializer_list<LoggedValue> arguments)
    : thread_(thread), is_on_(thread.host().options.on_jni_call && &thread == Thread::Current()) {
  Extend([&] {
    had_exception_ = thread.exception() != nullptr;
    line_ = std::string(function) + "(";
  });
  for (const LoggedValue& argument : arguments) Add(argument);
}

template <typename Write>
void LoggedCall::Extend(Write write) {
  if (!is_on_) return;
  const ScopedRunnable runnable(thread_);
  is_on_ = IfMemoryAllows(write);
}

void LoggedCall::Add(const LoggedValue& argument) {
  Extend([&] { line_ += (line_.ends_with('(') ? "" : ", ") + Logged(thread_, argument); });
}

void LoggedCall::End(const LoggedValue* result) {
  const int saved_errno = errno;
  Extend([&] {
    line_ += ')';
    if (thread_.exception() && !had_exception_) {
      line_ += " throws " + OneLine(thread_.host().Describe(thread_.exception()));
    } else if (result) {
      line_ += " = " + Logged(thread_, *result);
    }
  });
  if (is_on_) {
    const os::NoCancellation no_cancellation;
    IfMemoryAllows([&] { thread_.host().options.on_jni_call(line_); });
  }
  errno = saved_errno;
}

#define GANGWAY_LOGGED_FORMS(name, ...)                                               \
  table.name = LoggedUpcalls<__VA_ARGS__>::WithDots<#name, &JniTable::name##V>;       \
  table.name##V = LoggedUpcalls<__VA_ARGS__>::Forward<#name "V", &JniTable::name##V>; \
  table.name##A = LoggedUpcalls<__VA_ARGS__>::Forward<#name "A", &JniTable::name##A>

#define GANGWAY_LOGGED_CALLS(Name, T, type)                               \
  GANGWAY_LOGGED_FORMS(Call##Name##Method, T, jobject);                   \
  GANGWAY_LOGGED_FORMS(CallNonvirtual##Name##Method, T, jobject, jclass); \
  GANGWAY_LOGGED_FORMS(CallStatic##Name##Method, T, jclass)

void AddLoggedCalls(JniTable& table) {
  GANGWAY_EACH_PRIMITIVE(GANGWAY_LOGGED_CALLS);
  GANGWAY_LOGGED_CALLS(Object, jobject, Type::kReference);
  GANGWAY_LOGGED_CALLS(Void, void, Type::kVoid);
  GANGWAY_LOGGED_FORMS(NewObject, jobject, jclass);
}

}  // namespace gangway::host
