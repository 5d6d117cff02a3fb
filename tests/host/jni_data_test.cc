// JNI's references, strings, arrays, buffers and exceptions.
#include "host_test.h"

namespace gangway::host {
namespace {

class JniData : public VariantTest {
 protected:
  void SetUp() override {
    vm_.Define({"t/Managed", "collect", "()V", {.is_static = true}}, [&](Thread&, Arguments) {
      vm_.Collect();
      return Value{};
    });
  }

  static void Collect(JNIEnv* env) {
    jclass type = env->FindClass("t/Managed");
    env->CallStaticVoidMethod(type, env->GetStaticMethodID(type, "collect", "()V"));
  }

  template <typename T, typename Array>
  void CheckArray(JNIEnv* env, Array (JNIEnv::*make)(jsize),
                  void (JNIEnv::*get)(Array, jsize, jsize, T*),
                  void (JNIEnv::*set)(Array, jsize, jsize, const T*),
                  T* (JNIEnv::*acquire)(Array, jboolean*),
                  void (JNIEnv::*release)(Array, T*, jint)) {
    Array array = (env->*make)(3);
    std::array<T, 3> buffer = {1, 2, 9};
    Lines steps;
    auto note = [&] {
      (env->*get)(array, 0, 3, buffer.data());
      steps.push_back(
          std::to_string(static_cast<int>(buffer[0] * 100 + buffer[1] * 10 + buffer[2])));
    };
    (env->*set)(array, 1, 2, buffer.data());
    note();
    T* elements = (env->*acquire)(array, nullptr);
    Collect(env);
    for (const jint mode : {JNI_COMMIT, JNI_ABORT}) {
      ++elements[0];
      (env->*release)(array, elements, mode);
      note();
    }
    elements = (env->*acquire)(array, nullptr);
    elements[2] = 7;
    (env->*release)(array, elements, 0);
    note();
    (env->*get)(array, 2, 2, buffer.data());
    steps.push_back(TakeException(env));
    (env->*make)(-1);
    ExpectMisuse(env, "negative size -1", "java.lang.NegativeArraySizeException: -1");
    ExpectArraySteps(steps);
  }

  static void ExpectArraySteps(const Lines& steps) {
    EXPECT_EQ(steps,
              (Lines{"12", "112", "112", "117",
                     "java.lang.ArrayIndexOutOfBoundsException: start 2, count 2, length 3"}));
  }
};

TEST_P(JniData, PrimitiveArraysOfEveryType) {
#define CHECK_ARRAY(T)                                                     \
  CheckArray(env, &JNIEnv::New##T##Array, &JNIEnv::Get##T##ArrayRegion,    \
             &JNIEnv::Set##T##ArrayRegion, &JNIEnv::Get##T##ArrayElements, \
             &JNIEnv::Release##T##ArrayElements)
  InNative([&](JNIEnv* env) {
    CHECK_ARRAY(Boolean);
    CHECK_ARRAY(Byte);
    CHECK_ARRAY(Char);
    CHECK_ARRAY(Short);
    CHECK_ARRAY(Int);
    CHECK_ARRAY(Long);
    CHECK_ARRAY(Float);
    CHECK_ARRAY(Double);
  });
}

TEST_P(JniData, BadRegionsAndWrongTypesRaiseAndWriteNothing) {
  InNative([&](JNIEnv* env) {
    jintArray array = env->NewIntArray(2);
    const jint data[2] = {5, 5};
    for (const auto& [start, count] : {std::pair{-1, 1}, {0, -1}, {1, INT32_MAX}, {INT32_MAX, 1}}) {
      env->SetIntArrayRegion(array, start, count, data);
      EXPECT_CONTAINS(TakeException(env), "ArrayIndexOutOfBoundsException");
    }
    env->SetIntArrayRegion(array, 2, 0, nullptr);
    EXPECT_EQ(TakeException(env), "none");
    env->SetIntArrayRegion(reinterpret_cast<jintArray>(env->NewByteArray(2)), 0, 2, data);
    ExpectMisuse(env, "a [B, not a [I", "wanted [I, not [B");
    EXPECT_EQ(env->GetArrayLength(nullptr), 0);
    ExpectMisuse(env, "was given null", "NullPointerException");
    EXPECT_EQ(env->GetStringLength(reinterpret_cast<jstring>(array)), 0);
    ExpectMisuse(env, "a [I, not", "wanted java/lang/String, not [I");
  });
}

TEST_P(JniData, ObjectArraysCheckTheirBoundsAndTheirElements) {
  InNative([&](JNIEnv* env) {
    jobjectArray array =
        env->NewObjectArray(2, env->FindClass("java/lang/CharSequence"), env->NewStringUTF("a"));
    env->SetObjectArrayElement(array, 1, env->NewStringUTF("b"));
    env->SetObjectArrayElement(array, 0, array);
    EXPECT_CONTAINS(TakeException(env), "ArrayStoreException");
    EXPECT_EQ(env->GetObjectArrayElement(array, 2), nullptr);
    EXPECT_CONTAINS(TakeException(env), "ArrayIndexOutOfBoundsException");
    EXPECT_EQ(env->GetPrimitiveArrayCritical(array, nullptr), nullptr);
    ExpectMisuse(env, "array of primitives", "array of primitives");
    Collect(env);
    EXPECT_EQ(env->GetArrayLength(array), 2);
    EXPECT_EQ(Text(env, env->GetObjectArrayElement(array, 0)), "a");
    EXPECT_EQ(Text(env, env->GetObjectArrayElement(array, 1)), "b");
  });
}

TEST_P(JniData, CriticalSectionsPinTheirObjectUntilTheLastRelease) {
  InNative([&](JNIEnv* env) {
    jintArray array = env->NewIntArray(1);
    jstring string = env->NewStringUTF("pinned");
    jboolean is_copy = JNI_TRUE;
    auto* data = static_cast<jint*>(env->GetPrimitiveArrayCritical(array, &is_copy));
    EXPECT_FALSE(is_copy);
    EXPECT_EQ(env->GetPrimitiveArrayCritical(array, nullptr), data);
    env->ReleasePrimitiveArrayCritical(array, data, 0);
    const jchar* chars = env->GetStringCritical(string, nullptr);
    Object* const pinned[] = {thread_.Decode(array), thread_.Decode(string)};
    Collect(env);
    ExpectReport("inside the critical section");
    *data = chars[5];
    env->ReleaseStringCritical(string, chars);
    env->ReleasePrimitiveArrayCritical(array, data, 0);
    Collect(env);
    EXPECT_NE(thread_.Decode(array), pinned[0]);
    EXPECT_NE(thread_.Decode(string), pinned[1]);
    jint value = 0;
    env->GetIntArrayRegion(array, 0, 1, &value);
    EXPECT_EQ(value, 'd');
  });
}

TEST_P(JniData, StringsAreUtf16AndModifiedUtf8) {
  InNative([&](JNIEnv* env) {
    const std::vector<jchar> units = {'a', 0, 0xe9, 0x20ac, 0xd83d, 0xde00, 0xdc00};
    const std::string bytes = "a\xc0\x80\xc3\xa9\xe2\x82\xac\xed\xa0\xbd\xed\xb8\x80\xed\xb0\x80";
    for (jstring string : {env->NewString(units.data(), 7), env->NewStringUTF(bytes.c_str())}) {
      EXPECT_EQ(env->GetStringLength(string), 7);
      EXPECT_EQ(env->GetStringUTFLength(string), 17);
      EXPECT_EQ(Text(env, string), bytes);
      const jchar* chars = env->GetStringChars(string, nullptr);
      Collect(env);
      EXPECT_EQ(std::vector(chars, chars + 7), units);
      env->ReleaseStringChars(string, chars);

      jchar unit = 0;
      env->GetStringRegion(string, 3, 1, &unit);
      EXPECT_EQ(unit, 0x20ac);
      char region[8] = "???????";
      env->GetStringUTFRegion(string, 1, 2, region);
      EXPECT_STREQ(region, "\xc0\x80\xc3\xa9");
      env->GetStringUTFRegion(string, 7, 1, region);
      EXPECT_CONTAINS(TakeException(env), "StringIndexOutOfBoundsException");
    }
    EXPECT_EQ(Text(env, env->NewStringUTF("😀")), "\xed\xa0\xbd\xed\xb8\x80");
    EXPECT_EQ(Text(env, env->NewStringUTF("\x80-\xc1\x81-\xe2\x82")), "�-��-��");
    ExpectReport("not modified UTF-8");
    EXPECT_EQ(Text(env, env->NewString(nullptr, 0)), "");
    EXPECT_EQ(env->NewStringUTF(nullptr), nullptr);
  });
}

TEST_P(JniData, DirectBuffers) {
  InNative([&](JNIEnv* env) {
    char memory[5];
    jobject buffer = env->NewDirectByteBuffer(memory, 5);
    Collect(env);
    EXPECT_EQ(env->GetDirectBufferAddress(buffer), memory);
    EXPECT_EQ(env->GetDirectBufferCapacity(buffer), 5);
    EXPECT_TRUE(env->IsInstanceOf(buffer, env->FindClass("java/nio/ByteBuffer")));
    EXPECT_EQ(env->GetDirectBufferAddress(env->NewByteArray(1)), nullptr);
    EXPECT_EQ(env->GetDirectBufferCapacity(nullptr), -1);
    EXPECT_EQ(env->NewDirectByteBuffer(memory, jlong{1} << 31), nullptr);
    ExpectMisuse(env, "2 GiB", "IllegalArgumentException");
  });
}

TEST_P(JniData, LocalReferencesEndWithTheirFrameOrTheirCall) {
  jweak outlives_frame = nullptr;
  InNative([&](JNIEnv* env) {
    ASSERT_EQ(env->PushLocalFrame(4), JNI_OK);
    jweak dies_with_frame = env->NewWeakGlobalRef(env->NewStringUTF("dropped"));
    jobject kept = env->PopLocalFrame(env->NewStringUTF("kept"));
    outlives_frame = env->NewWeakGlobalRef(kept);
    Collect(env);
    EXPECT_TRUE(env->IsSameObject(dies_with_frame, nullptr));
    EXPECT_EQ(env->NewLocalRef(dies_with_frame), nullptr);
    EXPECT_EQ(Text(env, outlives_frame), "kept");
    env->PushLocalFrame(0);  // Never popped.
    env->NewLocalRef(kept);
  });
  vm_.Collect();
  EXPECT_EQ(thread_.Decode(outlives_frame), nullptr);
}

TEST_P(JniData, LocalReferencesGrowAndReuseDeletedEntries) {
  InNative([&](JNIEnv* env) {
    EXPECT_EQ(env->EnsureLocalCapacity(1000), JNI_OK);
    std::vector<jintArray> arrays(100);
    for (int i = 0; i < 100; ++i) arrays[i] = env->NewIntArray(i);
    env->PushLocalFrame(1);
    for (int i = 0; i < 100; i += 2) env->DeleteLocalRef(arrays[i]);
    env->NewIntArray(0);
    env->PopLocalFrame(nullptr);
    for (int i = 0; i < 100; i += 2) arrays[i] = env->NewIntArray(i);
    for (int i = 0; i < 100; ++i) EXPECT_EQ(env->GetArrayLength(arrays[i]), i);
    EXPECT_LT(env->PushLocalFrame(INT32_MAX), 0);
    EXPECT_CONTAINS(TakeException(env), "OutOfMemoryError");
    EXPECT_LT(env->EnsureLocalCapacity(-1), 0);
    ExpectMisuse(env, "negative size", "OutOfMemoryError");
  });
}

TEST_P(JniData, GlobalReferencesKeepTheirObjectAndWeakOnesDoNot) {
  std::vector<jobject> handles;
  InNative([&](JNIEnv* env) {
    jobject local = env->NewStringUTF("shared");
    handles = {local, env->NewGlobalRef(local), env->NewWeakGlobalRef(local)};
    EXPECT_EQ(env->GetObjectRefType(handles[0]), JNILocalRefType);
    EXPECT_EQ(env->NewGlobalRef(nullptr), nullptr);
  });
  InNative([&](JNIEnv* env) {
    EXPECT_EQ(env->GetObjectRefType(handles[0]), JNIInvalidRefType);
    EXPECT_EQ(env->GetObjectRefType(handles[1]), JNIGlobalRefType);
    EXPECT_EQ(env->GetObjectRefType(handles[2]), JNIWeakGlobalRefType);
    Collect(env);
    EXPECT_EQ(Text(env, handles[2]), "shared");
    env->DeleteGlobalRef(handles[1]);
    Collect(env);
    EXPECT_TRUE(env->IsSameObject(handles[2], nullptr));
    env->DeleteWeakGlobalRef(handles[2]);
    EXPECT_EQ(env->GetObjectRefType(handles[2]), JNIInvalidRefType);
  });
}

TEST_P(JniData, ExceptionsAreThrownInspectedDescribedAndCleared) {
  InNative([&](JNIEnv* env) {
    EXPECT_EQ(env->ThrowNew(env->FindClass("java/io/EOFException"), "end"), JNI_OK);
    jthrowable exception = env->ExceptionOccurred();
    env->ExceptionClear();
    EXPECT_FALSE(env->ExceptionCheck());
    EXPECT_EQ(env->Throw(exception), JNI_OK);
    testing::internal::CaptureStderr();
    env->ExceptionDescribe();
    EXPECT_EQ(testing::internal::GetCapturedStderr(),
              "Exception in thread \"main\" java.io.EOFException: end\n\tseen in " +
                  ToString(vm_.Native(variant_ / "run").method()) + "\n");
    EXPECT_EQ(env->ExceptionOccurred(), nullptr);

    env->ThrowNew(env->FindClass("java/lang/Error"), nullptr);
    EXPECT_EQ(TakeException(env), "java.lang.Error");
    EXPECT_LT(env->ThrowNew(env->FindClass("java/lang/String"), ""), 0);
    ExpectMisuse(env, "which is no", "is not a Throwable");
    EXPECT_LT(env->Throw(reinterpret_cast<jthrowable>(env->NewStringUTF(""))), 0);
    ExpectMisuse(env, "not a java/lang/Throwable", "wanted java/lang/Throwable");
  });
}

TEST_P(JniData, MonitorsAreRecursiveAndKnowTheirOwner) {
  const MethodRecord& locked = vm_.Bind(variant_ / "locked()V", [&](JNIEnv* env, jobject self) {
    EXPECT_EQ(env->MonitorEnter(self) + env->MonitorEnter(self), JNI_OK);
    Collect(env);
    EXPECT_EQ(env->MonitorExit(self) + env->MonitorExit(self), JNI_OK);
    EXPECT_LT(env->MonitorExit(self), 0) << "that entry is the stub's";
    EXPECT_CONTAINS(TakeException(env), "IllegalMonitorStateException");
    EXPECT_LT(env->MonitorEnter(nullptr), 0);
    ExpectMisuse(env, "was given null", "NullPointerException");
  });
  const Rooted self(thread_, vm_.New(variant_.owner));
  thread_.Call(locked, {{.l = self.get()}});
  EXPECT_EQ(self.get()->lock_word, 0U);
}

INSTANTIATE_FOR_STUBS(JniData, "membarrier");

}  // namespace
}  // namespace gangway::host
