/* The native half of demo.RunLength. It has one bug, on purpose, for the fuzzer to find. */
#include <jni.h>

/* Negative if it does not fit. The bug: no room is kept for the zero. */
static jint Expand(const jbyte* pairs, jsize pairs_size, jbyte* text, jsize capacity) {
  jint length = 0;
  for (jsize i = 0; i + 1 < pairs_size; i += 2) {
    const jint count = pairs[i] & 0xff;
    if (count > capacity - length) return -1;
    for (jint j = 0; j < count; ++j) text[length++] = pairs[i + 1];
  }
  text[length] = 0;
  return length;
}

JNIEXPORT jint JNICALL Java_demo_RunLength_expand(JNIEnv* env, jclass type, jbyteArray pairs_array,
                                                  jbyteArray text_array) {
  (void)type;
  const jsize pairs_size = (*env)->GetArrayLength(env, pairs_array);
  const jsize capacity = (*env)->GetArrayLength(env, text_array);
  jbyte* pairs = (*env)->GetPrimitiveArrayCritical(env, pairs_array, NULL);
  jbyte* text = pairs ? (*env)->GetPrimitiveArrayCritical(env, text_array, NULL) : NULL;
  const jint length = text ? Expand(pairs, pairs_size, text, capacity) : 0;
  if (text) (*env)->ReleasePrimitiveArrayCritical(env, text_array, text, 0);
  if (pairs) (*env)->ReleasePrimitiveArrayCritical(env, pairs_array, pairs, JNI_ABORT);
  if (length < 0) {
    jclass error = (*env)->FindClass(env, "java/lang/IllegalArgumentException");
    (*env)->ThrowNew(env, error, "the text does not fit");
  }
  return length;
}
