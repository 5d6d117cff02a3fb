#include <jni.h>
#include <stdint.h>

// One function serves HotSpot's wrapper and both of the stubs that pass a JNIEnv.
#define NATIVE(type, name, ...)                              \
  JNIEXPORT type Java_Benchmark_##name##Normal(__VA_ARGS__)  \
      __attribute__((alias("Java_Benchmark_" #name "Jni"))); \
  JNIEXPORT type Java_Benchmark_##name##Fast(__VA_ARGS__)    \
      __attribute__((alias("Java_Benchmark_" #name "Jni"))); \
  JNIEXPORT type Java_Benchmark_##name##Jni(__VA_ARGS__)

NATIVE(void, empty, JNIEnv* env, jclass holder) {}

NATIVE(jint, ints, JNIEnv* env, jclass holder, jint a, jint b, jint c, jint d, jint e, jint f) {
  return a + b + c + d + e + f;
}

NATIVE(jobject, refs, JNIEnv* env, jclass holder, jobject a, jobject b, jobject c, jobject d,
       jobject e, jobject f) {
  return f;
}

JNIEXPORT void JavaCritical_Benchmark_emptyCritical(void) {}

JNIEXPORT jint JavaCritical_Benchmark_intsCritical(jint a, jint b, jint c, jint d, jint e, jint f) {
  return a + b + c + d + e + f;
}

// It does not even ask for the length, which the critical one is given.
JNIEXPORT jint Java_Benchmark_bytesJni(JNIEnv* env, jclass holder, jbyteArray array, jint index) {
  uint8_t* bytes = (*env)->GetPrimitiveArrayCritical(env, array, NULL);
  const jint value = bytes[index];
  (*env)->ReleasePrimitiveArrayCritical(env, array, bytes, JNI_ABORT);
  return value;
}

JNIEXPORT jint Java_Benchmark_bytesCritical(JNIEnv* env, jclass holder, jbyteArray array,
                                            jint index)
    __attribute__((alias("Java_Benchmark_bytesJni")));

JNIEXPORT jint JavaCritical_Benchmark_bytesCritical(jint length, const uint8_t* bytes, jint index) {
  return bytes[index];
}
