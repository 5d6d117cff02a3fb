// JNI's calls of methods.
#include <alloca.h>

#include <array>
#include <cstdarg>
#include <cstring>
#include <span>

#include "jni_entry.h"

namespace gangway::host {
namespace {

constexpr const char* kIllegalArgument = "java/lang/IllegalArgumentException";

template <typename T>
T As(Value value) {
  if constexpr (!std::is_void_v<T>) {
    T result;
    std::memcpy(&result, &value,
                sizeof(T));  // NOLINT(bugprone-sizeof-expression): T may be jobject.
    return result;
  }
}

enum class Dispatch : uint8_t { kVirtual, kNonvirtual, kStatic, kConstructor };

// One call in any of the three forms: with `array` null, the arguments are in `list`.
struct Upcall {
  const char* function;
  Dispatch dispatch;
  bool wants_reference;
  jobject receiver;
  jclass type;
  jmethodID id;
  const jvalue* array;
  va_list* list;
};

// C promotes the small integers to int, and float to double.
jvalue NextArgument(Type type, va_list* list) {
  switch (type) {
    case Type::kLong: return {.j = va_arg(*list, jlong)};
    case Type::kFloat: return {.f = static_cast<jfloat>(va_arg(*list, jdouble))};
    case Type::kDouble: return {.d = va_arg(*list, jdouble)};
    case Type::kReference: return {.l = va_arg(*list, jobject)};
    default: return {.i = va_arg(*list, jint)};
  }
}

// No safepoint may come between this and the call.
void ReadArguments(HostThread& thread, const Upcall& call, const Shape& shape, Value* out) {
  const jvalue* array = call.array;
  for (const CType& parameter : shape.parameters()) {
    const Type type = JavaType(parameter);
    const jvalue argument = call.list ? NextArgument(type, call.list) : *array++;
    *out++ = type == Type::kReference ? Value{.l = thread.Get(argument.l)}
                                      : Normalized(type, std::bit_cast<Value>(argument));
  }
}

const char* FindMismatch(const Upcall& call, const HostMethod* method) {
  if (!method) return "a null jmethodID";
  if (method->declaration.modifiers.is_static != (call.dispatch == Dispatch::kStatic)) {
    return call.dispatch == Dispatch::kStatic ? "an instance method" : "a static method";
  }
  if (call.dispatch == Dispatch::kConstructor) {
    return method->is_initializer ? nullptr : "a method that is no constructor";
  }
  const bool would_change_string = method->is_initializer && method->holder.element_size != 0;
  return would_change_string ? "a constructor of String, which only NewObject can run" : nullptr;
}

// A string has its length from birth, so its constructor replaces the receiver.
Object* Constructed(HostThread& thread, const HostMethod& constructor, Object* blank,
                    Object* receiver_after) {
  if (constructor.holder.element_size == 0) return blank;
  if (receiver_after != blank || !constructor.body) return receiver_after;
  thread.Raise("java/lang/IllegalStateException",
               ToString(constructor.declaration) + " must return the string that it makes");
  return nullptr;
}

// A reference result comes back as a local reference's bits.
Value PerformRunnable(HostThread& thread, const Upcall& call) {
  auto* method = reinterpret_cast<HostMethod*>(call.id);
  if (!method && thread.exception()) return {};  // The look-up's exception says more.
  if (const char* mismatch = FindMismatch(call, method)) {
    thread.Raise(kIllegalArgument, std::string(call.function) + " was given " + mismatch);
    return {};
  }
  // Libraries drop the results of such calls, and JVMs let them.
  const bool lacks_object = call.wants_reference && call.dispatch != Dispatch::kConstructor &&
                            method->result_type != Type::kReference;

  Rooted receiver(thread, thread.Get(call.receiver));
  if (call.dispatch == Dispatch::kConstructor) {
    const Class* type = RequireClass(thread, call.type);
    receiver.slot() = type ? thread.NewObject(*type) : nullptr;
    if (!receiver.get()) return {};
  } else if (call.dispatch == Dispatch::kVirtual && receiver.get()) {
    method = &ClassTable::Select(*method, thread.heap().ClassOf(receiver.get()));
  }

  // Exactly as much stack as the arguments need, since upcalls recurse.
  const Shape& shape = method->call_shape;
  const size_t first = call.dispatch == Dispatch::kStatic ? 0 : 1;
  const size_t count = first + shape.parameters().size();
  auto* arguments = static_cast<Value*>(alloca((count + 1) * sizeof(Value)));
  arguments[0] = {.l = receiver.get()};
  ReadArguments(thread, call, shape, arguments + first);
  Value result = thread.InvokeFromNative(*method, {arguments, count});
  if (!call.wants_reference) return result;
  if (lacks_object) return {};
  if (call.dispatch == Dispatch::kConstructor && !thread.exception()) {
    result.l = Constructed(thread, *method, receiver.get(), arguments[0].l);
  }
  return {reinterpret_cast<uintptr_t>(thread.AddLocal(result.l))};
}

Value Perform(JNIEnv* env, const Upcall& call) {
  HostThread& thread = HostThread::From(env);
  const ScopedRunnable runnable(thread);
  return thread.RaiseIfNoMemory([&] { return PerformRunnable(thread, call); });
}

struct OwnedList {
  ~OwnedList() { va_end(list); }
  va_list list;
};

// From a list, a small integer is the whole int that C passed.
JniValue ValueOfArgument(Type type, const jvalue& value, bool is_from_list) {
  auto small = [&](auto narrow) {
    JniValue whole = JniValue::Of(narrow);
    if (is_from_list) whole.integer = value.i;
    return whole;
  };
  switch (type) {
    case Type::kBoolean: return small(value.z);
    case Type::kByte: return small(value.b);
    case Type::kChar: return small(value.c);
    case Type::kShort: return small(value.s);
    case Type::kInt: return JniValue::Of(value.i);
    case Type::kLong: return JniValue::Of(value.j);
    case Type::kFloat: return JniValue::Of(value.f);
    case Type::kDouble: return JniValue::Of(value.d);
    default: return JniValue::Of(value.l);
  }
}

// None if it is not safe to read them.
std::span<const CType> ReadableParameters(HostThread& thread, const Upcall& call) {
  if (!call.id || (!call.list && !call.array)) return {};
  if (thread.checked() && !thread.host().ledger.Knows(JniValue::Of(call.id))) return {};
  return reinterpret_cast<HostMethod*>(call.id)->call_shape.parameters();
}

// The inspection sees the subject, the ID and then the method's own arguments.
template <typename R>
[[gnu::noinline]] R InspectUpcall(JNIEnv* env, JniFunction& function, const Upcall& call) {
  const std::span<const CType> parameters = ReadableParameters(HostThread::From(env), call);
  auto* const values = static_cast<JniValue*>(alloca((3 + parameters.size()) * sizeof(JniValue)));
  JniValue* end = values;
  if (call.dispatch <= Dispatch::kNonvirtual) *end++ = JniValue::Of(call.receiver);
  if (call.dispatch != Dispatch::kVirtual) *end++ = JniValue::Of(call.type);
  *end++ = JniValue::Of(call.id);
  auto add_arguments = [&](const jvalue* array, va_list* list) {
    for (const CType& parameter : parameters) {
      const Type type = JavaType(parameter);
      *end++ = ValueOfArgument(type, list ? NextArgument(type, list) : *array++, list != nullptr);
    }
  };
  if (call.list) {
    OwnedList copy;
    va_copy(copy.list, *call.list);
    add_arguments(nullptr, &copy.list);
  } else {
    add_arguments(call.array, nullptr);
  }
  return Inspect(env, function, {values, end}, [&] { return As<R>(Perform(env, call)); });
}

// `Subject` is what comes between the JNIEnv and the method: an object, a class, or both.
// `kLoggedAs` is empty in the plain table.
template <JniName kName, JniName kLoggedAs, typename R, Dispatch kDispatch, typename... Subject>
struct Calls {
  static R Run(JNIEnv* env, Subject... subject, jmethodID id, const jvalue* array, va_list* list) {
    const std::array<jobject, sizeof...(Subject)> handles = {subject...};
    jobject receiver = kDispatch <= Dispatch::kNonvirtual ? handles[0] : nullptr;
    jclass type = kDispatch == Dispatch::kVirtual ? nullptr : static_cast<jclass>(handles.back());
    constexpr bool kIsObject = std::is_same_v<R, jobject>;
    const Upcall call = {kName.text, kDispatch, kIsObject, receiver, type, id, array, list};
    if constexpr (kLoggedAs.text[0] == '\0') {
      return As<R>(Perform(env, call));
    } else {
      static constinit JniFunction function = {kName.text, kLoggedAs.text};
      return InspectUpcall<R>(env, function, call);
    }
  }

  static R WithArray(JNIEnv* env, Subject... subject, jmethodID id, const jvalue* array) {
    return Run(env, subject..., id, array, nullptr);
  }

  static R WithList(JNIEnv* env, Subject... subject, jmethodID id, va_list list) {
    OwnedList own;
    va_copy(own.list, list);
    return Run(env, subject..., id, nullptr, &own.list);
  }

  static R WithDots(JNIEnv* env, Subject... subject, jmethodID id, ...) {
    OwnedList own;
    va_start(own.list, id);
    return Run(env, subject..., id, nullptr, &own.list);
  }
};

}  // namespace

#define GANGWAY_CALL_FORM(name, slot, form, ...)               \
  GANGWAY_JNI_SLOT(slot, Calls<#name, "", __VA_ARGS__>::form); \
  tables.inspected.slot = Calls<#name, #slot, __VA_ARGS__>::form

#define GANGWAY_CALL_FORMS(name, ...)                      \
  GANGWAY_CALL_FORM(name, name, WithDots, __VA_ARGS__);    \
  GANGWAY_CALL_FORM(name, name##V, WithList, __VA_ARGS__); \
  GANGWAY_CALL_FORM(name, name##A, WithArray, __VA_ARGS__)

#define GANGWAY_CALL_FUNCTIONS(Name, T, type)                                                  \
  GANGWAY_CALL_FORMS(Call##Name##Method, T, Dispatch::kVirtual, jobject);                      \
  GANGWAY_CALL_FORMS(CallNonvirtual##Name##Method, T, Dispatch::kNonvirtual, jobject, jclass); \
  GANGWAY_CALL_FORMS(CallStatic##Name##Method, T, Dispatch::kStatic, jclass)

void AddMemberFunctions(JniTables& tables) {
  GANGWAY_EACH_PRIMITIVE(GANGWAY_CALL_FUNCTIONS);
  GANGWAY_CALL_FUNCTIONS(Object, jobject, Type::kReference);
  GANGWAY_CALL_FUNCTIONS(Void, void, Type::kVoid);
  GANGWAY_CALL_FORMS(NewObject, jobject, Dispatch::kConstructor, jclass);
}

}  // namespace gangway::host
