// JNI's direct buffers.
#include <cstdint>
#include <string>

#include "jni_entry.h"

namespace gangway::host {
namespace {

template <typename T>
T& FieldAt(HostThread& thread, Object* object, uint32_t offset) {
  return *reinterpret_cast<T*>(thread.heap().Data(object) + offset);
}

jobject NewDirectByteBuffer(HostThread& thread, void* address, jlong capacity) {
  if (capacity < 0 || capacity > INT32_MAX) {
    thread.Raise("java/lang/IllegalArgumentException",
                 "a buffer cannot have a capacity of " + std::to_string(capacity));
    return nullptr;
  }
  const CoreClasses& core = thread.host().core;
  Object* buffer = thread.NewObject(*core.direct_buffer);
  if (!buffer) return nullptr;
  FieldAt<uint64_t>(thread, buffer, core.address_offset) = reinterpret_cast<uintptr_t>(address);
  FieldAt<jint>(thread, buffer, core.capacity_offset) = static_cast<jint>(capacity);
  FieldAt<jint>(thread, buffer, core.limit_offset) = static_cast<jint>(capacity);
  FieldAt<jboolean>(thread, buffer, core.big_endian_offset) = JNI_TRUE;
  return thread.AddLocal(buffer);
}

Object* AsDirectBuffer(HostThread& thread, jobject handle) {
  Object* object = thread.Get(handle);
  if (!object) return nullptr;
  const CoreClasses& core = thread.host().core;
  const Class& type = thread.heap().ClassOf(object);
  const bool is_direct =
      &type == core.direct_buffer ||
      (type.IsSubtypeOf(*core.any_direct_buffer) && type.IsSubtypeOf(*core.buffer));
  return is_direct ? object : nullptr;
}

void* GetDirectBufferAddress(HostThread& thread, jobject handle) {
  Object* buffer = AsDirectBuffer(thread, handle);
  if (!buffer) return nullptr;
  return reinterpret_cast<void*>(
      static_cast<uintptr_t>(FieldAt<uint64_t>(thread, buffer, thread.host().core.address_offset)));
}

jlong GetDirectBufferCapacity(HostThread& thread, jobject handle) {
  Object* buffer = AsDirectBuffer(thread, handle);
  return buffer ? FieldAt<jint>(thread, buffer, thread.host().core.capacity_offset) : -1;
}

}  // namespace

void AddBufferFunctions(JniTables& tables) {
  GANGWAY_JNI(NewDirectByteBuffer);
  GANGWAY_JNI(GetDirectBufferAddress);
  GANGWAY_JNI(GetDirectBufferCapacity);
}

}  // namespace gangway::host
