// Calls into the agent's Java classes. Only these can reach JVMCI.
#pragma once

#include <jni.h>

#include <cstdint>
#include <string>
#include <string_view>

#include <gangway/method.h>

#include "method_code.h"

namespace gangway::hotspot {

// Frees the local references that are made in its scope.
class LocalFrame {
 public:
  explicit LocalFrame(JNIEnv* env) : env_(env), is_open_(env->PushLocalFrame(16) == JNI_OK) {}
  LocalFrame(LocalFrame&&) = delete;
  ~LocalFrame() {
    if (is_open_) env_->PopLocalFrame(nullptr);
  }

 private:
  JNIEnv* env_;
  bool is_open_;
};

// Comes before the rest. `native_half` is the class gangway.hotspot.NativeHalf.
Status ConnectJavaHalf(JNIEnv* env, jclass native_half);

std::string Utf8Of(JNIEnv* env, jstring text);
// Null, with an exception pending, if there is no room for it.
jstring NewJavaString(JNIEnv* env, std::string_view utf8);

// The offset of a field that JVMCI knows, the value of a static one, or -1.
int64_t JvmciField(JNIEnv* env, const char* name);

// Makes the code the method's compiled code, and returns the address of the VM's record of it.
// An exception that was pending, or that Thread.stop sends meanwhile, is left for the program.
Result<uintptr_t> InstallCode(JNIEnv* env, jmethodID method, const MethodCode& code);

// What the loader's libraries have under that name, or null. It may leave an exception.
void* FindInLibrariesOf(JNIEnv* env, jobject loader, const std::string& symbol);

// Calls an empty native through HotSpot's own wrapper, which arms the stack's guard pages again.
void CallEmptyNative(JNIEnv* env);

// A native method that has no function.
jmethodID UnboundMethod();

// The reason may be empty.
void ThrowUnsatisfiedLink(JNIEnv* env, const Method& method, const std::string& why);

}  // namespace gangway::hotspot
