// JNI's classes, and the registration of their natives.
#include <algorithm>
#include <string>
#include <vector>

#include "classes/java_text.h"
#include "jni_entry.h"

namespace gangway::host {
namespace {

jclass FindClass(HostThread& thread, const char* name) {
  const Result<const Class*> type = thread.host().classes.Find(FromJniName(name));
  if (type) return thread.AddLocal<jclass>(thread.Mirror(**type));
  thread.Raise("java/lang/NoClassDefFoundError", type.error().message);
  return nullptr;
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
  for (HostMethod* method : thread.host().classes.NativesOf(*type)) {
    thread.host().linker.Bind(*method, nullptr);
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

  GANGWAY_JNI(RegisterNatives);
  GANGWAY_JNI(UnregisterNatives);
}

}  // namespace gangway::host
