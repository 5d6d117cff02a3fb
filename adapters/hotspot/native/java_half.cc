#include "java_half.h"

#include "text.h"

namespace gangway::hotspot {
namespace {

// Written once, before any other thread can come here.
struct {
  jclass native_half, class_loader, thread_death;
  jmethodID jvmci_field, install, decode, do_nothing, never_bound;
  jmethodID find_native, to_string;
} java;

template <typename Array, typename Element, typename Value>
Array NewFilled(JNIEnv* env, Array (JNIEnv::*make)(jsize),
                void (JNIEnv::*fill)(Array, jsize, jsize, const Element*), const Value& values) {
  static_assert(sizeof(Element) == sizeof values[0]);
  if (env->ExceptionCheck()) return nullptr;
  const auto size = static_cast<jsize>(values.size());
  Array array = (env->*make)(size);
  if (array) (env->*fill)(array, 0, size, reinterpret_cast<const Element*>(values.data()));
  return array;
}

template <typename Bytes>
jbyteArray NewBytes(JNIEnv* env, const Bytes& bytes) {
  return NewFilled(env, &JNIEnv::NewByteArray, &JNIEnv::SetByteArrayRegion, bytes);
}

Error TakeException(JNIEnv* env) {
  jthrowable exception = env->ExceptionOccurred();
  env->ExceptionClear();
  auto text = static_cast<jstring>(env->CallObjectMethod(exception, java.to_string));
  env->ExceptionClear();
  return Error{text ? Utf8Of(env, text) : "the thread is out of stack or memory"};
}

// Returns 0 if it leaves an exception.
jlong CallInstaller(JNIEnv* env, jmethodID method, const MethodCode& code) {
  jbyteArray bytes = NewBytes(env, code.bytes);
  jintArray roots = NewFilled(env, &JNIEnv::NewIntArray, &JNIEnv::SetIntArrayRegion, code.roots);
  if (!roots) return 0;
  return env->CallStaticLongMethod(java.native_half, java.install, reinterpret_cast<jlong>(method),
                                   bytes, code.inline_cache_entry, code.anchor, code.frame_size,
                                   roots);
}

}  // namespace

Status ConnectJavaHalf(JNIEnv* env, jclass native_half) {
  auto find = [&](jclass owner, const char* name, const char* descriptor) {
    return env->ExceptionCheck() ? nullptr : env->GetStaticMethodID(owner, name, descriptor);
  };
  auto keep = [&](jclass type) { return static_cast<jclass>(env->NewGlobalRef(type)); };
  java.native_half = keep(native_half);
  java.class_loader = keep(env->FindClass("java/lang/ClassLoader"));
  java.thread_death = keep(env->FindClass("java/lang/ThreadDeath"));
  java.to_string =
      env->GetMethodID(env->FindClass("java/lang/Object"), "toString", "()Ljava/lang/String;");
  java.jvmci_field = find(native_half, "jvmciField", "(Ljava/lang/String;)J");
  java.install = find(native_half, "install", "(J[BIII[I)J");
  java.decode = find(native_half, "decode", "([B)Ljava/lang/String;");
  java.do_nothing = find(native_half, "doNothing", "()V");
  java.never_bound = find(native_half, "neverBound", "()V");
  java.find_native =
      find(java.class_loader, "findNative", "(Ljava/lang/ClassLoader;Ljava/lang/String;)J");
  // Bound now, because later there may be too little stack to look it up.
  if (!env->ExceptionCheck()) CallEmptyNative(env);
  if (env->ExceptionCheck()) return TakeException(env);
  return {};
}

std::string Utf8Of(JNIEnv* env, jstring text) {
  std::string bytes(env->GetStringUTFLength(text), '\0');
  env->GetStringUTFRegion(text, 0, env->GetStringLength(text), bytes.data());
  return DecodeModifiedUtf8(bytes).value_or(bytes);
}

jstring NewJavaString(JNIEnv* env, std::string_view utf8) {
  jbyteArray bytes = NewBytes(env, utf8);
  if (!bytes) return nullptr;
  return static_cast<jstring>(env->CallStaticObjectMethod(java.native_half, java.decode, bytes));
}

int64_t JvmciField(JNIEnv* env, const char* name) {
  const LocalFrame frame(env);
  jstring text = env->NewStringUTF(name);
  const jlong value =
      text ? env->CallStaticLongMethod(java.native_half, java.jvmci_field, text) : 0;
  if (!env->ExceptionCheck()) return value;
  env->ExceptionClear();
  return -1;
}

Result<uintptr_t> InstallCode(JNIEnv* env, jmethodID method, const MethodCode& code) {
  const LocalFrame frame(env);
  jthrowable programs = env->ExceptionOccurred();
  jlong address = 0;
  while (true) {
    env->ExceptionClear();
    address = CallInstaller(env, method, code);
    jthrowable thrown = env->ExceptionOccurred();
    if (!thrown || !env->IsInstanceOf(thrown, java.thread_death)) break;
    programs = thrown;
  }
  Result<uintptr_t> result = static_cast<uintptr_t>(address);
  if (address == 0) result = TakeException(env);
  if (programs) env->Throw(programs);
  return result;
}

void* FindInLibrariesOf(JNIEnv* env, jobject loader, const std::string& symbol) {
  jstring name = env->NewStringUTF(symbol.c_str());
  if (!name) return nullptr;
  return reinterpret_cast<void*>(
      env->CallStaticLongMethod(java.class_loader, java.find_native, loader, name));
}

void CallEmptyNative(JNIEnv* env) { env->CallStaticVoidMethod(java.native_half, java.do_nothing); }

jmethodID UnboundMethod() { return java.never_bound; }

void ThrowUnsatisfiedLink(JNIEnv* env, const Method& method, const std::string& why) {
  const std::string name = method.class_name + "." + method.name + method.descriptor;
  jstring text = NewJavaString(env, why.empty() ? name : name + ": " + why);
  if (!text) return;
  jclass error = env->FindClass("java/lang/UnsatisfiedLinkError");
  const char* characters = error ? env->GetStringUTFChars(text, nullptr) : nullptr;
  if (!characters) return;
  env->ThrowNew(error, characters);
  env->ReleaseStringUTFChars(text, characters);
}

}  // namespace gangway::hotspot
