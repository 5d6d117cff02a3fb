#include "jni_entry.h"

#include <string>

namespace gangway::host {

Object* RequireObject(HostThread& thread, jobject handle) {
  Object* object = thread.Get(handle);
  // The null is usually the result of the call that raised the pending exception, which says more.
  if (!object && !thread.exception()) {
    thread.Raise("java/lang/NullPointerException", "a JNI function was given null");
  }
  return object;
}

const Class* RequireClass(HostThread& thread, jclass handle) {
  Object* object = RequireObject(thread, handle);
  if (!object) return nullptr;
  const Class* type = thread.host().ClassOfMirror(object);
  return type ? type : RaiseWrongType(thread, object, "java/lang/Class");
}

std::nullptr_t RaiseWrongType(HostThread& thread, Object* object, std::string_view wanted) {
  thread.Raise("java/lang/IllegalArgumentException", "a JNI function wanted " +
                                                         std::string(wanted) + ", not " +
                                                         thread.heap().ClassOf(object).name);
  return nullptr;
}

}  // namespace gangway::host
