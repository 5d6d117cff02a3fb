/* harness [VM OPTION...] TASK LIBRARY: plain JNI, which runs on whichever VM it is linked with. */
#include <stdlib.h>

#include "calls.h"

static JavaVM* vm;
static const char* library;

/* On a JVM the class's initialiser has loaded the library already, and this is then refused. */
static void Load(const char* owner) {
  Find(owner);
  jclass system = Find("java/lang/System");
  JNI(CallStaticVoidMethod, system, JNI(GetStaticMethodID, system, "load", "(" STRING ")V"),
      Text(library));
  JNI(ExceptionClear);
}

static void load(void) { CallStatic("java/lang/System", "load", "(" STRING ")V", Text(library)); }

static void probes(void) {
  Load("p/Probes");
  CallStatic("p/Probes", "run", "()V");
}

static void hdf5(void) {
  const char* h5 = "hdf/hdf5lib/H5";
  Load(h5);
  CallStatic(h5, "H5open", "()I");
  CallStatic(h5, "H5error_off", "()I");
  const jlong none = 0, sizes[] = {2, 3};
  const jlong type = CallStatic("hdf/hdf5lib/HDF5Constants", "H5T_NATIVE_INT", "()J").j;
  const jint truncate = CallStatic("hdf/hdf5lib/HDF5Constants", "H5F_ACC_TRUNC", "()I").i;
  jint numbers[] = {1, -2, 3, -4, 5, -6};
  jlongArray shape = JNI(NewLongArray, 2);
  jintArray data = JNI(NewIntArray, 6);
  JNI(SetLongArrayRegion, shape, 0, 2, sizes);
  JNI(SetIntArrayRegion, data, 0, 6, numbers);

  jlong file =
      CallStatic(h5, "_H5Fcreate", "(" STRING "IJJ)J", Text("a.h5"), truncate, none, none).j;
  const jlong space = CallStatic(h5, "_H5Screate_simple", "(I[J[J)J", 2, shape, NULL).j;
  jlong set = CallStatic(h5, "_H5Dcreate2", "(J" STRING "JJJJJ)J", file, Text("numbers"), type,
                         space, none, none, none)
                  .j;
  CallStatic(h5, "H5Dwrite_int", "(JJJJJ[IZ)I", set, type, none, none, none, data, JNI_TRUE);
  CallStatic(h5, "_H5Dclose", "(J)I", set);
  CallStatic(h5, "_H5Fclose", "(J)I", file);

  file = CallStatic(h5, "_H5Fopen", "(" STRING "IJ)J", Text("a.h5"), 0, none).j;
  set = CallStatic(h5, "_H5Dopen2", "(J" STRING "J)J", file, Text("numbers"), none).j;
  data = JNI(NewIntArray, 6);
  CallStatic(h5, "H5Dread_int", "(JJJJJ[IZ)I", set, type, none, none, none, data, JNI_FALSE);
  JNI(GetIntArrayRegion, data, 0, 6, numbers);
  for (int i = 0; i < 6; ++i) PrintInt(numbers[i]);
  CallStatic(h5, "_H5Fopen", "(" STRING "IJ)J", Text("absent.h5"), 0, none);
  Print(Call(last_thrown, "getMessage", "()" STRING).l);
}

#define DB "Lcom/sleepycat/db/internal/Db;"
#define TRANSACTION "JLcom/sleepycat/db/internal/DbTxn;"
#define ENTRY "Lcom/sleepycat/db/DatabaseEntry;"

static jobject NewEntry(const char* text) {
  jobject entry = JNI(AllocObject, Find("com/sleepycat/db/DatabaseEntry"));
  if (!text) return entry;
  JNI(SetObjectField, entry, FieldOf(entry, "data", "[B"), Bytes(text, (jsize)strlen(text)));
  JNI(SetIntField, entry, FieldOf(entry, "size", "I"), (jint)strlen(text));
  return entry;
}

static void db(void) {
  const char* api = "com/sleepycat/db/internal/db_javaJNI";
  const char* access = "(J" DB TRANSACTION ENTRY ENTRY "I)I";
  const jlong none = 0;
  Load(api);
  CallStatic(api, "initialize", "()V");
  const jlong db =
      CallStatic(api, "new_Db", "(JLcom/sleepycat/db/internal/DbEnv;I)J", none, NULL, 0).j;
  CallStatic(api, "Db_open", "(J" DB TRANSACTION STRING STRING "III)V", db, NULL, none, NULL, NULL,
             NULL, /* DB_BTREE */ 1, /* DB_CREATE */ 1, 0);
  PrintInt(
      CallStatic(api, "Db_put", access, db, NULL, none, NULL, NewEntry("key"), NewEntry("value"), 0)
          .i);
  jobject found = NewEntry(NULL);
  PrintInt(CallStatic(api, "Db_get", access, db, NULL, none, NULL, NewEntry("key"), found, 0).i);
  PrintBytes(JNI(GetObjectField, found, FieldOf(found, "data", "[B")), -1);
  PrintInt(CallStatic(api, "Db_get", access, db, NULL, none, NULL, NewEntry("other"), found, 0).i);
  CallStatic(api, "Db_close0", "(J" DB "I)I", db, NULL, 0);
}

static void xapian(void) {
  const char* api = "org/xapian/XapianJNI";
  Load(api);
  const jlong stem = CallStatic(api, "new_Stem__SWIG_0", "(" STRING ")J", Text("english")).j;
  Print(CallStatic(api, "Stem_apply", "(JLorg/xapian/Stem;" STRING ")" STRING, stem, NULL,
                   Text("generously"))
            .l);
  CallStatic(api, "new_Stem__SWIG_0", "(" STRING ")J", Text("klingon"));
  Print(last_thrown);
  CallStatic(api, "delete_Stem", "(J)V", stem);
}

static void sqlite(void) {
  /* Here a method of Java loads the library, where there is a JVM to run it. */
  jclass type = Find("org/sqlite/core/NativeDB");
  if (CallStatic("java/lang/System", "getProperty", "(" STRING ")" STRING, Text("java.version"))
          .l) {
    CallStatic("org/sqlite/core/NativeDB", "load", "()Z");
  }
  Load("org/sqlite/core/NativeDB");
  const char* text = "select 6 * 7, 1.0 / 8, upper('gang') || 'way'";
  jobject db = JNI(AllocObject, type);
  Call(db, "_open_utf8", "([BI)V", Bytes(":memory:", 8), /* Read, write and create. */ 6);
  const jlong query = Call(db, "prepare_utf8", "([B)J", Bytes(text, (jsize)strlen(text))).j;
  Call(db, "step", "(J)I", query);
  printf(" %ld %g", (long)Call(db, "column_long", "(JI)J", query, 0).j,
         Call(db, "column_double", "(JI)D", query, 1).d);
  jobject buffer = Call(db, "column_text_utf8", "(JI)Ljava/nio/ByteBuffer;", query, 2).l;
  jbyteArray bytes = JNI(NewByteArray, Call(buffer, "remaining", "()I").i);
  Call(buffer, "get", "([B)Ljava/nio/ByteBuffer;", bytes);
  Print(New("java/lang/String", "([B)V", bytes));
}

static void deflater(void) {
  const char* text = "squeeze, squeeze, squeeze, squeeze";
  const jsize size = (jsize)strlen(text);
  Load("java/util/zip/Deflater");
  jlong stream = CallStatic("java/util/zip/Deflater", "init", "(IIZ)J", 6, 0, JNI_FALSE).j;
  jbyteArray packed = JNI(NewByteArray, 100);
  const jlong counts =
      Call(JNI(AllocObject, Find("java/util/zip/Deflater")), "deflateBytesBytes", "(J[BII[BIIII)J",
           stream, Bytes(text, size), 0, size, packed, 0, 100, /* Z_FINISH */ 4, 0)
          .j;
  PrintBytes(packed, (jsize)(counts >> 31 & 0x7fffffff));
  CallStatic("java/util/zip/Deflater", "end", "(J)V", stream);

  /* libzip throws through libjava. */
  CallStatic("java/util/zip/Inflater", "initIDs", "()V");
  stream = CallStatic("java/util/zip/Inflater", "init", "(Z)J", JNI_FALSE).j;
  Call(JNI(AllocObject, Find("java/util/zip/Inflater")), "inflateBytesBytes", "(J[BII[BII)J",
       stream, Bytes(text, size), 0, size, packed, 0, 100);
  Print(last_thrown);
  CallStatic("java/util/zip/Inflater", "end", "(J)V", stream);
}

static void jna(void) {
  const char* api = "com/sun/jna/Native";
  Load(api);
  CallStatic(api, "initIDs", "()V");
  const jlong libc = CallStatic(api, "open", "(" STRING "I)J", Text("libc.so.6"), -1).j;
  const jlong function = CallStatic(api, "findSymbol", "(J" STRING ")J", libc, Text("abs")).j;
  jobjectArray arguments =
      JNI(NewObjectArray, 1, Find("java/lang/Object"), New("java/lang/Integer", "(I)V", -42));
  PrintInt(CallStatic(api, "invokeInt", "(Lcom/sun/jna/Function;JI[" OBJECT ")I", NULL, function, 0,
                      arguments)
               .i);
}

JNIEXPORT jint JNI_OnLoad_linked(JavaVM* loader, void* reserved) {
  printf(" loaded");
  return JNI_VERSION_1_8;
}

static void lifetime(void) {
  CallStatic("java/lang/System", "loadLibrary", "(" STRING ")V", Text("linked"));
  JavaVMInitArgs arguments = {JNI_VERSION_1_8};
  PrintInt(JNI_GetDefaultJavaVMInitArgs(&arguments));
  JavaVM* other;
  void* other_env;
  PrintInt(JNI_CreateJavaVM(&other, &other_env, &arguments));
}

static int RunVm(int argc, char** argv) {
#define TASK(name) \
  { #name, name }
  static const struct {
    const char* name;
    void (*run)(void);
  } tasks[] = {TASK(load),   TASK(probes),   TASK(hdf5), TASK(db),      TASK(xapian),
               TASK(sqlite), TASK(deflater), TASK(jna),  TASK(lifetime)};
  JavaVMOption options[20] = {{0}};
  if (argc < 3 || argc > 20) return 2;
  for (int i = 1; i < argc - 2; ++i) options[i - 1].optionString = argv[i];
  JavaVMInitArgs arguments = {JNI_VERSION_1_8, argc - 3, options, JNI_FALSE};
  if (JNI_CreateJavaVM(&vm, (void**)&env, &arguments) != JNI_OK) return 1;
  library = argv[argc - 1];
  for (size_t i = 0; i < sizeof tasks / sizeof *tasks; ++i) {
    if (strcmp(tasks[i].name, argv[argc - 2]) == 0) tasks[i].run();
  }
  jsize count = 1;
  const jint destroyed = (*vm)->DestroyJavaVM(vm);
  JNI_GetCreatedJavaVMs(&vm, 1, &count);
  return destroyed == JNI_OK && count == 0 ? 0 : 3;
}

/* Only Gangway can start a second VM. */
int main(int argc, char** argv) {
  const int status = RunVm(argc, argv);
  return status == 0 && getenv("RUN_AGAIN") ? RunVm(argc, argv) : status;
}
