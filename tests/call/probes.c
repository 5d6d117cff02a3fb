/* The natives of Box.java, and those whose faults checked mode and sanitizers must find. */
#include <jni.h>
#include <stdlib.h>
#include <string.h>

#define JNI(function, ...) (*env)->function(env, __VA_ARGS__)

JNIEXPORT jint Java_t_Box_add(JNIEnv* env, jobject self, jint amount) {
  jfieldID count = JNI(GetFieldID, JNI(FindClass, "t/Box"), "count", "I");
  JNI(SetIntField, self, count, JNI(GetIntField, self, count) + amount);
  return JNI(GetIntField, self, count);
}

JNIEXPORT jint Java_t_Box_overloaded__J(JNIEnv* env, jclass type, jlong number) {
  (void)env, (void)type;
  return (jint)number * 64;
}

JNIEXPORT jint Java_t_Box_init(JNIEnv* env, jclass type) {
  (void)env, (void)type;
  return 8;
}

JNIEXPORT jint Java_t_Box_callsJava(JNIEnv* env, jclass type) {
  return 1 + JNI(CallStaticIntMethod, type, JNI(GetStaticMethodID, type, "inJava", "()I"));
}

JNIEXPORT jint Java_t_Point_abscissa(JNIEnv* env, jobject self) {
  return JNI(GetIntField, self, JNI(GetFieldID, JNI(GetObjectClass, self), "x", "I"));
}

JNIEXPORT jint Java_t_Point_00024Preset_abscissa(JNIEnv* env, jobject self) {
  return Java_t_Point_abscissa(env, self);
}

JNIEXPORT jint Java_t_Point_00024Preset_level(JNIEnv* env, jclass type) {
  type = JNI(FindClass, "t/Box");
  return JNI(GetStaticIntField, type, JNI(GetStaticFieldID, type, "level", "I"));
}

JNIEXPORT jint Java_t_T_longestCharacter(void) { return (jint)MB_CUR_MAX; }

JNIEXPORT jint Java_t_Point_originPlusLength(JNIEnv* env, jclass type, jstring text) {
  const jint origin = JNI(GetStaticIntField, type, JNI(GetStaticFieldID, type, "origin", "I"));
  return origin + JNI(GetStringLength, text);
}

JNIEXPORT jint Java_t_Point_clearsLambda(JNIEnv* env, jclass type) {
  JNI(CallStaticVoidMethod, type, JNI(GetStaticMethodID, type, "lambda", "()V"));
  (*env)->ExceptionClear(env);
  return 0;
}

JNIEXPORT jint Java_t_T_length(JNIEnv* env, jclass type, jobject array) {
  (void)type;
  return JNI(GetArrayLength, array);
}

JNIEXPORT jobject Java_t_T_property(JNIEnv* env, jclass type, jstring key) {
  (void)type;
  jclass system = JNI(FindClass, "java/lang/System");
  const char* descriptor = "(Ljava/lang/String;)Ljava/lang/String;";
  return JNI(CallStaticObjectMethod, system,
             JNI(GetStaticMethodID, system, "getProperty", descriptor), key);
}

JNIEXPORT void Java_t_T_wrap(JNIEnv* env, jclass type) {
  (void)type;
  jclass error = JNI(FindClass, "java/lang/Error");
  jmethodID make = JNI(GetMethodID, error, "<init>", "(Ljava/lang/String;Ljava/lang/Throwable;)V");
  jobject cause = JNI(NewObject, error, make, JNI(NewStringUTF, "inner"), NULL);
  JNI(Throw, JNI(NewObject, error, make, JNI(NewStringUTF, "outer"), cause));
}

JNIEXPORT void Java_t_T_fill(JNIEnv* env, jclass type, jobject buffer, jint byte) {
  (void)type;
  memset(JNI(GetDirectBufferAddress, buffer), byte, (size_t)JNI(GetDirectBufferCapacity, buffer));
}

/* Whether an object is somewhere else after a JNI call. It relies on what an argument's handle is.
 */
JNIEXPORT jboolean Java_t_T_moves(JNIEnv* env, jclass type, jobject object) {
  (void)type;
  const void* before = *(void* volatile*)object;
  (*env)->ExceptionCheck(env);
  return *(void* volatile*)object != before;
}

static void Touch(const void* data, jint offset, jboolean writes) {
  volatile char* byte = (volatile char*)data + offset;
  if (writes) {
    *byte = 1;
  } else {
    (void)*byte;
  }
}

JNIEXPORT void Java_t_T_poke(JNIEnv* env, jclass type, jobject buffer, jint offset) {
  (void)type;
  Touch(JNI(GetDirectBufferAddress, buffer), offset, JNI_TRUE);
}

/* Reads or writes one byte of an array of 13 bytes, or of a string of 5 letters. */
JNIEXPORT void Java_t_T_touch(JNIEnv* env, jclass type, jint how, jint offset, jboolean writes) {
  (void)type;
  jbyteArray array = JNI(NewByteArray, 13);
  jstring string = JNI(NewStringUTF, "hello");
  if (how == 0) {
    jbyte* data = JNI(GetByteArrayElements, array, NULL);
    Touch(data, offset, writes);
    JNI(ReleaseByteArrayElements, array, data, JNI_ABORT);
  } else if (how == 1) {
    void* data = JNI(GetPrimitiveArrayCritical, array, NULL);
    Touch(data, offset, writes);
    JNI(ReleasePrimitiveArrayCritical, array, data, 0);
  } else if (how == 2) {
    const char* data = JNI(GetStringUTFChars, string, NULL);
    Touch(data, offset, writes);
    JNI(ReleaseStringUTFChars, string, data);
  } else if (how == 3) {
    const jchar* data = JNI(GetStringChars, string, NULL);
    Touch(data, offset, writes);
    JNI(ReleaseStringChars, string, data);
  } else {
    const jchar* data = JNI(GetStringCritical, string, NULL);
    Touch(data, offset, writes);
    JNI(ReleaseStringCritical, string, data);
  }
}

JNIEXPORT void Java_t_T_releaseWrongly(JNIEnv* env, jclass type, jint how) {
  (void)type;
  static _Alignas(16) jbyte own[256];
  jbyteArray array = JNI(NewByteArray, 16);
  if (how == 0) {
    JNI(ReleaseByteArrayElements, array, own + 128, 0);
  } else if (how == 1) {
    jbyte* data = JNI(GetByteArrayElements, array, NULL);
    JNI(ReleaseByteArrayElements, JNI(NewByteArray, 16), data, 0);
    JNI(ReleaseByteArrayElements, array, data, 0);
  } else if (how == 2) {
    JNI(ReleasePrimitiveArrayCritical, array, own, 0);
  } else {
    jbyte* data = JNI(GetPrimitiveArrayCritical, array, NULL);
    JNI(ReleasePrimitiveArrayCritical, array, data + 1, 0);
  }
}

/* Writes one array through two critical sections and a region, which must all see each other. */
JNIEXPORT void Java_t_T_share(JNIEnv* env, jclass type, jbyteArray array) {
  (void)type;
  const jbyte two = 2;
  jbyte* first = JNI(GetPrimitiveArrayCritical, array, NULL);
  first[0] = 1;
  JNI(SetByteArrayRegion, array, 1, 1, &two);
  jbyte* second = JNI(GetPrimitiveArrayCritical, array, NULL);
  second[2] = (jbyte)(second[0] + second[1]);
  JNI(ReleasePrimitiveArrayCritical, array, second, 0);
  first[3] = (jbyte)(first[2] + 1);
  JNI(ReleasePrimitiveArrayCritical, array, first, JNI_ABORT);
}

/* A string that has been to modified UTF-8 and back. */
JNIEXPORT jstring Java_t_T_recode(JNIEnv* env, jclass type, jstring string) {
  (void)type;
  const char* text = JNI(GetStringUTFChars, string, NULL);
  const int is_whole = strlen(text) == (size_t)JNI(GetStringUTFLength, string);
  jstring copy = JNI(NewStringUTF, is_whole ? text : "the length is wrong");
  JNI(ReleaseStringUTFChars, string, text);
  return copy;
}

JNIEXPORT jdouble Java_t_T_mix(JNIEnv* env, jclass type, jbyte b, jfloat f, jlong j, jobject l) {
  (void)env, (void)type, (void)l;
  return b + (jdouble)f + (jdouble)j;
}

JNIEXPORT void Java_t_T_chatter(JNIEnv* env, jclass type) {
  jmethodID mix = JNI(GetStaticMethodID, type, "mix", "(BFJLjava/lang/Object;)D");
  jstring text = JNI(NewStringUTF, "a\nb");
  const jvalue arguments[] = {{.b = -1}, {.f = 0.25F}, {.j = 4}, {.l = NULL}};
  JNI(CallStaticDoubleMethod, type, mix, -2, 0.5, (jlong)1 << 40, text);
  JNI(CallStaticDoubleMethodA, type, mix, arguments);
  JNI(DeleteLocalRef, text);
  JNI(GetObjectArrayElement, JNI(NewObjectArray, 2, type, NULL), 2);
  (*env)->ExceptionClear(env);
}

JNIEXPORT jint Java_t_Pick_pick(JNIEnv* env, jclass type) {
  return JNI(GetStaticIntField, type, JNI(GetStaticFieldID, type, "VALUE", "I"));
}

JNIEXPORT jint Java_t_Pick_findBoxAfter(JNIEnv* env, jclass type, jstring command) {
  (void)type;
  const char* text = JNI(GetStringUTFChars, command, NULL);
  const int status = system(text);
  JNI(ReleaseStringUTFChars, command, text);
  return status == 0 && JNI(FindClass, "t/Box") != NULL;
}
