// Every report of checked mode, and what it must let pass.
#include <algorithm>
#include <thread>

#include "host_test.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::weak]] void __lsan_ignore_object(const void* address);

namespace gangway::host {
namespace {

void LeakOnPurpose(const void* memory) {
  if (__lsan_ignore_object) __lsan_ignore_object(memory);
}

constexpr const char* kEchoType = "(Ljava/lang/Object;)Ljava/lang/Object;";

// A checked runtime, and what the cases work with. Each runs as a native.
class CheckedMode : public testing::Test {
 protected:
  using Body = std::function<void()>;

  void SetUp() override {
    ClassDescription holder = {.name = "t/Holder", .interfaces = {"java/lang/Cloneable"}};
    holder.fields = {{"number", "I"},
                     {"flag", "Z"},
                     {"text", "Ljava/lang/String;"},
                     {"holders", "[Lt/Holder;"},
                     {"unknown", "Lt/Unknown;"},
                     {"iterable", "Ljava/lang/Iterable;"},
                     {"shared", "Lt/Holder;", true}};
    Must(vm_.runtime->AddClass(holder));
    Must(vm_.runtime->AddClass({"t/Heir", "t/Holder"}));
    Must(vm_.runtime->AddClass({"t/Orphan", "t/Missing"}));
    Must(vm_.runtime->AddClass({"t/Coded", "java/lang/Error", {}, {}, {{"<init>", "(I)V"}}}));
    auto seven = [](Thread&, Arguments) { return Value{.i = 7}; };
    vm_.Define({"t/Holder", "<init>", "()V"}, seven);
    vm_.Define({"t/Holder", "get", "()I"}, seven);
    vm_.Define({"t/Holder", "take", "(ZBCSLt/Holder;)V", {.is_static = true}}, seven);
  }

  // The misuses and the warnings, a line each.
  std::string Reports(const Body& body) {
    vm_.RunNative("t/Normal", [&](JNIEnv*) {
      type_ = env_->FindClass("t/Holder");
      object_ = env_->AllocObject(type_);
      bytes_ = env_->NewByteArray(16);
      text_ = env_->NewStringUTF("text");
      get_ = env_->GetMethodID(type_, "get", "()I");
      take_ = env_->GetStaticMethodID(type_, "take", "(ZBCSLt/Holder;)V");
      body();
    });
    return std::exchange(reports_, {});
  }

  void Expect(const std::string& start, const std::string& part, const Body& body) {
    const std::string reports = Reports(body);
    EXPECT_CONTAINS(reports, start + " in static t/Normal.run()V: " + part);
    EXPECT_EQ(std::ranges::count(reports, '\n'), 1) << reports;
  }

  // A misuse leaves no exception, which a harness could clear.
  void Misuse(const std::string& part, const Body& body) {
    Expect("misuse: JNI misuse", part, body);
    EXPECT_EQ(vm_.TakeException(), "none") << part;
  }
  void Suspect(const std::string& part, const Body& body) {
    Expect("warning: possible JNI misuse", part, body);
  }

  jfieldID Field(const char* name, const char* descriptor) {
    return env_->GetFieldID(type_, name, descriptor);
  }
  jfieldID Shared() { return env_->GetStaticFieldID(type_, "shared", "Lt/Holder;"); }
  jclass StringClass() { return env_->FindClass("java/lang/String"); }
  jobject New(const char* name) { return env_->AllocObject(env_->FindClass(name)); }

  jobject CallJava(const char* owner, const char* name, const char* descriptor, auto... arguments) {
    jclass type = env_->FindClass(owner);
    jobject result = env_->CallStaticObjectMethod(
        type, env_->GetStaticMethodID(type, name, descriptor), arguments...);
    EXPECT_FALSE(env_->ExceptionCheck());
    return result;
  }
  jobject NewBuffer() {
    return CallJava("java/nio/ByteBuffer", "allocateDirect", "(I)Ljava/nio/ByteBuffer;", 16);
  }
  char* AddressOf(jobject buffer) {
    return static_cast<char*>(env_->GetDirectBufferAddress(buffer));
  }

  jweak ClearedWeak() {
    jobject local = New("t/Holder");
    jweak weak = env_->NewWeakGlobalRef(local);
    env_->DeleteLocalRef(local);
    Collect();
    return weak;
  }
  void Collect() {
    vm_.Define({"t/Collector", "run", kEchoType, {.is_static = true}}, [&](Thread&, Arguments) {
      vm_.Collect();
      return Value{};
    });
    CallJava("t/Collector", "run", kEchoType, nullptr);
  }

  template <typename T>
  static T As(const void* pointer) {
    return static_cast<T>(const_cast<void*>(pointer));
  }

  std::string reports_;
  TestVm vm_{{.checked = true,
              .on_misuse = [this](const std::string& m) { reports_ += "misuse: " + m + "\n"; },
              .on_warning = [this](const std::string& m) { reports_ += "warning: " + m + "\n"; }}};
  JNIEnv* const env_ = vm_.thread.env();
  jclass type_ = nullptr;
  jobject object_ = nullptr;
  jbyteArray bytes_ = nullptr;
  jstring text_ = nullptr;
  jmethodID get_ = nullptr;
  jmethodID take_ = nullptr;
};

#define MISUSE(part, ...) Misuse(part, [&] { __VA_ARGS__; })
#define SUSPECT(part, ...) Suspect(part, [&] { __VA_ARGS__; })
#define CLEAN(...) EXPECT_EQ(Reports([&] { __VA_ARGS__; }), "")

#if defined(__x86_64__)
// Here any function may be called with more words than it takes, and its result dropped.
TEST_F(CheckedMode, EveryFunctionHasARuleAndSurvivesZeros) {
  const std::span slots(reinterpret_cast<void* const*>(env_->functions), 236);
  const uint64_t list[3] = {};  // In case it takes a va_list.
  size_t clean = 0;
  for (void* slot : slots.subspan(4)) {
    if (slot == reinterpret_cast<void*>(env_->functions->FatalError)) continue;
    if (slot == reinterpret_cast<void*>(env_->functions->DefineClass)) continue;
    clean += Reports([&] {
               reinterpret_cast<void (*)(JNIEnv*, ...)>(slot)(env_, 0L, 0L, list, list);
               env_->ExceptionClear();
             }).empty();
  }
  // 8 make arrays, 8 take any reference, 4 are about exceptions, 3 about buffers and 2 about room
  // for references. 2 make strings, and the rest are GetVersion and IsVirtualThread.
  EXPECT_EQ(clean, 29U);
}
#endif

TEST_F(CheckedMode, ObjectsOfTheWrongKind) {
  MISUSE("GetObjectClass was given null as argument 1", env_->GetObjectClass(nullptr));
  MISUSE("AllocObject was given a t/Holder, not a class", env_->AllocObject(As<jclass>(object_)));
  MISUSE("AllocObject was given the array class [B",
         env_->AllocObject(env_->GetObjectClass(bytes_)));
  MISUSE("NewObjectArray was given the primitive type int", {
    jclass box = env_->FindClass("java/lang/Integer");
    jfieldID type = env_->GetStaticFieldID(box, "TYPE", "Ljava/lang/Class;");
    jclass primitive = As<jclass>(env_->GetStaticObjectField(box, type));
    EXPECT_EQ(env_->GetSuperclass(primitive), nullptr);
    env_->NewObjectArray(1, primitive, nullptr);
  });
  MISUSE("GetStringLength was given a [B, not a java/lang/String",
         env_->GetStringLength(As<jstring>(bytes_)));
  MISUSE("GetArrayLength was given a t/Holder, not an array",
         env_->GetArrayLength(As<jarray>(object_)));
  MISUSE("GetIntArrayElements was given a [B, not a [I",
         env_->GetIntArrayElements(As<jintArray>(bytes_), nullptr));
  MISUSE("GetObjectArrayElement was given a [B, not an array of objects",
         env_->GetObjectArrayElement(As<jobjectArray>(bytes_), 0));
  MISUSE("GetPrimitiveArrayCritical was given a [Lt/Holder;, not an array of primitives",
         env_->GetPrimitiveArrayCritical(env_->NewObjectArray(1, type_, nullptr), nullptr));
  MISUSE("Throw was given a t/Holder, not a java/lang/Throwable",
         EXPECT_EQ(env_->Throw(As<jthrowable>(object_)), JNI_ERR));
  MISUSE("ThrowNew was given t/Holder, which is no java/lang/Throwable", env_->ThrowNew(type_, ""));
  MISUSE("FromReflectedMethod was given a java/lang/reflect/Field, not a java/lang/reflect/Method",
         env_->FromReflectedMethod(env_->ToReflectedField(type_, Shared(), JNI_TRUE)));
  MISUSE("FromReflectedField was given a t/Holder", env_->FromReflectedField(object_));
}

TEST_F(CheckedMode, NumbersAndPointers) {
  MISUSE("NewIntArray was given the negative size -1", env_->NewIntArray(-1));
  MISUSE("PushLocalFrame was given the negative size -2", env_->PushLocalFrame(-2));
  MISUSE("NewString was given null for its memory", env_->NewString(nullptr, 1));
  MISUSE("SetByteArrayRegion was given null for its memory",
         env_->SetByteArrayRegion(bytes_, 0, 1, nullptr));
  MISUSE("NewDirectByteBuffer was given null", env_->NewDirectByteBuffer(nullptr, 1));
  MISUSE("NewDirectByteBuffer was given a capacity of 2 GiB",
         env_->NewDirectByteBuffer(this, jlong{1} << 31));
  MISUSE("SetBooleanField was given the jboolean 2",
         env_->SetBooleanField(object_, Field("flag", "Z"), 2));
  MISUSE("CallStaticVoidMethod was given the jboolean 256",
         env_->CallStaticVoidMethod(type_, take_, 256, 0, 0, 0, nullptr));
  SUSPECT("CallStaticVoidMethod was given a number that does not fit its type as argument 4",
          env_->CallStaticVoidMethod(type_, take_, 1, 128, 0, 0, nullptr));
  SUSPECT("CallStaticVoidMethod was given a number that does not fit its type as argument 5",
          env_->CallStaticVoidMethod(type_, take_, 1, 0, -1, 0, nullptr));
  CLEAN(env_->CallStaticVoidMethod(type_, take_, 1, -128, 65535, -32768, nullptr));
}

TEST_F(CheckedMode, Text) {
  for (const char* bad : {"a\x80", "a\xe9 b", "a\xe2\x82", "a\xc1\x81", "a\xe0\x80\x80", "a\xff"}) {
    MISUSE("NewStringUTF was given text that is not modified UTF-8: byte 1 starts no character",
           EXPECT_NE(env_->NewStringUTF(bad), nullptr));
  }
  MISUSE(
      "NewStringUTF was given text that is not modified UTF-8: byte 0 starts a character of four",
      env_->NewStringUTF("😀"));
  CLEAN(env_->NewStringUTF("\xc0\x80\xc2\x80\xe0\xa0\x80\xed\xa0\xbd\xef\xbf\xbf"));
  MISUSE("GetMethodID was given null as argument 3", env_->GetMethodID(type_, "get", nullptr));
  MISUSE("FindClass was given the descriptor 'Lt/Holder;'",
         EXPECT_NE(env_->FindClass("Lt/Holder;"), nullptr));
  MISUSE("FindClass was given 't.Holder', which is no name", env_->FindClass("t.Holder");
         env_->ExceptionClear());
  CLEAN(env_->FindClass("t/Absent"); env_->ExceptionClear(); env_->FindClass("[[Lt/Heir;"));
}

TEST_F(CheckedMode, Registration) {
  auto add = [&](const char* name, void* function, jint count) {
    const JNINativeMethod row = {As<char*>(name), As<char*>("()I"), function};
    env_->RegisterNatives(env_->FindClass("t/Fast"), &row, count);
  };
  MISUSE("RegisterNatives was given the negative size", add("get", this, -1));
  MISUSE("RegisterNatives was given a method with a null name", add(nullptr, this, 1));
  MISUSE("RegisterNatives was given a null function for 'get'", add("get", nullptr, 1));
  MISUSE("RegisterNatives was given null", env_->RegisterNatives(type_, nullptr, 1));
  SUSPECT("RegisterNatives was given no methods", add("get", this, 0));
}

TEST_F(CheckedMode, Fields) {
  MISUSE("GetIntField was given a null jfieldID", env_->GetIntField(object_, nullptr));
  MISUSE("GetIntField was given a jfieldID that JNI did not hand out",
         env_->GetIntField(object_, As<jfieldID>(get_)));
  MISUSE("GetLongField was given the instance field t/Holder.number:I",
         env_->GetLongField(object_, Field("number", "I")));
  MISUSE("GetObjectField was given the static field", env_->GetObjectField(object_, Shared()));
  MISUSE("GetStaticIntField was given the instance field",
         env_->GetStaticIntField(type_, Field("number", "I")));
  MISUSE("GetIntField was given java/lang/String, which is no t/Holder",
         env_->GetIntField(text_, Field("number", "I")));
  MISUSE("GetStaticObjectField was given java/lang/String, which is no t/Holder",
         env_->GetStaticObjectField(StringClass(), Shared()));
}

TEST_F(CheckedMode, StoresOfTheWrongClassAreRefused) {
  MISUSE("SetObjectField was given [B, which is no java/lang/String, for the instance field", {
    env_->SetObjectField(object_, Field("text", "Ljava/lang/String;"), bytes_);
    EXPECT_EQ(env_->GetObjectField(object_, Field("text", "Ljava/lang/String;")), nullptr);
  });
  MISUSE("SetStaticObjectField was given java/lang/String, which is no t/Holder",
         env_->SetStaticObjectField(type_, Shared(), text_));
  MISUSE("SetObjectField was given t/Heir, which is no t/Unknown",
         env_->SetObjectField(object_, Field("unknown", "Lt/Unknown;"), New("t/Heir")));
  MISUSE("SetObjectField was given [Ljava/lang/String;, which is no [Lt/Holder;",
         env_->SetObjectField(object_, Field("holders", "[Lt/Holder;"),
                              env_->NewObjectArray(0, StringClass(), nullptr)));
  MISUSE("NewObjectArray was given java/lang/String, which is no t/Holder",
         env_->NewObjectArray(1, type_, text_));
  CLEAN(env_->SetObjectField(object_, Field("holders", "[Lt/Holder;"),
                             env_->NewObjectArray(1, env_->FindClass("t/Heir"), New("t/Heir"))));
}

TEST_F(CheckedMode, AClassWithUnknownParentsGetsTheBenefitOfTheDoubt) {
  CLEAN(env_->SetObjectField(object_, Field("unknown", "Lt/Unknown;"), New("t/Orphan")));
  CLEAN(env_->SetObjectField(object_, Field("iterable", "Ljava/lang/Iterable;"),
                             New("java/util/ArrayList")));
  MISUSE("SetObjectField was given t/Orphan, which is no java/lang/String",
         env_->SetObjectField(object_, Field("text", "Ljava/lang/String;"), New("t/Orphan")));
}

TEST_F(CheckedMode, Calls) {
  MISUSE("CallIntMethod was given a null jmethodID", env_->CallIntMethod(object_, nullptr));
  MISUSE("CallIntMethod was given a jmethodID that JNI did not hand out",
         env_->CallIntMethod(object_, reinterpret_cast<jmethodID>(8)));
  MISUSE("CallIntMethod was given null as argument 1", env_->CallIntMethod(nullptr, get_));
  MISUSE("CallIntMethod was given [B, which is no t/Holder", env_->CallIntMethod(bytes_, get_));
  MISUSE("CallStaticIntMethod was given the instance method",
         env_->CallStaticIntMethod(type_, get_));
  MISUSE("CallVoidMethod was given static t/Holder.take",
         env_->CallVoidMethod(object_, take_, 0, 0, 0, 0, nullptr));
  MISUSE("CallNonvirtualIntMethod was given java/lang/String, which is no t/Holder",
         env_->CallNonvirtualIntMethod(object_, StringClass(), get_));
  MISUSE("CallStaticVoidMethod was given java/lang/String, which is no t/Holder, for static",
         env_->CallStaticVoidMethod(StringClass(), take_, 0, 0, 0, 0, nullptr));
  MISUSE("CallStaticVoidMethod was given [B, which is no t/Holder, for parameter 5",
         env_->CallStaticVoidMethod(type_, take_, 0, 0, 0, 0, bytes_));
  MISUSE("CallStaticVoidMethod was given null for its arguments",
         env_->CallStaticVoidMethodA(type_, take_, nullptr));
  MISUSE("NewObject was given t/Holder.get()I, which is no constructor",
         env_->NewObject(type_, get_));
  MISUSE("NewObject was given java/lang/String, which is no t/Holder",
         env_->NewObject(StringClass(), env_->GetMethodID(type_, "<init>", "()V")));
  MISUSE("CallShortMethod was given t/Holder.get()I, which returns another type",
         EXPECT_EQ(env_->CallShortMethod(object_, get_), 7));
  MISUSE("CallObjectMethod was given t/Holder.get()I, which returns no object",
         EXPECT_EQ(env_->CallObjectMethod(object_, get_), nullptr));
  MISUSE("CallVoidMethod was given t/Holder.get()I, which has a result",
         env_->CallVoidMethod(object_, get_));
  CLEAN(EXPECT_EQ(env_->CallIntMethodA(New("t/Heir"), get_, nullptr), 7));
}

TEST_F(CheckedMode, AResultOfTheWrongClassBecomesNull) {
  const MethodRecord& narrow =
      vm_.Bind("t/Typed.narrow", [](JNIEnv*, jclass, jobject argument) { return argument; });
  EXPECT_NE(vm_.thread.Call(narrow, {{.l = vm_.New("t/Heir")}}).l, nullptr);
  EXPECT_EQ(reports_, "");
  EXPECT_EQ(vm_.thread.Call(narrow, {{.l = vm_.thread.NewString("")}}).l, nullptr);
  EXPECT_CONTAINS(reports_, "Lt/Holder;: the result is a java/lang/String, not a t/Holder");
}

TEST_F(CheckedMode, Exceptions) {
  MISUSE("NewIntArray was called with an exception pending: java.lang.Error: first", {
    jclass error = env_->FindClass("java/lang/Error");
    env_->ThrowNew(error, "first");
    env_->DeleteLocalRef(error);
    env_->PushLocalFrame(1);
    env_->PopLocalFrame(nullptr);
    EXPECT_EQ(env_->NewIntArray(1), nullptr);
    env_->ExceptionClear();
  });
  MISUSE("ThrowNew was given t/Coded, which has no constructor of a String", {
    env_->ThrowNew(env_->FindClass("t/Coded"), "text");
    EXPECT_TRUE(env_->ExceptionCheck());
    env_->ExceptionClear();
  });
  SUSPECT("GetVersion follows CallIntMethod with no check for an exception", {
    for (int i = 0; i < 2; ++i) {
      env_->CallIntMethod(object_, get_);
      env_->DeleteLocalRef(nullptr);
      EXPECT_NE(env_->GetVersion(), 0);
    }
  });
  CLEAN(env_->CallIntMethod(object_, get_); env_->ExceptionOccurred();
        env_->CallIntMethod(object_, get_));
  CLEAN(env_->GetByteArrayRegion(bytes_, 16, 1, As<jbyte*>(this)); env_->ExceptionClear());
}

TEST_F(CheckedMode, StaleReferencesAreReportedEvenIfTheirEntryIsInUseAgain) {
  jstring stale = nullptr;
  CLEAN(stale = text_);
  MISUSE("GetStringLength uses a local reference that is stale", env_->GetStringLength(stale));
  MISUSE("CallStaticObjectMethod uses a local reference that is stale",
         CallJava("t/Fast", "echo", kEchoType, stale));
  SUSPECT("GetObjectRefType was given a reference that is not valid",
          EXPECT_EQ(env_->GetObjectRefType(stale), JNIInvalidRefType));
  MISUSE("DeleteGlobalRef uses a global reference that was deleted", {
    jobject global = env_->NewGlobalRef(text_);
    env_->DeleteGlobalRef(global);
    env_->NewGlobalRef(text_);
    env_->DeleteGlobalRef(global);
  });
  MISUSE("NewLocalRef uses a weak reference that was deleted", {
    jweak weak = env_->NewWeakGlobalRef(text_);
    env_->DeleteWeakGlobalRef(weak);
    env_->NewLocalRef(weak);
  });
}

TEST_F(CheckedMode, KindsOfReference) {
  MISUSE("DeleteGlobalRef was given a local reference", env_->DeleteGlobalRef(text_));
  MISUSE("DeleteLocalRef was given a global reference",
         env_->DeleteLocalRef(env_->NewGlobalRef(text_)));
  MISUSE("DeleteGlobalRef was given a weak reference",
         env_->DeleteGlobalRef(env_->NewWeakGlobalRef(text_)));
  MISUSE("GetObjectClass was given a cleared weak reference", env_->GetObjectClass(ClearedWeak()));
  SUSPECT("IsInstanceOf was given a cleared weak reference",
          env_->IsInstanceOf(ClearedWeak(), type_));
  CLEAN(EXPECT_EQ(env_->NewLocalRef(ClearedWeak()), nullptr));
  MISUSE("PopLocalFrame has no PushLocalFrame to match", env_->PopLocalFrame(nullptr));
}

TEST_F(CheckedMode, AnArgumentEndsWithItsCallOrItsDeletion) {
  jobject kept = nullptr;
  bool deletes = false;
  vm_.Bind("t/Fast.echo", [&](JNIEnv* env, jclass, jobject argument) {
    if (deletes) env->DeleteLocalRef(argument);
    return kept ? kept : kept = argument;
  });
  auto echo = [&] { return Reports([&] { CallJava("t/Fast", "echo", kEchoType, text_); }); };
  deletes = true;
  EXPECT_CONTAINS(echo(), "the result uses an argument that was given to DeleteLocalRef");
  kept = nullptr;
  deletes = false;
  EXPECT_EQ(echo(), "");
  const MethodRecord& get = vm_.Bind("t/Fast.get()L", [&](JNIEnv*, jclass) { return kept; });
  EXPECT_EQ(vm_.thread.Call(get).l, nullptr);
  EXPECT_CONTAINS(reports_, "get()Ljava/lang/Object;: the result uses an argument of a call");
}

TEST_F(CheckedMode, TooManyReferences) {
  auto make = [&](int count) {
    for (int i = 0; i < count; ++i) env_->NewLocalRef(text_);
  };
  SUSPECT("NewLocalRef made more than 1000 local references", make(5000));
  CLEAN(make(900));
  CLEAN(env_->EnsureLocalCapacity(5000); make(5000));
  CLEAN(env_->PushLocalFrame(5000); make(5000); env_->PopLocalFrame(nullptr));
  CLEAN(for (int i = 0; i < 5000; ++i) env_->DeleteLocalRef(env_->NewLocalRef(text_)));
  CLEAN(for (int i = 0; i < 51200; ++i) env_->NewGlobalRef(text_));
  SUSPECT("NewGlobalRef made more than 51200 global references", env_->NewGlobalRef(text_));
}

TEST_F(CheckedMode, Releases) {
  auto elements = [&] { return env_->GetByteArrayElements(bytes_, nullptr); };
  auto release = [&](jbyte* copy, jint mode = 0) {
    env_->ReleaseByteArrayElements(bytes_, copy, mode);
  };
  MISUSE("ReleaseByteArrayElements was given the unknown mode 7", release(elements(), 7));
  MISUSE("ReleaseByteArrayElements was given null as argument 2", release(nullptr));
  MISUSE("ReleaseByteArrayElements was given memory that is already released", {
    jbyte* copy = elements();
    for (const jint mode : {JNI_COMMIT, JNI_ABORT, 0}) release(copy, mode);
  });
  MISUSE("ReleaseByteArrayElements was given the elements of another array", {
    jbyte* copy = elements();
    env_->ReleaseByteArrayElements(env_->NewByteArray(16), copy, 0);
    release(copy);
  });
  MISUSE("ReleaseStringChars was given memory from GetStringUTFChars", {
    const char* copy = env_->GetStringUTFChars(text_, nullptr);
    env_->ReleaseStringChars(text_, As<jchar*>(copy));
    env_->ReleaseStringUTFChars(text_, copy);
  });
  MISUSE("ReleaseStringChars was given the characters of another string",
         env_->ReleaseStringChars(env_->NewStringUTF(""), env_->GetStringChars(text_, nullptr)));
  MISUSE("ReleaseStringUTFChars was given null", env_->ReleaseStringUTFChars(text_, nullptr));
  MISUSE("ReleaseStringUTFChars found a write to the string's characters", {
    char* copy = As<char*>(env_->GetStringUTFChars(text_, nullptr));
    copy[3] = 'T';
    env_->ReleaseStringUTFChars(text_, copy);
  });
}

TEST_F(CheckedMode, ACopyMayBeKeptAsLongAsItsObject) {
  jbyteArray kept = nullptr;
  jbyte* copy = nullptr;
  auto borrow = [&] {
    kept = As<jbyteArray>(env_->NewGlobalRef(bytes_));
    copy = env_->GetByteArrayElements(bytes_, nullptr);
  };
  CLEAN(borrow(); Collect());
  CLEAN(Collect(); env_->ReleaseByteArrayElements(kept, copy, 0));
  CLEAN(borrow());
  LeakOnPurpose(copy);
  MISUSE("GetByteArrayElements gave a copy that was never released", env_->DeleteGlobalRef(kept);
         Collect());

  CLEAN(borrow(); LeakOnPurpose(copy); LeakOnPurpose(env_->GetStringChars(text_, nullptr)));
  vm_.runtime->Shutdown();
  EXPECT_EQ(reports_,
            "misuse: JNI misuse in static t/Normal.run()V: GetStringChars gave a copy that was "
            "never released\nwarning: possible JNI misuse in static t/Normal.run()V: "
            "GetByteArrayElements gave a copy that is still out as the runtime shuts down\n");
}

TEST_F(CheckedMode, CriticalSections) {
  auto inside = [&](const Body& body) {
    void* data = env_->GetPrimitiveArrayCritical(bytes_, nullptr);
    body();
    env_->ReleasePrimitiveArrayCritical(bytes_, data, 0);
  };
  CLEAN(
      inside([&] { env_->ReleaseStringCritical(text_, env_->GetStringCritical(text_, nullptr)); }));
  MISUSE("NewIntArray was called inside the critical section of GetPrimitiveArrayCritical",
         inside([&] { EXPECT_NE(env_->NewIntArray(1), nullptr); }));
  MISUSE("ReleasePrimitiveArrayCritical was given an object that is in no critical section",
         env_->ReleasePrimitiveArrayCritical(bytes_, this, 0));
  MISUSE("ReleaseStringCritical was given another address",
         env_->ReleaseStringCritical(text_, env_->GetStringCritical(text_, nullptr) + 1));
  MISUSE("ReleaseStringCritical found a write to the string's characters", {
    auto* chars = As<jchar*>(env_->GetStringCritical(text_, nullptr));
    chars[0] = 'n';
    env_->ReleaseStringCritical(text_, chars);
    EXPECT_EQ(Text(env_, text_), "text");
  });
  jarray kept = nullptr;
  void* data = nullptr;
  MISUSE("GetPrimitiveArrayCritical began a critical section that was left open", {
    kept = As<jarray>(env_->NewGlobalRef(bytes_));
    data = env_->GetPrimitiveArrayCritical(kept, nullptr);
  });
  CLEAN(env_->ReleasePrimitiveArrayCritical(kept, data, 0));
}

// The writes are hidden from AddressSanitizer, which would stop at them.
__attribute__((no_sanitize("address"), noinline)) void WriteByte(volatile char* byte) { *byte = 1; }

TEST_F(CheckedMode, DirectBuffersHaveGuards) {
  CLEAN(std::fill_n(AddressOf(NewBuffer()), 16, 1));
  MISUSE("the guard of a direct buffer found a write past the end, at byte 16 of 16",
         WriteByte(AddressOf(NewBuffer()) + 16));
  MISUSE("the guard of a direct buffer found a write before the start, at byte -64 of 16",
         WriteByte(AddressOf(NewBuffer()) - 64));

  // A library may keep the address, and then the write is found when the buffer or the runtime
  // ends.
  char* addresses[2] = {};
  CLEAN(addresses[0] = AddressOf(NewBuffer());
        addresses[1] = AddressOf(env_->NewGlobalRef(NewBuffer())));
  EXPECT_CONTAINS(Reports([&] {
                    WriteByte(addresses[0] + 17);
                    WriteByte(addresses[1] + 79);
                    Collect();
                  }),
                  "at byte 17 of 16");
  vm_.runtime->Shutdown();
  EXPECT_CONTAINS(reports_, "at byte 79 of 16");
}

TEST_F(CheckedMode, Monitors) {
  CLEAN(env_->MonitorEnter(type_); env_->MonitorExit(type_));
  SUSPECT("MonitorEnter took a monitor that is held at the return", env_->MonitorEnter(type_));
  CLEAN(EXPECT_EQ(env_->MonitorExit(type_), JNI_OK));
  MISUSE("MonitorEnter was given null", EXPECT_EQ(env_->MonitorEnter(nullptr), JNI_ERR));
}

TEST_F(CheckedMode, Threads) {
  JavaVM* const java_vm = vm_.runtime->vm();
  JNIEnv* other = nullptr;
  auto on_other_thread = [&](const Body& body) {
    return Reports([&] {
      const std::jthread thread([&] {
        JavaVMAttachArgs arguments = {JNI_VERSION_1_6, As<char*>("other"), nullptr};
        java_vm->AttachCurrentThread(reinterpret_cast<void**>(&other), &arguments);
        body();
      });
    });
  };
  auto detach = [&] { java_vm->DetachCurrentThread(); };
  EXPECT_EQ(
      on_other_thread([&] { env_->NewIntArray(1), detach(); }),
      "misuse: JNI misuse on thread 'other': NewIntArray was given the JNIEnv of thread 'main'\n");
  EXPECT_CONTAINS(on_other_thread([&] { other->GetStringLength(text_), detach(); }),
                  "is another thread's");
  MISUSE("GetVersion was given the JNIEnv of thread 'other'", other->GetVersion());
  EXPECT_EQ(on_other_thread([] {}),
            "warning: possible JNI misuse on thread 'other': DetachCurrentThread was not called "
            "before its end\n");
  MISUSE("DetachCurrentThread was called inside a call", detach());
}

}  // namespace
}  // namespace gangway::host
