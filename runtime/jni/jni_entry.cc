#include "jni_entry.h"

#include <string>

namespace gangway::host {

std::nullptr_t RaiseNull(HostThread& thread) {
  // The null is usually the result of the call that raised the pending exception, which says more.
  if (!thread.exception()) {
    thread.Raise("java/lang/NullPointerException", "a JNI function was given null");
  }
  return nullptr;
}

bool RaiseOutOfRange(HostThread& thread, Object* object, jsize start, jsize count) {
  const bool is_string = &thread.heap().ClassOf(object) == thread.host().core.string;
  thread.Raise(is_string ? "java/lang/StringIndexOutOfBoundsException"
                         : "java/lang/ArrayIndexOutOfBoundsException",
               "start " + std::to_string(start) + ", count " + std::to_string(count) + ", length " +
                   std::to_string(thread.heap().Length(object)));
  return false;
}

const Class* RequireClass(HostThread& thread, jclass handle) {
  Object* const mirror = RequireThat(thread, handle, "java/lang/Class", [&](const Class& type) {
    return &type == thread.host().core.mirror;
  });
  if (!mirror) return nullptr;
  const Class* const type = *reinterpret_cast<const Class**>(thread.heap().Data(mirror));
  return type ? type : RaiseWrongType(thread, mirror, "java/lang/Class");
}

std::nullptr_t RaiseWrongType(HostThread& thread, Object* object, std::string_view wanted) {
  thread.Raise("java/lang/IllegalArgumentException", "a JNI function wanted " +
                                                         std::string(wanted) + ", not " +
                                                         thread.heap().ClassOf(object).name);
  return nullptr;
}

}  // namespace gangway::host
