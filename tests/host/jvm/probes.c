/* Each probe prints one line, which jvm_test.py compares between HotSpot and Gangway. */
#include <float.h>
#include <math.h>
#include <pthread.h>
#include <xmmintrin.h>

#include "calls.h"

#define CHARSET "Ljava/nio/charset/Charset;"
#define BYTE_BUFFER "Ljava/nio/ByteBuffer;"
#define COUNT(array) (sizeof(array) / sizeof *(array))

static JavaVM* vm;

/* As a library built with -ffast-math does. */
__attribute__((constructor)) static void FlushToZero(void) { _mm_setcsr(_mm_getcsr() | 0x8040); }

JNIEXPORT jint JNI_OnLoad(JavaVM* loader, void* reserved) {
  vm = loader;
  return JNI_VERSION_10;
}

JNIEXPORT jint Java_p_Probes_sum(JNIEnv* e, jclass c, jfloat a, jbyte b, jdouble d, jboolean z) {
  return (jint)(a * 100 + b + d + z);
}
JNIEXPORT jlong Java_p_Probes_00024Base_twice(JNIEnv* e, jobject o, jlong n) { return 2 * n; }
JNIEXPORT jlong Java_p_Probes_00024Leaf_twice(JNIEnv* e, jobject o, jlong n) { return 2 * n + 1; }

static void PrintUnits(jstring text) {
  printf(" <");
  for (jsize i = 0; text && i < JNI(GetStringLength, text); ++i) {
    printf("%04x", Call(text, "charAt", "(I)C", i).i);
  }
  printf(">");
}

static void constants(void) {
  jclass type = Find("p/Probes$Constants");
#define CONSTANT(Type, name, descriptor) \
  JNI(GetStatic##Type##Field, type, JNI(GetStaticFieldID, type, name, descriptor))
  printf(" %d %d %d %d", CONSTANT(Boolean, "YES", "Z"), CONSTANT(Byte, "BYTE", "B"),
         CONSTANT(Char, "CHAR", "C"), CONSTANT(Short, "SHORT", "S"));
  printf(" %d %ld %g %.17g", CONSTANT(Int, "INT", "I"), (long)CONSTANT(Long, "LONG", "J"),
         CONSTANT(Float, "FLOAT", "F"), CONSTANT(Double, "DOUBLE", "D"));
  PrintUnits(CONSTANT(Object, "TEXT", STRING));
  PrintInt(JNI(IsSameObject, CONSTANT(Object, "TEXT", STRING), CONSTANT(Object, "SAME", STRING)));
  type = Find("p/Probes$Leaf");
  PrintInt(CONSTANT(Int, "SEVEN", "I"));
}

static void natives(void) {
  PrintInt(CallStatic("p/Probes", "sum", "(FBDZ)I", 1.5, -3, 20.0, JNI_TRUE).i);
  jobject leaf = JNI(AllocObject, Find("p/Probes$Leaf"));
  const char* owners[] = {"p/Probes$Base", "p/Probes$Top"};
  for (size_t i = 0; i < COUNT(owners); ++i) {
    jmethodID twice = JNI(GetMethodID, Find(owners[i]), "twice", "(J)J");
    PrintInt(JNI(CallLongMethod, leaf, twice, (jlong)20));
    if (i == 0) PrintInt(JNI(CallNonvirtualLongMethod, leaf, Find(owners[i]), twice, (jlong)20));
  }
  CallStatic("p/Probes", "missing", "()V");
}

static void members(void) {
  jclass leaf = Find("p/Probes$Leaf");
  jobject object = JNI(AllocObject, leaf);
  JNI(SetIntField, object, FieldOf(object, "hidden", "I"), 5);
  PrintInt(JNI(GetIntField, object, JNI(GetFieldID, Find("p/Probes$Base"), "hidden", "I")));
  PrintInt(JNI(GetStaticIntField, leaf, JNI(GetStaticFieldID, leaf, "hidden", "I")));
  PrintInt(FieldOf(object, "\xed\xa0\xb5\xed\xb0\x80", "I") != NULL);
  CallStatic("p/Probes$Leaf", "helper", "()V");
  PrintInt(JNI(GetStaticMethodID, Find("p/Probes$Top"), "helper", "()V") != NULL);
  New("p/Probes$Leaf", "(I)V");
  FieldOf(object, "absent", "I");
  Threw();
}

static void class_names(void) {
  const char* names[] = {STRING, "java.lang.String", "I", "int", "[V", "[Lno/Such;", "[[I", "../p"};
  for (size_t i = 0; i < COUNT(names); ++i) Print(Find(names[i]));
}

static void classes(void) {
  const char* names[] = {"p/Probes$Leaf", "p/Probes$Top", "[[I", ("[" STRING), "java/lang/Integer"};
  for (size_t i = 0; i < COUNT(names); ++i) {
    jclass type = Find(names[i]);
    Print(Call(type, "getSimpleName", "()" STRING).l);
    Print(Call(type, "getSuperclass", "()" CLASS).l);
    Print(Call(type, "getComponentType", "()" CLASS).l);
    PrintInt(Call(type, "isArray", "()Z").i + 2 * Call(type, "isInterface", "()Z").i);
    PrintInt(Call(Find("java/lang/Comparable"), "isAssignableFrom", "(" CLASS ")Z", type).i);
  }
  Print(CallStatic("java/lang/Class", "forName", "(" STRING ")" CLASS, Text("java.lang.Long")).l);
  CallStatic("java/lang/Class", "forName", "(" STRING ")" CLASS, Text("no.Such"));
}

static void objects(void) {
  jobject a = New("java/lang/Object", "()V");
  jobject b = New("java/lang/Object", "()V");
  const jint hash = Call(a, "hashCode", "()I").i;
  CallStatic("java/lang/System", "gc", "()V");
  PrintInt(hash == CallStatic("java/lang/System", "identityHashCode", "(" OBJECT ")I", a).i);
  PrintInt(hash == Call(b, "hashCode", "()I").i);
  PrintInt(Call(a, "equals", "(" OBJECT ")Z", a).i - Call(a, "equals", "(" OBJECT ")Z", b).i);
  char text[40];
  snprintf(text, sizeof text, "java.lang.Object@%x", hash);
  PrintInt(Call(Text(text), "equals", "(" OBJECT ")Z", Call(a, "toString", "()" STRING).l).i);
}

static void call_kinds(void) {
  jclass type = Find("java/lang/Object");
  JNI(CallObjectMethod, JNI(AllocObject, type), JNI(GetMethodID, type, "<init>", "()V"));
  PrintInt(Threw());
}

static void strings(void) {
  jstring text = Text("h\xc3\xa9llo");
  Print(Call(Call(text, "substring", "(II)" STRING, 1, 3).l, "concat", "(" STRING ")" STRING, text)
            .l);
  PrintInt(Call(text, "hashCode", "()I").i);
  PrintInt(Call(text, "compareTo", "(" STRING ")I", Text("hz")).i);
  Print(New("java/lang/String", "([CII)V", Call(text, "toCharArray", "()[C").l, 1, 3));
  Print(New("java/lang/String", "(" STRING ")V", text));
  Print(New("java/lang/String", "([B)V", Bytes("plain", 5)));
  PrintInt(JNI(IsSameObject, Call(text, "intern", "()" STRING).l,
               Call(Text("h\xc3\xa9llo"), "intern", "()" STRING).l));
  PrintBytes(Call(text, "getBytes", "()[B").l, -1);
  Call(text, "charAt", "(I)C", 5);
  New("java/lang/String", "([BII)V", Bytes("ab", 2), 1, 2);
  New("java/lang/String", "([B)V", NULL);
}

static void charsets(void) {
  const char* names[] = {"UTF-8",  "utf8",     "ISO-8859-1", "US-ASCII",
                         "UTF-16", "UTF-16BE", "UTF-16LE"};
  const jchar units[] = {'a', 0, 0xe9, 0x20ac, 0xd83d, 0xde00, 0xdc00, 'z'};
  for (size_t i = 0; i < COUNT(names); ++i) {
    jobject charset =
        CallStatic("java/nio/charset/Charset", "forName", "(" STRING ")" CHARSET, Text(names[i])).l;
    Print(charset);
    jobject bytes =
        Call(JNI(NewString, units, COUNT(units)), "getBytes", "(" CHARSET ")[B", charset).l;
    PrintBytes(bytes, -1);
    PrintUnits(New("java/lang/String", "([B" STRING ")V", bytes, Text(names[i])));
  }
  const char bad[] = "\xc0\x80.\xe2\x82.\xed\xa0\x80.\xf4\x90\x80\x80.\xe0\x80.\xff\xf0\x9f";
  PrintUnits(New("java/lang/String", "([B" CHARSET ")V", Bytes(bad, sizeof bad - 1),
                 StaticObject("java/nio/charset/StandardCharsets", "UTF_8", CHARSET)));
  Call(Text(""), "getBytes", "(" STRING ")[B", Text("no-such"));
}

static void PrintBox(jobject box) {
  Print(box);
  PrintInt(Call(box, "hashCode", "()I").i);
  if (!JNI(IsInstanceOf, box, Find("java/lang/Number"))) return;
  PrintInt(Call(box, "byteValue", "()B").i);
  PrintInt(Call(box, "intValue", "()I").i);
  PrintInt(Call(box, "longValue", "()J").j);
  printf(" %.9g", fabs(Call(box, "floatValue", "()F").d));
}

static void boxes(void) {
#define BOX(Name, letter, value)                                                                  \
  Print(StaticObject("java/lang/" Name, "TYPE", CLASS));                                          \
  PrintBox(New("java/lang/" Name, "(" letter ")V", value));                                       \
  PrintInt(                                                                                       \
      Call(CallStatic("java/lang/" Name, "valueOf", "(" letter ")Ljava/lang/" Name ";", value).l, \
           "equals", "(" OBJECT ")Z", New("java/lang/" Name, "(" letter ")V", value))             \
          .i)
  BOX("Boolean", "Z", 1);
  BOX("Character", "C", 'x');
  BOX("Byte", "B", -5);
  BOX("Short", "S", -300);
  BOX("Integer", "I", 100000);
  BOX("Long", "J", (jlong)-0x123456789a);
  BOX("Float", "F", -0.1);
  const double numbers[] = {0.0, -0.0, 100, 0.001, 0.00099, 1e7, -1234.5, DBL_MAX, INFINITY, NAN};
  for (size_t i = 0; i < COUNT(numbers); ++i) PrintBox(New("java/lang/Double", "(D)V", numbers[i]));
  Print(StaticObject("java/lang/Void", "TYPE", CLASS));
  Print(StaticObject("java/lang/Boolean", "FALSE", "Ljava/lang/Boolean;"));
  jobject box = New("java/lang/Integer", "(I)V", 41);
  PrintInt(JNI(GetIntField, box, FieldOf(box, "value", "I")));
}

static void PrintWindow(jobject buffer) {
  printf(" %d..%d/%d", Call(buffer, "position", "()I").i, Call(buffer, "limit", "()I").i,
         Call(buffer, "capacity", "()I").i);
  PrintInt(JNI(GetDirectBufferCapacity, buffer));
  PrintInt(Call(buffer, "isDirect", "()Z").i + 2 * Call(buffer, "hasArray", "()Z").i);
}

static void buffers(void) {
  static char memory[16];
  jobject direct = JNI(NewDirectByteBuffer, memory, sizeof memory);
  Call(direct, "put", "([B)" BYTE_BUFFER, Bytes("abcd", 4));
  PrintWindow(direct);
  jobject floats = Call(direct, "asFloatBuffer", "()Ljava/nio/FloatBuffer;").l;
  Call(floats, "put", "(F)Ljava/nio/FloatBuffer;", 1.5);
  PrintWindow(floats);
  PrintInt((char*)JNI(GetDirectBufferAddress, floats) - memory);
  Call(direct, "order", "(Ljava/nio/ByteOrder;)" BYTE_BUFFER,
       CallStatic("java/nio/ByteOrder", "nativeOrder", "()Ljava/nio/ByteOrder;").l);
  Print(Call(direct, "order", "()Ljava/nio/ByteOrder;").l);
  PrintInt(Call(Call(direct, "asIntBuffer", "()Ljava/nio/IntBuffer;").l, "get", "(I)I", 0).i);
  PrintBytes(Bytes(memory, sizeof memory), -1);
  PrintWindow(Call(direct, "flip", "()Ljava/nio/Buffer;").l);
  Call(direct, "get", "([B)" BYTE_BUFFER, JNI(NewByteArray, 5));
  Call(direct, "position", "(I)" BYTE_BUFFER, 5);
  Call(direct, "array", "()[B");

  jobject wrapped =
      CallStatic("java/nio/ByteBuffer", "wrap", "([B)" BYTE_BUFFER, Bytes("xyz", 3)).l;
  PrintInt(Call(wrapped, "get", "()B").i);
  PrintWindow(wrapped);
  PrintBytes(Call(wrapped, "array", "()[B").l, -1);
  PrintWindow(CallStatic("java/nio/LongBuffer", "allocate", "(I)Ljava/nio/LongBuffer;", 3).l);
  jobject owned = CallStatic("java/nio/ByteBuffer", "allocateDirect", "(I)" BYTE_BUFFER, 9).l;
  CallStatic("java/lang/System", "gc", "()V");
  PrintBytes(Bytes(JNI(GetDirectBufferAddress, owned), 9), -1);
}

static void exceptions(void) {
  jobject cause = New("java/io/IOException", "(" STRING ")V", Text("inner"));
  jobject own = New("p/Probes$Failure", "(I" STRING THROWABLE ")V", 3, Text("outer"), cause);
  Print(own);
  Print(Call(own, "getCause", "()" THROWABLE).l);
  Print(New("java/lang/RuntimeException", "(" THROWABLE ")V", cause));
  Print(Call(Call(cause, "initCause", "(" THROWABLE ")" THROWABLE, own).l, "getLocalizedMessage",
             "()" STRING)
            .l);
  Call(own, "initCause", "(" THROWABLE ")" THROWABLE, cause);
  JNI(ThrowNew, Find("java/util/zip/DataFormatException"), NULL);
  Threw();
  Print(last_thrown);
}

static void reflection(void) {
  jclass leaf = Find("p/Probes$Leaf");
  jmethodID id = JNI(GetMethodID, leaf, "many", "(I" STRING "[J)[" STRING);
  jobject method = JNI(ToReflectedMethod, leaf, id, JNI_FALSE);
  Print(Call(method, "getName", "()" STRING).l);
  Print(Call(method, "getReturnType", "()" CLASS).l);
  jobjectArray types = Call(method, "getParameterTypes", "()[" CLASS).l;
  for (jsize i = 0; i < JNI(GetArrayLength, types); ++i)
    Print(JNI(GetObjectArrayElement, types, i));
  const char* finder = "(" STRING "[" CLASS ")Ljava/lang/reflect/Method;";
  PrintInt(id == JNI(FromReflectedMethod,
                     Call(leaf, "getDeclaredMethod", finder, Text("many"), types).l));
  Call(leaf, "getDeclaredMethod", finder, Text("many"), NULL);
  Print(JNI(GetObjectClass,
            JNI(ToReflectedMethod, leaf, JNI(GetMethodID, leaf, "<init>", "()V"), 0)));
  jfieldID hidden = JNI(GetFieldID, leaf, "hidden", "I");
  jobject field = JNI(ToReflectedField, leaf, hidden, JNI_FALSE);
  Print(Call(field, "getType", "()" CLASS).l);
  Print(Call(field, "getDeclaringClass", "()" CLASS).l);
  PrintInt(hidden == JNI(FromReflectedField, field));
}

static void system_class(void) {
  const char* owner = "java/lang/System";
  const char* names[] = {"probe",    "os.name",   "os.arch",   "os.version", "file.separator",
                         "user.dir", "user.home", "user.name", "absent"};
  for (size_t i = 0; i < COUNT(names); ++i) {
    Print(CallStatic(owner, "getProperty", "(" STRING ")" STRING, Text(names[i])).l);
  }
  Print(CallStatic(owner, "setProperty", "(" STRING STRING ")" STRING, Text("probe"), Text("2")).l);
  Print(CallStatic(owner, "getProperty", "(" STRING STRING ")" STRING, Text("probe"), Text("3")).l);
  CallStatic(owner, "setProperty", "(" STRING STRING ")" STRING, Text("probe"), Text("True"));
  PrintInt(CallStatic("java/lang/Boolean", "getBoolean", "(" STRING ")Z", Text("probe")).i);
  jbyteArray bytes = Bytes("abcde", 5);
  CallStatic(owner, "arraycopy", "(" OBJECT "I" OBJECT "II)V", bytes, 0, bytes, 1, 3);
  PrintBytes(bytes, -1);
  CallStatic(owner, "arraycopy", "(" OBJECT "I" OBJECT "II)V", bytes, 3, bytes, 0, 3);
  CallStatic(owner, "load", "(" STRING ")V", Text("relative.so"));
  CallStatic(owner, "loadLibrary", "(" STRING ")V", Text("no-such-library"));
}

static void default_charset(void) {
  Print(CallStatic("java/nio/charset/Charset", "defaultCharset", "()" CHARSET).l);
  PrintBytes(Call(Text("\xc3\xa9"), "getBytes", "()[B").l, -1);
  PrintUnits(New("java/lang/String", "([B)V", Bytes("\xc3\xa9", 2)));
}

static void lists(void) {
  jobject list = New("java/util/ArrayList", "()V");
  for (int i = 0; i < 30; ++i)
    Call(list, "add", "(" OBJECT ")Z", New("java/lang/Integer", "(I)V", i));
  Print(Call(list, "get", "(I)" OBJECT, 29).l);
  PrintInt(JNI(GetArrayLength, Call(list, "toArray", "()[" OBJECT).l));
  Call(list, "get", "(I)" OBJECT, 30);
}

static void* AttachWithNoVersion(void* status) {
  JavaVMAttachArgs arguments = {0};
  void* own_env;
  *(jint*)status = (*vm)->AttachCurrentThread(vm, &own_env, &arguments);
  (*vm)->DetachCurrentThread(vm);
  return NULL;
}

static void invocation(void) {
  JavaVM* found = NULL;
  jsize count = 0;
  PrintInt(JNI_GetCreatedJavaVMs(&found, 1, &count));
  PrintInt(count == 1 && found == vm);
  jint status = 1;
  pthread_t thread;
  pthread_create(&thread, NULL, AttachWithNoVersion, &status);
  pthread_join(thread, NULL);
  PrintInt(status);
}

static void float_modes(void) { PrintInt((_mm_getcsr() & 0x8040) != 0); }

static void bytecode(void) { PrintInt(CallStatic("p/Probes", "bytecode", "()I").i); }

static void initializers(void) {
  jclass type = Find("p/Probes$Constants");
  PrintInt(CONSTANT(Int, "COMPUTED", "I"));
}

/* The rest differ, as docs/runtime.md says. */
static void version(void) { PrintInt(JNI(GetVersion) >> 16); }

static void throw_new(void) {
  JNI(ThrowNew, Find("p/Probes$Failure"), "it has no such constructor");
  Threw();
}

static void extra_constructors(void) {
  Print(New("java/lang/NullPointerException", "(" STRING THROWABLE ")V", Text("text"), NULL));
}

static void messages(void) {
  Find("no/Such");
  Print(last_thrown);
}

static void stack_traces(void) {
  jobject error = New("java/lang/Error", "()V");
  PrintInt(JNI(GetArrayLength, Call(error, "getStackTrace", "()[Ljava/lang/StackTraceElement;").l));
}

static void class_loaders(void) {
  PrintInt(Call(Find("p/Probes"), "getClassLoader", "()Ljava/lang/ClassLoader;").l != NULL);
  PrintInt(JNI(GetModule, Find("p/Probes")) != NULL);
  Threw();
}

static void box_identity(void) {
  const char* descriptor = "(I)Ljava/lang/Integer;";
  PrintInt(JNI(IsSameObject, CallStatic("java/lang/Integer", "valueOf", descriptor, 1).l,
               CallStatic("java/lang/Integer", "valueOf", descriptor, 1).l));
}

static void more_charsets(void) {
  PrintBytes(Call(Text("a"), "getBytes", "(" STRING ")[B", Text("windows-1252")).l, -1);
}

static void heap_views(void) {
  jobject buffer = CallStatic("java/nio/ByteBuffer", "allocate", "(I)" BYTE_BUFFER, 8).l;
  PrintInt(Call(buffer, "asIntBuffer", "()Ljava/nio/IntBuffer;").l != NULL);
}

static void string_in_place(void) {
  jclass type = Find("java/lang/String");
  jobject blank = JNI(AllocObject, type);
  JNI(CallNonvirtualVoidMethod, blank, type, JNI(GetMethodID, type, "<init>", "([B)V"),
      Bytes("a", 1));
  if (!Threw()) Print(blank);
}

JNIEXPORT void Java_p_Probes_run(JNIEnv* own_env, jclass type) {
#define PROBE(name) \
  { #name, name }
  static const struct {
    const char* name;
    void (*run)(void);
  } probes[] = {PROBE(float_modes),     PROBE(constants),
                PROBE(natives),         PROBE(members),
                PROBE(class_names),     PROBE(classes),
                PROBE(objects),         PROBE(call_kinds),
                PROBE(strings),         PROBE(charsets),
                PROBE(boxes),           PROBE(buffers),
                PROBE(exceptions),      PROBE(reflection),
                PROBE(system_class),    PROBE(lists),
                PROBE(invocation),      PROBE(bytecode),
                PROBE(version),         PROBE(initializers),
                PROBE(throw_new),       PROBE(extra_constructors),
                PROBE(messages),        PROBE(stack_traces),
                PROBE(class_loaders),   PROBE(box_identity),
                PROBE(more_charsets),   PROBE(heap_views),
                PROBE(string_in_place), PROBE(default_charset)};
  env = own_env;
  for (size_t i = 0; i < COUNT(probes); ++i) {
    JNI(PushLocalFrame, 2000);
    printf("%s:", probes[i].name);
    probes[i].run();
    printf("\n");
    JNI(PopLocalFrame, NULL);
  }
}
