/* Plain JNI, shortened. A call that throws prints `!` and the exception's class, and gives zero. */
#pragma once

#include <jni.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define OBJECT "Ljava/lang/Object;"
#define STRING "Ljava/lang/String;"
#define CLASS "Ljava/lang/Class;"
#define THROWABLE "Ljava/lang/Throwable;"
#define JNI(function, ...) (*env)->function(env __VA_OPT__(, ) __VA_ARGS__)

static JNIEnv* env;
static jthrowable last_thrown;

static inline void PrintText(jstring text) {
  const char* chars = text ? JNI(GetStringUTFChars, text, NULL) : NULL;
  printf(" %s", chars ? chars : "null");
  if (chars) JNI(ReleaseStringUTFChars, text, chars);
}

static inline int Threw(void) {
  if (!JNI(ExceptionCheck)) return 0;
  last_thrown = JNI(ExceptionOccurred);
  JNI(ExceptionClear);
  jmethodID name = JNI(GetMethodID, JNI(FindClass, "java/lang/Class"), "getName", "()" STRING);
  jstring text = JNI(CallObjectMethod, JNI(GetObjectClass, last_thrown), name);
  printf(" !");
  PrintText(JNI(ExceptionCheck) ? NULL : text);
  return 1;
}

static inline jclass Find(const char* name) {
  jclass type = JNI(FindClass, name);
  Threw();
  return type;
}

#define CALL_BY_RESULT(Call, subject)                                            \
  switch (strchr(descriptor, ')')[1]) {                                          \
    case 'V': JNI(Call##VoidMethodV, subject, id, list); break;                  \
    case 'Z': result.i = JNI(Call##BooleanMethodV, subject, id, list); break;    \
    case 'B': result.i = (jint)JNI(Call##ByteMethodV, subject, id, list); break; \
    case 'C': result.i = JNI(Call##CharMethodV, subject, id, list); break;       \
    case 'S': result.i = JNI(Call##ShortMethodV, subject, id, list); break;      \
    case 'I': result.i = JNI(Call##IntMethodV, subject, id, list); break;        \
    case 'J': result.j = JNI(Call##LongMethodV, subject, id, list); break;       \
    case 'F': result.d = JNI(Call##FloatMethodV, subject, id, list); break;      \
    case 'D': result.d = JNI(Call##DoubleMethodV, subject, id, list); break;     \
    default: result.l = JNI(Call##ObjectMethodV, subject, id, list);             \
  }

/* A narrow result is widened to `i` or `d`. */
static inline jvalue Call(jobject receiver, const char* name, const char* descriptor, ...) {
  jvalue result = {.j = 0};
  if (!receiver) return printf(" (no receiver)"), result;
  jmethodID id = JNI(GetMethodID, JNI(GetObjectClass, receiver), name, descriptor);
  va_list list;
  va_start(list, descriptor);
  if (id) CALL_BY_RESULT(Call, receiver)
  va_end(list);
  return Threw() ? (jvalue){.j = 0} : result;
}

static inline jvalue CallStatic(const char* owner, const char* name, const char* descriptor, ...) {
  jvalue result = {.j = 0};
  jclass type = Find(owner);
  jmethodID id = type ? JNI(GetStaticMethodID, type, name, descriptor) : NULL;
  va_list list;
  va_start(list, descriptor);
  if (id) CALL_BY_RESULT(CallStatic, type)
  va_end(list);
  return Threw() ? (jvalue){.j = 0} : result;
}

static inline jobject New(const char* owner, const char* descriptor, ...) {
  jclass type = Find(owner);
  jmethodID id = type ? JNI(GetMethodID, type, "<init>", descriptor) : NULL;
  va_list list;
  va_start(list, descriptor);
  jobject made = id ? JNI(NewObjectV, type, id, list) : NULL;
  va_end(list);
  return Threw() ? NULL : made;
}

static inline jfieldID FieldOf(jobject object, const char* name, const char* descriptor) {
  return JNI(GetFieldID, JNI(GetObjectClass, object), name, descriptor);
}

static inline jobject StaticObject(const char* owner, const char* name, const char* descriptor) {
  jclass type = Find(owner);
  jfieldID id = JNI(GetStaticFieldID, type, name, descriptor);
  return Threw() ? NULL : JNI(GetStaticObjectField, type, id);
}

static inline jstring Text(const char* text) { return JNI(NewStringUTF, text); }

static inline jbyteArray Bytes(const char* bytes, jsize size) {
  jbyteArray array = JNI(NewByteArray, size);
  JNI(SetByteArrayRegion, array, 0, size, (const jbyte*)bytes);
  return array;
}

static inline void Print(jobject object) {
  PrintText(object ? Call(object, "toString", "()" STRING).l : NULL);
}

static inline void PrintInt(jlong number) { printf(" %lld", (long long)number); }

static inline void PrintBytes(jbyteArray array, jsize count) {
  printf(" [");
  for (jsize i = 0; array && i < JNI(GetArrayLength, array) && i != count; ++i) {
    jbyte byte;
    JNI(GetByteArrayRegion, array, i, 1, &byte);
    printf("%02x", byte & 0xff);
  }
  printf("]");
}
