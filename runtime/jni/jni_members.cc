// JNI's fields and its calls of methods.
#include <alloca.h>

#include <cstdarg>
#include <cstring>

#include "classes/java_text.h"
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

std::string Spell(bool is_static, const Class& type, const char* name, const char* separator,
                  const char* descriptor) {
  return (is_static ? "static " : "") + type.name + "." + FromJniName(name) + separator +
         FromJniName(descriptor);
}

template <bool kStatic>
jfieldID GetFieldId(HostThread& thread, jclass handle, const char* name, const char* descriptor) {
  const Class* type = RequireClass(thread, handle);
  if (!type) return nullptr;
  Field* field = thread.host().classes.FindField(*type, FromJniName(name), FromJniName(descriptor));
  if (field && field->is_static == kStatic) return reinterpret_cast<jfieldID>(field);
  thread.Raise("java/lang/NoSuchFieldError", Spell(kStatic, *type, name, ":", descriptor));
  return nullptr;
}

template <bool kStatic>
jmethodID GetMethodId(HostThread& thread, jclass handle, const char* name, const char* descriptor) {
  const Class* type = RequireClass(thread, handle);
  if (!type) return nullptr;
  HostMethod* method =
      thread.host().classes.FindMethod(*type, FromJniName(name), FromJniName(descriptor));
  if (method && method->declaration.modifiers.is_static == kStatic) {
    return reinterpret_cast<jmethodID>(method);
  }
  thread.Raise("java/lang/NoSuchMethodError", Spell(kStatic, *type, name, "", descriptor));
  return nullptr;
}

Field* RequireField(HostThread& thread, jfieldID id, Type type, bool is_static) {
  auto* field = reinterpret_cast<Field*>(id);
  if (field && field->type == type && field->is_static == is_static) return field;
  if (!field && thread.exception()) return nullptr;  // The look-up's exception says more.
  thread.Raise(kIllegalArgument, std::string("the jfieldID is not that of ") +
                                     (is_static ? "a static" : "an instance") + " field of type " +
                                     static_cast<char>(type));
  return nullptr;
}

Object* RequireHolder(HostThread& thread, jobject handle, const Field* field) {
  Object* object = field ? RequireObject(thread, handle) : nullptr;
  if (!object || thread.heap().ClassOf(object).IsSubtypeOf(*field->owner)) return object;
  return RaiseWrongType(thread, object, field->owner->name);
}

// Null with an exception pending if there is no such primitive field.
void* FieldAddress(HostThread& thread, jobject holder, jfieldID id, Type type, bool is_static) {
  Field* field = RequireField(thread, id, type, is_static);
  if (field && is_static) return &field->static_value;
  Object* object = RequireHolder(thread, holder, field);
  return object ? thread.heap().Data(object) + field->offset : nullptr;
}

// Java lets threads race on a field, and no field may tear.
template <typename T, Type kType, typename Holder>
struct PrimitiveField {
  static constexpr bool kStatic = std::is_same_v<Holder, jclass>;

  static T Get(HostThread& thread, Holder holder, jfieldID id) {
    auto* field = static_cast<T*>(FieldAddress(thread, holder, id, kType, kStatic));
    return field ? std::atomic_ref(*field).load(std::memory_order_relaxed) : T();
  }

  static void Set(HostThread& thread, Holder holder, jfieldID id, T value) {
    auto* field = static_cast<T*>(FieldAddress(thread, holder, id, kType, kStatic));
    if constexpr (kType == Type::kBoolean) value = value != 0;
    if (field) std::atomic_ref(*field).store(value, std::memory_order_relaxed);
  }
};

jobject GetObjectField(HostThread& thread, jobject holder, jfieldID id) {
  const Field* field = RequireField(thread, id, Type::kReference, false);
  Object* object = RequireHolder(thread, holder, field);
  return object ? thread.AddLocal(thread.heap().LoadReference(object, field->offset)) : nullptr;
}

void SetObjectField(HostThread& thread, jobject holder, jfieldID id, jobject value) {
  const Field* field = RequireField(thread, id, Type::kReference, false);
  if (Object* object = RequireHolder(thread, holder, field)) {
    thread.heap().StoreReference(object, field->offset, thread.Get(value));
  }
}

jobject GetStaticObjectField(HostThread& thread, jclass, jfieldID id) {
  Field* field = RequireField(thread, id, Type::kReference, true);
  return field ? thread.AddLocal(std::atomic_ref(field->static_value.l).load()) : nullptr;
}

void SetStaticObjectField(HostThread& thread, jclass, jfieldID id, jobject value) {
  if (Field* field = RequireField(thread, id, Type::kReference, true)) {
    std::atomic_ref(field->static_value.l).store(thread.Get(value));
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
bool ReadArguments(HostThread& thread, Upcall call, const Signature& signature, Value* out) {
  for (const Type type : signature.parameters()) {
    const jvalue argument = call.list ? NextArgument(type, call.list) : *call.array++;
    if (type != Type::kReference) {
      *out++ = Normalized(type, std::bit_cast<Value>(argument));
    } else if (!thread.checked() || CheckHandle(thread, call.function, argument.l)) {
      *out++ = {.l = thread.Get(argument.l)};
    } else {
      return false;
    }
  }
  return true;
}

const char* FindMismatch(const Upcall& call, const HostMethod* method) {
  if (!method) return "a null jmethodID";
  if (method->declaration.modifiers.is_static != (call.dispatch == Dispatch::kStatic)) {
    return call.dispatch == Dispatch::kStatic ? "an instance method" : "a static method";
  }
  if (call.dispatch == Dispatch::kConstructor) {
    return method->declaration.name == "<init>" ? nullptr : "a method that is no constructor";
  }
  const bool gives_reference = method->call_shape.signature().result() == Type::kReference;
  return call.wants_reference && !gives_reference ? "a method that returns no object" : nullptr;
}

// A reference result comes back as a local reference's bits.
Value PerformRunnable(HostThread& thread, const Upcall& call) {
  if (thread.checked() && !CheckCall(thread, call.function, {call.receiver, call.type})) return {};
  auto* method = reinterpret_cast<HostMethod*>(call.id);
  if (!method && thread.exception()) return {};  // The look-up's exception says more.
  if (const char* mismatch = FindMismatch(call, method)) {
    thread.Raise(kIllegalArgument, std::string(call.function) + " was given " + mismatch);
    return {};
  }

  Rooted receiver(thread, thread.Get(call.receiver));
  if (call.dispatch == Dispatch::kConstructor) {
    const Class* type = RequireClass(thread, call.type);
    receiver.slot() = type ? thread.NewObject(*type) : nullptr;
    if (!receiver.get()) return {};
  } else if (call.dispatch == Dispatch::kVirtual && receiver.get()) {
    method = &thread.host().classes.Select(*method, thread.heap().ClassOf(receiver.get()));
  }

  // Exactly as much stack as the arguments need, since upcalls recurse.
  const Signature& signature = method->call_shape.signature();
  const size_t first = call.dispatch == Dispatch::kStatic ? 0 : 1;
  const size_t count = first + signature.parameters().size();
  auto* arguments = static_cast<Value*>(alloca((count + 1) * sizeof(Value)));
  arguments[0] = {.l = receiver.get()};
  if (!ReadArguments(thread, call, signature, arguments + first)) return {};
  Value result = thread.InvokeFromNative(*method, {arguments, count});
  if (!call.wants_reference) return result;
  if (call.dispatch == Dispatch::kConstructor && !thread.exception()) result.l = receiver.get();
  return {reinterpret_cast<uintptr_t>(thread.AddLocal(result.l))};
}

Value Perform(JNIEnv* env, const Upcall& call) {
  HostThread& thread = HostThread::From(env);
  if (thread.checked() && !CheckThread(thread, call.function)) return {};
  const ScopedRunnable runnable(thread);
  return thread.RaiseIfNoMemory([&] { return PerformRunnable(thread, call); });
}

// `Subject` is what comes between the JNIEnv and the method: an object, a class, or both.
template <JniName kName, typename R, Dispatch kDispatch, typename... Subject>
struct Calls {
  static R Run(JNIEnv* env, Subject... subject, jmethodID id, const jvalue* array, va_list* list) {
    const std::array<jobject, sizeof...(Subject)> handles = {subject...};
    constexpr bool kHasReceiver = kDispatch <= Dispatch::kNonvirtual;
    return As<R>(Perform(
        env,
        {kName.text, kDispatch, std::is_same_v<R, jobject>, kHasReceiver ? handles[0] : nullptr,
         kDispatch == Dispatch::kVirtual ? nullptr : static_cast<jclass>(handles.back()), id, array,
         list}));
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

  struct OwnedList {
    ~OwnedList() { va_end(list); }
    va_list list;
  };
};

}  // namespace

#define GANGWAY_CALL_FORMS(name, ...)                             \
  GANGWAY_JNI_SLOT(name, Calls<#name, __VA_ARGS__>::WithDots);    \
  GANGWAY_JNI_SLOT(name##V, Calls<#name, __VA_ARGS__>::WithList); \
  GANGWAY_JNI_SLOT(name##A, Calls<#name, __VA_ARGS__>::WithArray)

#define GANGWAY_CALL_FUNCTIONS(Name, T, type)                                                  \
  GANGWAY_CALL_FORMS(Call##Name##Method, T, Dispatch::kVirtual, jobject);                      \
  GANGWAY_CALL_FORMS(CallNonvirtual##Name##Method, T, Dispatch::kNonvirtual, jobject, jclass); \
  GANGWAY_CALL_FORMS(CallStatic##Name##Method, T, Dispatch::kStatic, jclass)

#define GANGWAY_FIELD_FUNCTIONS(Name, T, type)                                  \
  GANGWAY_JNI_AS(Get##Name##Field, PrimitiveField<T, type, jobject>::Get);      \
  GANGWAY_JNI_AS(Set##Name##Field, PrimitiveField<T, type, jobject>::Set);      \
  GANGWAY_JNI_AS(GetStatic##Name##Field, PrimitiveField<T, type, jclass>::Get); \
  GANGWAY_JNI_AS(SetStatic##Name##Field, PrimitiveField<T, type, jclass>::Set)

void AddMemberFunctions(JniTables& tables) {
  GANGWAY_JNI_AS(GetFieldID, GetFieldId<false>);
  GANGWAY_JNI_AS(GetStaticFieldID, GetFieldId<true>);
  GANGWAY_EACH_PRIMITIVE(GANGWAY_FIELD_FUNCTIONS);
  GANGWAY_JNI(GetObjectField);
  GANGWAY_JNI(SetObjectField);
  GANGWAY_JNI(GetStaticObjectField);
  GANGWAY_JNI(SetStaticObjectField);

  GANGWAY_JNI_AS(GetMethodID, GetMethodId<false>);
  GANGWAY_JNI_AS(GetStaticMethodID, GetMethodId<true>);
  GANGWAY_EACH_PRIMITIVE(GANGWAY_CALL_FUNCTIONS);
  GANGWAY_CALL_FUNCTIONS(Object, jobject, Type::kReference);
  GANGWAY_CALL_FUNCTIONS(Void, void, Type::kVoid);
  GANGWAY_CALL_FORMS(NewObject, jobject, Dispatch::kConstructor, jclass);
}

}  // namespace gangway::host
