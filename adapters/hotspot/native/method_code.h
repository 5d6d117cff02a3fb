#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

namespace gangway::hotspot {

// What a method's stubs read.
struct MethodRecord {
  // For normal and fast stubs: a function that takes a JNIEnv, or a binder until there is one.
  std::atomic<const void*> jni_function = nullptr;
  std::atomic<const void*> critical_function = nullptr;
  // The VM's own reference to the class, which does not keep it from being unloaded.
  const void* class_slot = nullptr;
};

// A stub, and what HotSpot must know to run it as a method's compiled code. It is entered at 0.
struct MethodCode {
  static constexpr int32_t kNone = -1;

  std::vector<uint8_t> bytes;
  int32_t inline_cache_entry = kNone;  // Where a call goes that has only guessed its receiver.
  int32_t anchor = kNone;              // Where stack walkers take the frame to be stopped.
  int32_t frame_size = 0;              // With the return address.
  std::vector<int32_t> roots;          // Offsets from the stack pointer.
};

}  // namespace gangway::hotspot
