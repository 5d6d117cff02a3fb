// JNI's reads and writes of fields.
#include <atomic>
#include <string>

#include "interpreter/interpreter.h"
#include "jni_entry.h"

namespace gangway::host {
namespace {

Field* RequireField(HostThread& thread, jfieldID id, Type type, bool is_static) {
  auto* field = reinterpret_cast<Field*>(id);
  if (field && field->type == type && field->is_static == is_static) return field;
  if (!field && thread.exception()) return nullptr;  // The look-up's exception says more.
  thread.Raise("java/lang/IllegalArgumentException", std::string("the jfieldID is not that of ") +
                                                         (is_static ? "a static" : "an instance") +
                                                         " field of type " +
                                                         static_cast<char>(type));
  return nullptr;
}

Object* RequireHolder(HostThread& thread, jobject handle, const Field* field) {
  Object* object = field ? RequireObject(thread, handle) : nullptr;
  if (!object || thread.heap().ClassOf(object).IsSubtypeOf(*field->owner)) return object;
  return RaiseWrongType(thread, object, field->owner->name);
}

// Safepoint. Null with an exception pending if there is no such field, or its value cannot be had.
Value* StaticValue(HostThread& thread, jfieldID id, Type type, Access access) {
  Field* field = RequireField(thread, id, type, true);
  return field ? StaticSlot(thread, *field, access) : nullptr;
}

void* FieldAddress(HostThread& thread, jobject holder, jfieldID id, Type type, bool is_static,
                   Access access) {
  if (is_static) return StaticValue(thread, id, type, access);
  const Field* field = RequireField(thread, id, type, false);
  Object* object = RequireHolder(thread, holder, field);
  return object ? thread.heap().Data(object) + field->offset : nullptr;
}

// The usual access, with no call: from a normal native, in the default heap, with no pause waiting
// and nothing wrong. The thread is then runnable. Otherwise this gives null and changes nothing.
[[gnu::always_inline]] inline void* EnterUsualField(HostThread& thread, jobject handle, jfieldID id,
                                                    Type type) {
  const auto* field = reinterpret_cast<const Field*>(id);
  if (!field || field->instance_type != type || !thread.TryQuickEntry()) [[unlikely]] {
    return nullptr;
  }
  Object* object = nullptr;
  switch (TagOf(handle)) {
    case HandleTag::kSlot: object = handle ? *reinterpret_cast<Object**>(handle) : nullptr; break;
    case HandleTag::kGlobal: object = *thread.host().globals.Slot(handle); break;
    case HandleTag::kLocal: object = thread.locals.Get(handle); break;
    case HandleTag::kWeak: break;
  }
  if (object) [[likely]] {
    const Class* holder = &Header::Of(object).object_class();
    do {
      if (holder == field->owner) [[likely]] {
        return Header::Of(object).data() + field->offset;
      }
    } while ((holder = holder->super_class));
  }
  thread.BecomeNative();
  return nullptr;
}

// Java lets threads race on a field, and no field may tear.
template <typename T, Type kType, typename Holder>
struct PrimitiveField {
  static constexpr bool kStatic = std::is_same_v<Holder, jclass>;

  static T Get(HostThread& thread, Holder holder, jfieldID id) {
    auto* field = static_cast<T*>(FieldAddress(thread, holder, id, kType, kStatic, Access::kRead));
    return field ? std::atomic_ref(*field).load(std::memory_order_relaxed) : T();
  }

  static void Set(HostThread& thread, Holder holder, jfieldID id, T value) {
    auto* field = static_cast<T*>(FieldAddress(thread, holder, id, kType, kStatic, Access::kWrite));
    if (field) Store(*field, value);
  }

  static T GetQuickly(JNIEnv* env, jobject holder, jfieldID id) {
    HostThread& thread = HostThread::From(env);
    auto* field = static_cast<T*>(EnterUsualField(thread, holder, id, kType));
    if (!field) return GetSlowly(env, holder, id);
    const T value = std::atomic_ref(*field).load(std::memory_order_relaxed);
    thread.BecomeNative();
    return value;
  }

  static void SetQuickly(JNIEnv* env, jobject holder, jfieldID id, T value) {
    HostThread& thread = HostThread::From(env);
    auto* field = static_cast<T*>(EnterUsualField(thread, holder, id, kType));
    if (!field) return SetSlowly(env, holder, id, value);
    Store(*field, value);
    thread.BecomeNative();
  }

 private:
  static void Store(T& field, T value) {
    if constexpr (kType == Type::kBoolean) value &= 1;  // As HotSpot does.
    std::atomic_ref(field).store(value, std::memory_order_relaxed);
  }

  [[gnu::noinline]] static T GetSlowly(JNIEnv* env, jobject holder, jfieldID id) {
    return JniEntry<"GetField", Get>::Call(env, holder, id);
  }
  [[gnu::noinline]] static void SetSlowly(JNIEnv* env, jobject holder, jfieldID id, T value) {
    JniEntry<"SetField", Set>::Call(env, holder, id, value);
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
  Value* value = StaticValue(thread, id, Type::kReference, Access::kRead);
  return value ? thread.AddLocal(std::atomic_ref(value->l).load()) : nullptr;
}

void SetStaticObjectField(HostThread& thread, jclass, jfieldID id, jobject object) {
  if (Value* value = StaticValue(thread, id, Type::kReference, Access::kWrite)) {
    std::atomic_ref(value->l).store(thread.Get(object));
  }
}

}  // namespace

#define GANGWAY_FIELD_FUNCTIONS(Name, T, type)                                     \
  GANGWAY_JNI_AS(Get##Name##Field, PrimitiveField<T, type, jobject>::Get);         \
  GANGWAY_JNI_AS(Set##Name##Field, PrimitiveField<T, type, jobject>::Set);         \
  GANGWAY_JNI_AS(GetStatic##Name##Field, PrimitiveField<T, type, jclass>::Get);    \
  GANGWAY_JNI_AS(SetStatic##Name##Field, PrimitiveField<T, type, jclass>::Set);    \
  tables.attached.Get##Name##Field = PrimitiveField<T, type, jobject>::GetQuickly; \
  tables.attached.Set##Name##Field = PrimitiveField<T, type, jobject>::SetQuickly

void AddFieldFunctions(JniTables& tables) {
  GANGWAY_EACH_PRIMITIVE(GANGWAY_FIELD_FUNCTIONS);
  GANGWAY_JNI(GetObjectField);
  GANGWAY_JNI(SetObjectField);
  GANGWAY_JNI(GetStaticObjectField);
  GANGWAY_JNI(SetStaticObjectField);
}

}  // namespace gangway::host
