#pragma once

#include <jni.h>
#include <jvmti.h>

#include <atomic>
#include <mutex>

#include <gangway/method.h>

#include "chooser.h"
#include "stub_maker.h"

namespace gangway::hotspot {

// What linking needs. It is complete before the first class is linked, and is never destroyed.
struct Linker {
  JavaVM* java_vm = nullptr;
  jvmtiEnv* jvmti = nullptr;
  VmLayout vm;
  EntryPoints entry_points;
  StubMaker stubs;
};

// A native method that has a stub as its compiled code, or that is critical.
//
// HotSpot's own binding of the method is the truth, and is always a valid JNI function. So a call
// is right even when HotSpot makes it, as it does between dropping a stub and the next Refresh.
class LinkedMethod {
 public:
  LinkedMethod(const Linker& linker, jmethodID id, const Choice& choice, const void* class_slot);

  const Method& method() const { return method_; }
  bool is_critical() const { return method_.modifiers.kind == Kind::kCritical; }

  // Only for a critical method, before anything else.
  Result<CodeBlob> MakeJniAdapter() const;
  void set_jni_adapter(const void* adapter) { jni_adapter_ = adapter; }

  // HotSpot is binding the method to this function. Returns what it must store instead.
  const void* Bind(const void* function);

  // RegisterNatives can bind a method before its class is prepared, and so before it is linked.
  Status AdoptEarlyBinding(JNIEnv* env, jclass holder);

  // Follows HotSpot's binding, and installs a stub if the method has lost its own.
  Status Refresh(JNIEnv* env);

  bool has_lost_its_stub() const;

  // The entry point that binders call.
  static const void* Resolve(MethodRecord* record);

 private:
  template <typename T>
  T MethodField(int64_t offset) const;
  // Returns the method's JNI function, or null if it is not bound.
  const void* FollowBinding();
  bool Register(JNIEnv* env, jclass holder, const void* function);
  const void* LookUpAndRegister(JNIEnv* env);

  const Linker& linker_;
  jmethodID id_;
  const Method method_;
  const bool wants_stub_;
  const void* jni_adapter_ = nullptr;
  MethodRecord record_;
  std::mutex following_;
  std::atomic<uintptr_t> installed_ = 0;
};

}  // namespace gangway::hotspot
