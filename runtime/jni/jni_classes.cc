// JNI's classes, the IDs of their members, and the registration of their natives.
#include <algorithm>
#include <string>
#include <vector>

#include "classes/java_text.h"
#include "core/core_call.h"
#include "interpreter/interpreter.h"
#include "jni_entry.h"

namespace gangway::host {
namespace {

std::string_view ViewOf(const char* name) { return name ? name : ""; }

// Modified UTF-8 seldom differs from the runtime's own, so names are first tried as they are.
template <typename Find>
auto* FindByJniNames(const char* name, const char* descriptor, Find find) {
  auto* member = find(ViewOf(name), ViewOf(descriptor));
  return member ? member : find(FromJniName(name), FromJniName(descriptor));
}

const Class* LoadClass(HostThread& thread, std::string name) {
  if (name.size() > 2 && name.starts_with('L') && name.ends_with(';')) {
    name = name.substr(1, name.size() - 2);
  }
  const Result<const Class*> type = thread.host().classes.Find(name);
  if (type) return *type;
  if (type.error().code == ErrorCode::kOutOfMemory) throw std::bad_alloc();
  thread.Raise("java/lang/NoClassDefFoundError", type.error().message);
  if (AJvmMayHave(thread, name)) MarkAsDoubtful(thread, thread.exception());
  return nullptr;
}

jclass FindClass(HostThread& thread, const char* name) {
  const Class* type = thread.host().classes.FindLoaded(ViewOf(name));
  if (!type) type = LoadClass(thread, FromJniName(name));
  return type ? thread.AddLocal<jclass>(thread.Mirror(*type)) : nullptr;
}

std::string Spell(bool is_static, const Class& type, const char* name, const char* separator,
                  const char* descriptor) {
  return (is_static ? "static " : "") + type.name + "." + FromJniName(name) + separator +
         FromJniName(descriptor);
}

// A native looks a field up before it reads it, so this is soon enough.
bool NoteCallersClass(HostThread& thread, const Field& field) {
  const MethodRecord* caller = thread.InnermostMethod();
  if (!caller || caller->method().form() != Form::kMethod) return true;
  return &caller->owner() == field.owner || NoteUse(thread, caller->owner());
}

template <bool kStatic>
jfieldID GetFieldId(HostThread& thread, jclass handle, const char* name, const char* descriptor) {
  const Class* type = RequireClass(thread, handle);
  if (!type) return nullptr;
  Field* field = FindByJniNames(name, descriptor, [&](std::string_view n, std::string_view d) {
    return thread.host().classes.FindField(*type, n, d, kStatic);
  });
  if (kStatic && field && !NoteCallersClass(thread, *field)) return nullptr;
  if (!field) {
    thread.Raise("java/lang/NoSuchFieldError", Spell(kStatic, *type, name, ":", descriptor));
  } else if (kStatic && field->awaits_object) {
    return CoreCall(thread).Run([&](CoreCall& call) {
      call.Prepare(*field);
      return reinterpret_cast<jfieldID>(field);
    });
  }
  return reinterpret_cast<jfieldID>(field);
}

template <bool kStatic>
jmethodID GetMethodId(HostThread& thread, jclass handle, const char* name, const char* descriptor) {
  const Class* type = RequireClass(thread, handle);
  if (!type) return nullptr;
  HostMethod* method =
      FindByJniNames(name, descriptor, [&](std::string_view n, std::string_view d) {
        return thread.host().classes.FindMethod(*type, n, d);
      });
  if (method && method->declaration.modifiers.is_static == kStatic) {
    return reinterpret_cast<jmethodID>(method);
  }
  thread.Raise("java/lang/NoSuchMethodError", Spell(kStatic, *type, name, "", descriptor));
  return nullptr;
}

template <typename Member, typename Id>
jobject ToReflected(HostThread& thread, jclass, Id id, jboolean) {
  if (!id) return RaiseNull(thread);
  return thread.AddLocal(CoreCall(thread).Run(
      [&](CoreCall& call) { return Reflect(call, *reinterpret_cast<Member*>(id)); }));
}

template <typename Id>
Id FromReflected(HostThread& thread, jobject handle) {
  const char* wanted =
      std::is_same_v<Id, jfieldID> ? "java/lang/reflect/Field" : "java/lang/reflect/Executable";
  return static_cast<Id>(CoreCall(thread).Run(
      [&](CoreCall& call) { return ReflectedId(call, thread.Get(handle), wanted); }));
}

jclass GetSuperclass(HostThread& thread, jclass handle) {
  const Class* type = RequireClass(thread, handle);
  if (!type || type->is_interface || !type->super_class) return nullptr;
  return thread.AddLocal<jclass>(thread.Mirror(*type->super_class));
}

jboolean IsAssignableFrom(HostThread& thread, jclass from, jclass to) {
  const Class* subtype = RequireClass(thread, from);
  const Class* supertype = subtype ? RequireClass(thread, to) : nullptr;
  return supertype && subtype->IsSubtypeOf(*supertype);
}

jobject AllocObject(HostThread& thread, jclass handle) {
  const Class* type = RequireClass(thread, handle);
  return type ? thread.AddLocal(thread.NewObject(*type)) : nullptr;
}

jclass GetObjectClass(HostThread& thread, jobject handle) {
  Object* object = RequireObject(thread, handle);
  return object ? thread.AddLocal<jclass>(thread.Mirror(thread.heap().ClassOf(object))) : nullptr;
}

jboolean IsInstanceOf(HostThread& thread, jobject handle, jclass type_handle) {
  const Class* type = RequireClass(thread, type_handle);
  Object* object = thread.Get(handle);
  return type && (!object || thread.heap().ClassOf(object).IsSubtypeOf(*type));
}

// All or nothing.
jint RegisterNatives(HostThread& thread, jclass handle, const JNINativeMethod* rows, jint count) {
  const Class* type = RequireClass(thread, handle);
  if (!type) return JNI_ERR;
  std::vector<HostMethod*> methods;
  for (const JNINativeMethod& row : std::span(rows, std::max(count, 0))) {
    const std::string name = FromJniName(row.name);
    const std::string descriptor = FromJniName(row.signature);
    HostMethod* method = thread.host().classes.FindMethod(*type, name, descriptor);
    if (!method || !method->is_native) {
      thread.Raise("java/lang/NoSuchMethodError",
                   ToString({type->name, name, descriptor}) + (method ? " is not native" : ""));
      return JNI_ERR;
    }
    methods.push_back(method);
  }
  for (HostMethod* method : methods) {
    thread.host().linker.Bind(*method, reinterpret_cast<gangway_code>(rows++->fnPtr));
  }
  return JNI_OK;
}

jint UnregisterNatives(HostThread& thread, jclass handle) {
  const Class* type = RequireClass(thread, handle);
  if (!type) return JNI_ERR;
  for (HostMethod* method : thread.host().classes.MethodsOf(*type)) {
    if (method->is_native) thread.host().linker.Bind(*method, nullptr);
  }
  return JNI_OK;
}

}  // namespace

void AddClassFunctions(JniTables& tables) {
  GANGWAY_JNI(FindClass);
  GANGWAY_JNI(GetSuperclass);
  GANGWAY_JNI(IsAssignableFrom);
  GANGWAY_JNI(AllocObject);
  GANGWAY_JNI(GetObjectClass);
  GANGWAY_JNI(IsInstanceOf);

  GANGWAY_JNI_AS(GetFieldID, GetFieldId<false>);
  GANGWAY_JNI_AS(GetStaticFieldID, GetFieldId<true>);
  GANGWAY_JNI_AS(GetMethodID, GetMethodId<false>);
  GANGWAY_JNI_AS(GetStaticMethodID, GetMethodId<true>);
  GANGWAY_JNI_AS(ToReflectedField, ToReflected<Field, jfieldID>);
  GANGWAY_JNI_AS(ToReflectedMethod, ToReflected<HostMethod, jmethodID>);
  GANGWAY_JNI_AS(FromReflectedField, FromReflected<jfieldID>);
  GANGWAY_JNI_AS(FromReflectedMethod, FromReflected<jmethodID>);

  GANGWAY_JNI(RegisterNatives);
  GANGWAY_JNI(UnregisterNatives);
}

}  // namespace gangway::host
