/* A libFuzzer target for demo.RunLength.expand, in plain JNI. It looks for run_length.jar and
 * librun_length.so in the current folder. docs/testing-jni.md builds and runs it. */
#include <jni.h>
#include <stdint.h>
#include <stdlib.h>

enum { kCapacity = 1000 };

static JNIEnv* env;
static jclass run_length;
static jmethodID expand;

static void ExitIfThrown(void) {
  if (!(*env)->ExceptionCheck(env)) return;
  (*env)->ExceptionDescribe(env);
  exit(2);
}

int LLVMFuzzerInitialize(int* argc, char*** argv) {
  (void)argc, (void)argv;
  JavaVMOption options[] = {{"-Djava.class.path=run_length.jar", NULL},
                            {"-Djava.library.path=.", NULL},
                            {"-Xcheck:jni", NULL}};
  JavaVMInitArgs arguments = {JNI_VERSION_1_8, sizeof options / sizeof *options, options,
                              JNI_FALSE};
  JavaVM* vm = NULL;
  if (JNI_CreateJavaVM(&vm, (void**)&env, &arguments) != JNI_OK) exit(2);

  /* No static initialiser runs, so this does what the class's would. */
  jclass system = (*env)->FindClass(env, "java/lang/System");
  jmethodID load = (*env)->GetStaticMethodID(env, system, "loadLibrary", "(Ljava/lang/String;)V");
  (*env)->CallStaticVoidMethod(env, system, load, (*env)->NewStringUTF(env, "run_length"));
  ExitIfThrown();

  run_length = (*env)->FindClass(env, "demo/RunLength");
  ExitIfThrown();
  expand = (*env)->GetStaticMethodID(env, run_length, "expand", "([B[B)I");
  ExitIfThrown();
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  (*env)->PushLocalFrame(env, 2);
  jbyteArray pairs = (*env)->NewByteArray(env, (jsize)size);
  (*env)->SetByteArrayRegion(env, pairs, 0, (jsize)size, (const jbyte*)data);
  (*env)->CallStaticIntMethod(env, run_length, expand, pairs, (*env)->NewByteArray(env, kCapacity));
  (*env)->ExceptionClear(env); /* Refusing bad input is no bug. */
  (*env)->PopLocalFrame(env, NULL);
  return 0;
}
