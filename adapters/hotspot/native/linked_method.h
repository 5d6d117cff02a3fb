#pragma once

#include <jni.h>
#include <jvmti.h>

#include <atomic>
#include <mutex>
#include <optional>
#include <string>

#include <gangway/method.h>

#include "chooser.h"
#include "stub_maker.h"

namespace gangway::hotspot {

// What linking needs. It is complete before the first class is linked, and is never destroyed.
struct Linker {
  JavaVM* java_vm = nullptr;
  jvmtiEnv* jvmti = nullptr;
  JNINativeInterface_ original_jni{};
  VmLayout vm;
  EntryPoints entry_points;
  StubMaker stubs;
};

// A native method of a class that has stubs, or natives that take no JNIEnv. It is thread-safe.
//
// A stub is its method's compiled code, so the VM treats its frame as a native's. HotSpot's own
// binding of the method is the truth, and is always a valid JNI function. So a call is right even
// when HotSpot makes it, as it does between dropping a stub and the next Refresh.
//
// For a critical method that function is an adapter, which drops the JNIEnv and the class. But
// HotSpot passes arrays as handles, in a state in which they may move, so with arrays it is the
// library's own Java_ function.
class LinkedMethod {
 public:
  LinkedMethod(const Linker& linker, jmethodID id, Choice choice, const void* class_slot);

  bool is_critical() const { return choice_.method.modifiers.kind == Kind::kCritical; }

  bool needs_jni_adapter() const { return is_critical() && !passes_arrays_; }
  // Only if so, and before any other thread can find the method.
  Result<CodeBlob> MakeJniAdapter() const;
  void UseJniAdapter(const Result<const void*>& adapter);

  // Installs the first stub, and reports what becomes of the method.
  void Start(JNIEnv* env, jclass holder);

  // HotSpot is binding the method to this function. Returns what it must store instead.
  const void* Bind(const void* function);

  // Has the next call look for the native again.
  void Unbind(JNIEnv* env, jclass holder);

  // For the binder. Returns the method's JNI function, or else leaves an exception.
  const void* Resolve(JNIEnv* env, jclass holder);

  // Follows HotSpot's binding, and installs a stub if the method lacks the one that suits it.
  void Refresh(JNIEnv* env);

  void ReportLostStub();

 private:
  template <typename T>
  T MethodField(int64_t offset) const;
  // Returns the method's JNI function, or null if it is not bound.
  const void* FollowBinding();
  const void* BindCritical(const void* function);
  const void* BindWithArrays(const void* function);
  const void* LookUp(JNIEnv* env, jclass holder);
  void Register(JNIEnv* env, jclass holder, const void* function);
  bool has_stub() const;
  Status Install(JNIEnv* env, Kind kind);
  void Announce(const std::string& why_left, bool is_fault);

  const Linker& linker_;
  jmethodID id_;
  Choice choice_;
  const bool passes_arrays_ = is_critical() && Shape::Of(choice_.method)->passes_arrays();
  // While HotSpot's binding is this function, the record's critical one does the same.
  std::atomic<const void*> jni_twin_ = nullptr;
  MethodRecord record_;

  // Held while Java code installs a stub, which another agent's code may interrupt.
  std::recursive_mutex mutex_;
  uintptr_t stub_ = 0;
  Kind stub_kind_ = Kind::kNormal;
  std::optional<std::string> announced_;
};

}  // namespace gangway::hotspot
