// Where things are in the running VM.
#pragma once

#include <jni.h>
#include <jvmti.h>

#include <cstdint>
#include <optional>

#include <gangway/result.h>

namespace gangway::hotspot {

template <typename T>
T& FieldAt(void* record, int64_t offset) {
  return *reinterpret_cast<T*>(static_cast<char*>(record) + offset);
}

// The values of StackOverflow::StackGuardState, which the VM does not export.
inline constexpr uint32_t kGuardPagesOpen = 2;
inline constexpr uint32_t kGuardPagesArmed = 3;

inline constexpr uint32_t kPollBit = 1;
inline constexpr uint32_t kWeakHandleTag = 1;

struct VmLayout {
  // Fails if the VM lacks a field, or if the calling thread does not look as these offsets say.
  static Result<VmLayout> Read(JNIEnv* env, jvmtiEnv* jvmti);

  // In a JavaThread.
  int64_t jni_env = 0;
  int64_t state = 0;
  int64_t poll_word = 0;
  int64_t suspend_flags = 0;
  int64_t guard_state = 0;
  int64_t exception = 0;
  int64_t last_java_sp = 0;
  int64_t last_java_pc = 0;
  int64_t active_handles = 0;

  int64_t handles_top = 0;      // In a JNIHandleBlock.
  int64_t method_code = 0;      // In a Method.
  int64_t method_native = 0;    // Just past a Method.
  int64_t klass_of_mirror = 0;  // In a java.lang.Class.
  int64_t mirror_of_klass = 0;  // In a Klass: the address of the reference.

  // In an array of any primitive. Empty if the VM does not let natives reach arrays in place.
  std::optional<int32_t> array_length;
  std::optional<int32_t> array_elements;

  const void* no_function = nullptr;  // The native of a method that is not bound.
  uint32_t in_java = 0;
  uint32_t in_native = 0;
  uint32_t async_exception_flag = 0;

  // The VM's own code. Each is jumped to with a Java caller's return address on top of the stack.
  uintptr_t forward_exception = 0;
  uintptr_t inline_cache_miss = 0;
  uintptr_t resolve_call_again = 0;
};

}  // namespace gangway::hotspot
