/* The library that call_test.py calls. */
#include <errno.h>
#include <jni.h>
#include <signal.h>
#include <stdio.h>

#define ECHO(type, name)                                                  \
  JNIEXPORT type Java_t_T_##name(JNIEnv* env, jclass owner, type value) { \
    (void)env, (void)owner;                                               \
    return value;                                                         \
  }

ECHO(jboolean, Z)
ECHO(jbyte, B)
ECHO(jchar, C)
ECHO(jshort, S)
ECHO(jint, I)
ECHO(jlong, J)
ECHO(jfloat, F)
ECHO(jdouble, D)
ECHO(jobject, L)

JNIEXPORT jdouble Java_t_T_critical(jint a, jdouble b) { return a - b; }

/* A critical method takes the first of these, and any other the second. */
JNIEXPORT jint JavaCritical_t_T_last(jint length, const jbyte* bytes) {
  return bytes ? bytes[length - 1] : -1;
}
JNIEXPORT jint Java_t_T_last(JNIEnv* env, jclass holder, jbyteArray bytes) {
  (void)holder;
  return (*env)->GetArrayLength(env, bytes);
}

/* The native of t/T.is_named, which t/T/is.1named would get if such a name had a symbol. */
JNIEXPORT jint Java_t_T_is_1named(void) { return 5; }

struct everything {
  _Bool flag;
  struct __attribute__((packed)) {
    unsigned char tag;
    long long number;
  } packed[2];
  union {
    float real;
    long double wide;
  } either;
  const char* text;
};

/* Swaps the two packed members, and gives the text's first byte as the float. */
JNIEXPORT struct everything shuffle(struct everything in) {
  struct everything out = {!in.flag, {in.packed[1], in.packed[0]}, {in.text[0]}, NULL};
  return out;
}

JNIEXPORT jobject Java_t_T_self(JNIEnv* env, jobject self) {
  (void)env;
  return self;
}

JNIEXPORT jobjectArray Java_t_T_gather(JNIEnv* env, jobject self, jobject a, jint number, jobject b,
                                       jobject c) {
  const jobject parts[] = {self, a, b, c};
  jobjectArray all =
      (*env)->NewObjectArray(env, 4, (*env)->FindClass(env, "java/lang/Object"), NULL);
  for (int i = 0; i < 4; ++i) (*env)->SetObjectArrayElement(env, all, i, parts[i]);
  printf("number %d\n", number);
  return all;
}

JNIEXPORT jint Java_t_T_fail(JNIEnv* env, jclass owner) {
  (void)owner;
  (*env)->ThrowNew(env, (*env)->FindClass(env, "java/io/IOException"), "on purpose");
  return 7;
}

JNIEXPORT jint Java_t_T_deny(JNIEnv* env, jclass owner) {
  (void)env, (void)owner;
  errno = EACCES;
  return -1;
}

JNIEXPORT void Java_t_T_crash(JNIEnv* env, jclass owner) {
  (void)env, (void)owner;
  raise(SIGSEGV);
}

static jint Registered(JNIEnv* env, jclass owner) {
  (void)env, (void)owner;
  return 42;
}

/* Registers a method only when it is the one that is called, and so is known. */
JNIEXPORT jint JNI_OnLoad(JavaVM* vm, void* reserved) {
  (void)reserved;
  JNIEnv* env = NULL;
  (*vm)->GetEnv(vm, (void**)&env, JNI_VERSION_1_6);
  const JNINativeMethod method = {"answer", "()I", (void*)Registered};
  jclass owner = (*env)->FindClass(env, "t/Registered");
  if (owner != NULL) (*env)->RegisterNatives(env, owner, &method, 1);
  (*env)->ExceptionClear(env);
  return JNI_VERSION_1_6;
}
