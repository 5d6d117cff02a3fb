// The natives of the Java programs in java/.
#include <jni.h>
#include <jvmti.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

static _Thread_local uintptr_t noted_caller;
static atomic_bool flag, is_spinning;
static jobject global;

#define CALLER ((uintptr_t)__builtin_return_address(0))

// Defines a native of the class Normal, and the same function as that of Fast.
#define API(type, name, ...)                                                                 \
  JNIEXPORT type Java_Fast_##name(__VA_ARGS__) __attribute__((alias("Java_Normal_" #name))); \
  JNIEXPORT type Java_Normal_##name(__VA_ARGS__)

API(jlong, caller, JNIEnv* env, jobject self) { return CALLER; }

API(jlong, callerOfStatic, JNIEnv* env, jclass holder) { return CALLER; }

API(jclass, ownClass, JNIEnv* env, jclass holder) { return holder; }

API(jobject, pick, JNIEnv* env, jobject self, jint which, jobject a, jobject b, jobject c,
    jobject d, jobject e, jobject f) {
  return (jobject[]){self, a, b, c, d, e, f}[which];
}

static jobject Throw(JNIEnv* env, const char* name) {
  (*env)->ThrowNew(env, (*env)->FindClass(env, name), "from C");
  return NULL;
}

API(jobject, churn, JNIEnv* env, jobject self, jint n, jintArray first, jdouble x, jlong p, jlong q,
    jlong r, jobject last, jfloat y) {
  (*env)->NewByteArray(env, 2000);  // Collections start here, under the stub's frame.
  jint element = 0;
  (*env)->GetIntArrayRegion(env, first, 0, 1, &element);
  if (element != n || x != n + .5 || p != n || q != n + 1 || r != n + 2 || y != 1.5F) {
    return Throw(env, "java/lang/IllegalArgumentException");
  }
  if (n % 97 == 0) return Throw(env, "java/lang/IllegalStateException");
  static _Thread_local jweak weak;
  switch (n % 4) {
    case 0: return last;
    case 1: return (*env)->NewLocalRef(env, first);
    case 2:
      (*env)->DeleteWeakGlobalRef(env, weak);
      return weak = (*env)->NewWeakGlobalRef(env, first);
    default: return global;
  }
}

API(void, run, JNIEnv* env, jobject self, jobject task, jboolean swallow) {
  jmethodID run = (*env)->GetMethodID(env, (*env)->GetObjectClass(env, task), "run", "()V");
  (*env)->CallVoidMethod(env, task, run);
  if (swallow) (*env)->ExceptionClear(env);
}

API(jobject, weakResult, JNIEnv* env, jobject self, jlong weak) { return (jobject)weak; }

API(jint, makeLocals, JNIEnv* env, jobject self, jint count) {
  jint made = 0;
  while (made < count && (*env)->NewLocalRef(env, self)) ++made;
  return made;
}

JNIEXPORT void Java_Fast_burn(JNIEnv* env, jclass holder, jint turns) {
  for (volatile jint left = turns; left > 0;) left = left - 1;
}

API(void, spinUntilFlag, JNIEnv* env, jobject self) {
  is_spinning = true;
  while (!flag) sched_yield();
  is_spinning = false;
}

// Found by its long name.
JNIEXPORT jboolean Java_Fast_holdsLock__(JNIEnv* env, jobject self) {
  noted_caller = CALLER;
  jclass thread = (*env)->FindClass(env, "java/lang/Thread");
  jmethodID holds = (*env)->GetStaticMethodID(env, thread, "holdsLock", "(Ljava/lang/Object;)Z");
  return (*env)->CallStaticBooleanMethod(env, thread, holds, self);
}

JNIEXPORT jint Java_Critical_noteCaller__I(jint result) {
  noted_caller = CALLER;
  return result;
}

JNIEXPORT jlong Java_Critical_mix(jint a, jlong b, jdouble c, jint d, jint e, jint f, jint g,
                                  jint h) {
  return (((((a * 10L + b) * 10 + (jlong)c) * 10 + d) * 10 + e) * 10 + f) * 10 + g + h;
}

JNIEXPORT jint Java_Critical_isFlagUp(void) { return flag; }

JNIEXPORT jint Java_Critical_excluded(jint a, jint b) { return a - b; }

JNIEXPORT jint Java_Critical_takesReference(jobject reference) { return reference != NULL; }

// Each result says which function ran, and that it had the right arguments.
JNIEXPORT jint Java_Symbols_jni(JNIEnv* env, jclass holder, jint a, jint b) { return a - b; }
JNIEXPORT jint Java_Symbols_both(JNIEnv* env, jclass holder, jint a, jint b) { return a - b; }
JNIEXPORT jint Java_Symbols_marked(JNIEnv* env, jclass holder, jint a, jint b) { return a - b; }
JNIEXPORT jint JavaCritical_Symbols_both(jint a, jint b) { return a * 10 + b; }
JNIEXPORT jint JavaCritical_Symbols_marked(jint a, jint b) { return a * 10 + b; }
JNIEXPORT jboolean JavaCritical_Symbols_critical__I(jint a) { return noted_caller = CALLER, a; }
JNIEXPORT jint JavaCritical_Symbols_rebound(void) { return 10; }

static atomic_long jni_touches;

static jlong Digit(jint length, const void* elements) { return elements ? length : 9 + length; }

JNIEXPORT jlong JavaCritical_InPlace_touch(jint a_length, jbyte* a, jint n, jint b_length, jlong* b,
                                           jint c_length, jchar* c, jint d_length, jdouble* d,
                                           jint e_length, jint* e) {
  if (a_length > 0) a[a_length - 1] = (jbyte)(a[a_length - 1] + n);
  if (b_length > 0) b[b_length - 1] += n;
  if (c_length > 0) c[c_length - 1] += n;
  if (d_length > 0) d[d_length - 1] += n;
  if (e_length > 0) e[e_length - 1] += n;
  return Digit(a_length, a) * 10000 + Digit(b_length, b) * 1000 + Digit(c_length, c) * 100 +
         Digit(d_length, d) * 10 + Digit(e_length, e);
}

JNIEXPORT jlong Java_InPlace_touch(JNIEnv* env, jclass holder, jarray a, jint n, jarray b, jarray c,
                                   jarray d, jarray e) {
  const jarray arrays[] = {a, b, c, d, e};
  jint lengths[5] = {0};
  void* at[5] = {NULL};
  for (int i = 0; i < 5; ++i) {
    if (arrays[i]) lengths[i] = (*env)->GetArrayLength(env, arrays[i]);
  }
  for (int i = 0; i < 5; ++i) {
    if (arrays[i]) at[i] = (*env)->GetPrimitiveArrayCritical(env, arrays[i], NULL);
  }
  const jlong digits =
      JavaCritical_InPlace_touch(lengths[0], at[0], n, lengths[1], at[1], lengths[2], at[2],
                                 lengths[3], at[3], lengths[4], at[4]);
  for (int i = 5; i-- > 0;) {
    if (arrays[i]) (*env)->ReleasePrimitiveArrayCritical(env, arrays[i], at[i], 0);
  }
  ++jni_touches;
  return digits;
}

JNIEXPORT jlong Java_InPlace_jniCalls(JNIEnv* env, jclass holder) { return jni_touches; }

JNIEXPORT jint Java_InPlace_onlyJni(JNIEnv* env, jclass holder, jbyteArray bytes) {
  return (*env)->GetArrayLength(env, bytes);
}

JNIEXPORT jint JavaCritical_InPlace_onlyCritical(jint length, jbyte* bytes) { return length; }
JNIEXPORT jint Java_InPlace_onlyJniMarked(jint length, jbyte* bytes) { return length; }

JNIEXPORT jint Agent_OnLoad(JavaVM* vm, char* options, void* reserved) { return JNI_OK; }

static jint One(JNIEnv* env, jobject self) { return noted_caller = CALLER, 1; }
static jint Two(JNIEnv* env, jobject self) { return noted_caller = CALLER, 2; }
static jint PlusOne(jint value) { return value + 1; }
static jint PlusTwo(jint value) { return value + 2; }

JNIEXPORT void Java_Tools_register(JNIEnv* env, jclass tools, jclass holder, jboolean is_critical,
                                   jint number) {
  void* const functions[2][3] = {{NULL, One, Two}, {NULL, PlusOne, PlusTwo}};
  const JNINativeMethod method = {"rebound", is_critical ? "(I)I" : "()I",
                                  functions[is_critical][number]};
  (*env)->RegisterNatives(env, holder, &method, 1);
}

JNIEXPORT void Java_Tools_unregister(JNIEnv* env, jclass tools, jclass holder) {
  (*env)->UnregisterNatives(env, holder);
}

JNIEXPORT jlong Java_Tools_notedCaller(JNIEnv* env, jclass tools) { return noted_caller; }

JNIEXPORT void Java_Tools_setFlag(JNIEnv* env, jclass tools, jboolean value) { flag = value; }

JNIEXPORT jboolean Java_Tools_isSpinning(JNIEnv* env, jclass tools) { return is_spinning; }

JNIEXPORT jlong Java_Tools_newWeak(JNIEnv* env, jclass tools, jobject referent) {
  return (jlong)(*env)->NewWeakGlobalRef(env, referent);
}

JNIEXPORT void Java_Tools_setGlobal(JNIEnv* env, jclass tools, jobject referent) {
  global = (*env)->NewGlobalRef(env, referent);
}

static _Thread_local uintptr_t sought;
static _Thread_local bool is_found;

// A stub starts with a load of rbx, or with the jump that retired it. HotSpot's own wrapper starts
// with neither, and is not made until a method is hot.
static void OnCode(jvmtiEnv* jvmti, jmethodID method, jint size, const void* code, jint map_length,
                   const jvmtiAddrLocationMap* map, const void* info) {
  if (sought - (uintptr_t)code >= (uintptr_t)size) return;
  jboolean is_native = JNI_FALSE;
  (*jvmti)->IsMethodNative(jvmti, method, &is_native);
  const uint8_t* bytes = code;
  is_found = is_native && ((bytes[0] == 0x48 && bytes[1] == 0xbb) || bytes[0] == 0xe9);
}

// Asks the VM, and not the agent, whose code an address is in.
JNIEXPORT jboolean Java_Tools_isInStub(JNIEnv* env, jclass tools, jlong address) {
  JavaVM* vm = NULL;
  jvmtiEnv* jvmti = NULL;
  (*env)->GetJavaVM(env, &vm);
  (*vm)->GetEnv(vm, (void**)&jvmti, JVMTI_VERSION_11);
  (*jvmti)->AddCapabilities(jvmti,
                            &(jvmtiCapabilities){.can_generate_compiled_method_load_events = 1});
  const jvmtiEventCallbacks callbacks = {.CompiledMethodLoad = OnCode};
  (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks);
  (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_COMPILED_METHOD_LOAD, NULL);
  sought = address;
  is_found = false;
  (*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_COMPILED_METHOD_LOAD);
  (*jvmti)->DisposeEnvironment(jvmti);
  return is_found;
}
