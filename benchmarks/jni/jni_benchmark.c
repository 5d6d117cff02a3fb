/* Times JNI functions on whichever VM it is linked with, and prints a row for each: the name, a
 * tab, and the nanoseconds of one use in the best round.
 *
 * Usage: jni_benchmark CLASS_PATH [MILLISECONDS [ROW]]
 * CLASS_PATH has Subject.class. A round lasts about MILLISECONDS, 10 by default. With 0 there is
 * one round of 1,000 uses, for a test or for counting instructions. */
#include <jni.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { kRounds = 7, kFewest = 1000, kLongText = 1000 };

static const char kShortText[] = "hello, world";
static char long_text[kLongText + 1];

static JavaVM* vm;
static double round_ns = 10e6;
static const char* only_row;

/* Integer's methods are the VM's own, and those of Subject are bytecode or natives. */
static jclass subject_class, integer_class;
static jobject subject, integer, ints, short_string, long_string;
static jfieldID value;
static jmethodID twice, getter, constructor, integer_int_value, number_int_value;

static void GetAndReleaseText(JNIEnv* env, jstring string) {
  (*env)->ReleaseStringUTFChars(env, string, (*env)->GetStringUTFChars(env, string, NULL));
}

static void EnterAndLeaveCritical(JNIEnv* env) {
  void* data = (*env)->GetPrimitiveArrayCritical(env, ints, NULL);
  (*env)->ReleasePrimitiveArrayCritical(env, ints, data, 0);
}

static void LockAndUnlock(JNIEnv* env) {
  (*env)->MonitorEnter(env, subject);
  (*env)->MonitorExit(env, subject);
}

#define JNI(function, ...) (*env)->function(env, __VA_ARGS__)
#define LOOP(name, use)                       \
  static void name(JNIEnv* env, long count) { \
    for (long i = 0; i < count; ++i) (use);   \
  }

LOOP(GetField, JNI(GetIntField, subject, value))
LOOP(SetField, JNI(SetIntField, subject, value, 1))
LOOP(CallExact, JNI(CallIntMethod, integer, integer_int_value))
LOOP(CallOverride, JNI(CallIntMethod, integer, number_int_value))
LOOP(CallNative, JNI(CallIntMethod, subject, twice, 1))
LOOP(CallGetter, JNI(CallIntMethod, subject, getter))
LOOP(Construct, JNI(DeleteLocalRef, JNI(NewObject, subject_class, constructor, 1)))
LOOP(MakeShortString, JNI(DeleteLocalRef, JNI(NewStringUTF, kShortText)))
LOOP(MakeLongString, JNI(DeleteLocalRef, JNI(NewStringUTF, long_text)))
LOOP(ReadShortString, GetAndReleaseText(env, short_string))
LOOP(ReadLongString, GetAndReleaseText(env, long_string))
LOOP(Critical, EnterAndLeaveCritical(env))
LOOP(Global, JNI(DeleteGlobalRef, JNI(NewGlobalRef, subject)))
LOOP(LookUpClass, JNI(DeleteLocalRef, JNI(FindClass, "java/lang/String")))
LOOP(LookUpMethod, JNI(GetMethodID, subject_class, "twice", "(I)I"))
LOOP(MakeBytes, JNI(DeleteLocalRef, JNI(NewByteArray, 64)))
LOOP(MakeObjects, JNI(DeleteLocalRef, JNI(NewObjectArray, 4, subject_class, NULL)))
LOOP(Monitor, LockAndUnlock(env))

static const struct Row {
  const char* name;
  void (*loop)(JNIEnv* env, long count);
  int threads;
} kRows[] = {
    {"GetIntField", GetField, 1},
    {"SetIntField", SetField, 1},
    {"CallIntMethod", CallExact, 1},
    {"CallIntMethod, 2 threads", CallExact, 2},
    {"CallIntMethod on a subclass", CallOverride, 1},
    {"CallIntMethod on a subclass, 2 threads", CallOverride, 2},
    {"CallIntMethod to a native", CallNative, 1},
    {"CallIntMethod to bytecode", CallGetter, 1},
    {"NewObject with bytecode", Construct, 1},
    {"NewStringUTF, 12 bytes", MakeShortString, 1},
    {"NewStringUTF, 1000 bytes", MakeLongString, 1},
    {"GetStringUTFChars, 12 bytes", ReadShortString, 1},
    {"GetStringUTFChars, 1000 bytes", ReadLongString, 1},
    {"GetPrimitiveArrayCritical", Critical, 1},
    {"NewGlobalRef", Global, 1},
    {"NewGlobalRef, 2 threads", Global, 2},
    {"FindClass", LookUpClass, 1},
    {"GetMethodID", LookUpMethod, 1},
    {"NewByteArray(64)", MakeBytes, 1},
    {"NewObjectArray(4)", MakeObjects, 1},
    {"MonitorEnter and MonitorExit", Monitor, 1},
};

static void Require(JNIEnv* env, int holds, const char* what) {
  if (holds && !(env && (*env)->ExceptionCheck(env))) return;
  if (env) (*env)->ExceptionDescribe(env);
  fprintf(stderr, "jni_benchmark: %s failed\n", what);
  exit(1);
}

static double Now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* The threads of a round start together, once both are attached. */
struct Round {
  const struct Row* row;
  long count;
  pthread_barrier_t start;
  double second_thread_ns;
};

static double TimeLoop(JNIEnv* env, struct Round* round) {
  pthread_barrier_wait(&round->start);
  const double start = Now();
  round->row->loop(env, round->count);
  const double time = Now() - start;
  Require(env, 1, round->row->name);
  return time;
}

static void* RunSecondThread(void* argument) {
  struct Round* round = argument;
  JNIEnv* env = NULL;
  Require(NULL, (*vm)->AttachCurrentThread(vm, (void**)&env, NULL) == JNI_OK, "attaching");
  round->second_thread_ns = TimeLoop(env, round);
  (*vm)->DetachCurrentThread(vm);
  return NULL;
}

/* Of the slower thread. */
static double TimeRound(JNIEnv* env, const struct Row* row, long count) {
  struct Round round = {.row = row, .count = count};
  pthread_barrier_init(&round.start, NULL, row->threads);
  pthread_t second = 0;
  const int has_second = row->threads == 2;
  Require(env, !has_second || pthread_create(&second, NULL, RunSecondThread, &round) == 0,
          "a thread");
  const double time = TimeLoop(env, &round);
  if (has_second) pthread_join(second, NULL);
  pthread_barrier_destroy(&round.start);
  return time > round.second_thread_ns ? time : round.second_thread_ns;
}

/* Finding the count also warms up a VM's compiler. */
static double Measure(JNIEnv* env, const struct Row* row) {
  long count = kFewest;
  double best = TimeRound(env, row, count);
  while (best < round_ns) best = TimeRound(env, row, count *= 2);
  for (int round = 0; round < kRounds && round_ns > 0; ++round) {
    const double time = TimeRound(env, row, count);
    if (time < best) best = time;
  }
  return best / (double)count;
}

static jint Twice(JNIEnv* env, jobject self, jint number) {
  (void)env, (void)self;
  return 2 * number;
}

static void Prepare(JNIEnv* env) {
  memset(long_text, 'a', kLongText);
  integer_class = JNI(FindClass, "java/lang/Integer");
  jmethodID value_of = JNI(GetStaticMethodID, integer_class, "valueOf", "(I)Ljava/lang/Integer;");
  integer = JNI(NewGlobalRef, JNI(CallStaticObjectMethod, integer_class, value_of, 42));
  subject = JNI(NewGlobalRef, JNI(AllocObject, subject_class));
  ints = JNI(NewIntArray, 256);
  short_string = JNI(NewStringUTF, kShortText);
  long_string = JNI(NewStringUTF, long_text);
  value = JNI(GetFieldID, subject_class, "value", "I");
  twice = JNI(GetMethodID, subject_class, "twice", "(I)I");
  getter = JNI(GetMethodID, subject_class, "getValue", "()I");
  constructor = JNI(GetMethodID, subject_class, "<init>", "(I)V");
  integer_int_value = JNI(GetMethodID, integer_class, "intValue", "()I");
  number_int_value = JNI(GetMethodID, JNI(FindClass, "java/lang/Number"), "intValue", "()I");
  Require(env, 1, "preparing");
  Require(env, JNI(CallIntMethod, integer, number_int_value) == 42, "Number.intValue");
  Require(env, JNI(CallIntMethod, subject, twice, 21) == 42, "Subject.twice");
  jobject made = JNI(NewObject, subject_class, constructor, 42);
  Require(env, made && JNI(CallIntMethod, made, getter) == 42, "Subject.getValue");
}

/* Inside a native method, where libraries do their work. */
static void Run(JNIEnv* env, jclass type) {
  subject_class = JNI(NewGlobalRef, type);
  Prepare(env);
  for (const struct Row* row = kRows; row < kRows + sizeof kRows / sizeof *kRows; ++row) {
    if (only_row && strcmp(only_row, row->name) != 0) continue;
    printf("%s\t%.2f\n", row->name, Measure(env, row));
  }
}

int main(int argc, char** argv) {
  if (argc < 2 || argc > 4) {
    fputs("usage: jni_benchmark CLASS_PATH [MILLISECONDS [ROW]]\n", stderr);
    return 2;
  }
  if (argc > 2) round_ns = strtod(argv[2], NULL) * 1e6;
  if (argc > 3) only_row = argv[3];

  char class_path[4200];
  snprintf(class_path, sizeof class_path, "-Djava.class.path=%s", argv[1]);
  /* A small heap, so that HotSpot is not timed as it faults in fresh pages. */
  JavaVMOption options[] = {{class_path, NULL}, {"-Xmx256m", NULL}};
  JavaVMInitArgs arguments = {JNI_VERSION_1_8, 2, options, JNI_TRUE};
  JNIEnv* env = NULL;
  Require(NULL, JNI_CreateJavaVM(&vm, (void**)&env, &arguments) == JNI_OK, "JNI_CreateJavaVM");

  jclass type = JNI(FindClass, "Subject");
  Require(env, type != NULL, "finding Subject");
  const JNINativeMethod natives[] = {{"twice", "(I)I", (void*)Twice}, {"run", "()V", (void*)Run}};
  Require(env, JNI(RegisterNatives, type, natives, 2) == JNI_OK, "RegisterNatives");
  (*env)->CallStaticVoidMethod(env, type, JNI(GetStaticMethodID, type, "run", "()V"));
  Require(env, 1, "the benchmark");
  return (*vm)->DestroyJavaVM(vm) == JNI_OK ? 0 : 1;
}
