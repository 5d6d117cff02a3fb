// What JVMTI says of classes and methods. JNI's own lookups would initialise the class.
#pragma once

#include <jni.h>
#include <jvmti.h>

#include <memory>
#include <string>
#include <vector>

#include <gangway/method.h>

namespace gangway::hotspot {

// What JVMTI has allocated for a caller.
template <typename T>
class JvmtiBuffer {
 public:
  explicit JvmtiBuffer(jvmtiEnv* jvmti) : jvmti_(jvmti) {}
  JvmtiBuffer(JvmtiBuffer&&) = delete;
  ~JvmtiBuffer() { jvmti_->Deallocate(reinterpret_cast<unsigned char*>(data_)); }

  T** out() { return &data_; }
  T* get() const { return data_; }

 private:
  jvmtiEnv* jvmti_;
  T* data_ = nullptr;
};

// Native data that lives as long as a Java object: the object's tag, which ObjectFree deletes.
class Attachment {
 public:
  virtual ~Attachment() = default;

  template <typename T>
  static T* Of(jvmtiEnv* jvmti, jobject object) {
    jlong tag = 0;
    jvmti->GetTag(object, &tag);
    return static_cast<T*>(reinterpret_cast<Attachment*>(tag));
  }

  // Null if the VM refuses, as it does once it is shutting down.
  template <typename T>
  static T* Attach(jvmtiEnv* jvmti, jobject object, std::unique_ptr<T> data) {
    const auto tag = reinterpret_cast<jlong>(static_cast<Attachment*>(data.get()));
    return jvmti->SetTag(object, tag) == JVMTI_ERROR_NONE ? data.release() : nullptr;
  }

  static void Free(jvmtiEnv*, jlong tag) { delete reinterpret_cast<Attachment*>(tag); }
};

std::vector<jclass> LoadedClasses(jvmtiEnv* jvmti);

// Null once the VM is shutting down.
jclass HolderOf(jvmtiEnv* jvmti, jmethodID id);
jobject LoaderOf(jvmtiEnv* jvmti, jclass type);

// With slashes. Empty for an array.
std::string NameOf(jvmtiEnv* jvmti, jclass type);

// None until the class is prepared.
std::vector<jmethodID> NativeMethodsOf(jvmtiEnv* jvmti, jclass holder);

// As a normal method.
Method Describe(jvmtiEnv* jvmti, jclass holder, jmethodID id);

}  // namespace gangway::hotspot
