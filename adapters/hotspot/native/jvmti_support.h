#pragma once

#include <jni.h>
#include <jvmti.h>

#include <memory>
#include <string>
#include <string_view>

#include "java_text.h"

namespace gangway::hotspot {

// What JVMTI has allocated for a caller.
template <typename T>
class JvmtiBuffer {
 public:
  explicit JvmtiBuffer(jvmtiEnv* jvmti) : jvmti_(jvmti) {}
  JvmtiBuffer(const JvmtiBuffer&) = delete;
  JvmtiBuffer& operator=(const JvmtiBuffer&) = delete;
  ~JvmtiBuffer() { jvmti_->Deallocate(reinterpret_cast<unsigned char*>(data_)); }

  T** out() { return &data_; }
  T* get() const { return data_; }

 private:
  jvmtiEnv* jvmti_;
  T* data_ = nullptr;
};

inline std::string Utf8Of(const JvmtiBuffer<char>& text) {
  return text.get() ? DecodeModifiedUtf8(text.get()).value_or("") : "";
}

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

}  // namespace gangway::hotspot
