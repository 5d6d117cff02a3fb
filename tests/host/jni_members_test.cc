// JNI's classes, fields and calls, and the tables themselves.
#include <cstring>

#include "host_test.h"

namespace gangway::host {
namespace {

constexpr const char* kTypes[] = {"Z", "B", "C", "S", "I", "J", "F", "D", kObjectType};

template <typename Function, typename... Args>
struct WithList {
  // Passes what follows the method as a va_list.
  static auto Call(Function function, Args... args, jmethodID id, ...) {
    struct List {
      ~List() { va_end(list); }
      va_list list;
    } own;
    va_start(own.list, id);
    return function(args..., id, own.list);
  }
};

// t/Base and t/Derived have, for each type T, the fields `field` and `shared`, and the methods
// `T pick(float, T)` and `static T pickStatic(float, T)`, which log the call and return the T.
class JniMembers : public VariantTest {
 protected:
  void SetUp() override {
    ClassDescription base = {.name = "t/Base", .interfaces = {"t/Face"}};
    for (const char* type : kTypes) {
      base.fields.push_back({"field", type});
      base.fields.push_back({"shared", type, true});
    }
    base.methods = {{"bodiless", "()V"},
                    {.name = "secret", .descriptor = "()V", .is_private = true}};
    Must(runtime_.AddClass(base));
    Must(runtime_.AddClass({"t/Derived", "t/Base"}));
    for (const char* type : kTypes) DefinePicks(std::string("(F") + type + ")" + type);
    DefinePicks("(FI)V");
  }

  void DefinePicks(const std::string& descriptor) {
    DefineLogging({"t/Base", "pick", descriptor});
    DefineLogging({"t/Derived", "pick", descriptor});
    DefineLogging({"t/Base", "pickStatic", descriptor, {.is_static = true}});
  }

  void DefineLogging(const Method& method) {
    vm_.Define(method, [=, this](Thread& thread, Arguments arguments) {
      log_ += method.modifiers.is_static ? 'S' : method.class_name[2];
      thread.Poll();
      EXPECT_TRUE(arguments.size() < 2 || arguments[arguments.size() - 2].f == 0.5F);
      return arguments.back();
    });
  }

  std::string log_;
};

// In each of the three forms. `check` gets each call as an expression.
#define CALL_FORMS(check, function, id, ...)                          \
  check(env->functions->function(env, __VA_ARGS__, id, 0.5F, value)); \
  check(env->functions->function##A(env, __VA_ARGS__, id, array));    \
  check(CallWithList(env->functions->function##V, id, value, env, __VA_ARGS__))

#define CALL_EVERY_WAY(check, Name, descriptor)                                      \
  jmethodID pick = env->GetMethodID(base, "pick", descriptor);                       \
  jmethodID pick_static = env->GetStaticMethodID(derived, "pickStatic", descriptor); \
  jvalue array[2] = {{.f = 0.5F}};                                                   \
  std::memcpy(&array[1], &value, sizeof(decltype(value)));                           \
  CALL_FORMS(check, Call##Name##Method, pick, object);                               \
  CALL_FORMS(check, CallNonvirtual##Name##Method, pick, object, base);               \
  CALL_FORMS(check, CallStatic##Name##Method, pick_static, base)

template <typename Function, typename T, typename... Args>
auto CallWithList(Function function, jmethodID id, T value, Args... args) {
  return WithList<Function, Args...>::Call(function, args..., id, 0.5F, value);
}

TEST_P(JniMembers, CallsOfEveryTypeFormAndDispatch) {
#define CHECK_CALLS(Name, type, initial)                               \
  [&] {                                                                \
    const auto value = initial;                                        \
    auto check = [&](auto result) { same += is_same(result, value); }; \
    CALL_EVERY_WAY(check, Name, "(F" type ")" type);                   \
    calls.push_back(std::exchange(log_, {}));                          \
  }()
  InNative([&](JNIEnv* env) {
    jclass base = env->FindClass("t/Base");
    jclass derived = env->FindClass("t/Derived");
    jobject object = env->AllocObject(derived);
    int same = 0;
    Lines calls;
    auto is_same = [&]<typename T>(T a, T b) -> bool {
      if constexpr (std::is_pointer_v<T>) {
        return env->IsSameObject(a, b);
      } else {
        return a == b;
      }
    };
    CHECK_CALLS(Boolean, "Z", jboolean{1});
    CHECK_CALLS(Byte, "B", jbyte{-128});
    CHECK_CALLS(Char, "C", jchar{0xfedc});
    CHECK_CALLS(Short, "S", jshort{-30000});
    CHECK_CALLS(Int, "I", jint{INT32_MIN});
    CHECK_CALLS(Long, "J", jlong{-0x123456789abcdef});
    CHECK_CALLS(Float, "F", 0.1F);
    CHECK_CALLS(Double, "D", 0.1);
    CHECK_CALLS(Object, "Ljava/lang/Object;", jobject{env->NewStringUTF("argument")});
    const jint value = 0;
    CALL_EVERY_WAY((void), Void, "(FI)V");
    calls.push_back(log_);
    EXPECT_EQ(same, 9 * 9);
    EXPECT_EQ(calls, Lines(10, "DDDBBBSSS"));
  });
}

TEST_P(JniMembers, ConstructorsRunInEveryFormAndAreNotInherited) {
  DefineLogging({"t/Base", "<init>", "(FI)V"});
  InNative([&](JNIEnv* env) {
    jclass base = env->FindClass("t/Base");
    jmethodID constructor = env->GetMethodID(base, "<init>", "(FI)V");
    const jint value = 0;
    const jvalue array[2] = {{.f = 0.5F}};
    auto check = [&](jobject made) {
      EXPECT_TRUE(env->IsSameObject(env->GetObjectClass(made), base));
    };
    CALL_FORMS(check, NewObject, constructor, base);
    EXPECT_EQ(log_, "BBB");
    EXPECT_EQ(env->GetMethodID(env->FindClass("t/Derived"), "<init>", "(FI)V"), nullptr);
    EXPECT_EQ(TakeException(env), "java.lang.NoSuchMethodError: t/Derived.<init>(FI)V");
    EXPECT_EQ(env->AllocObject(env->FindClass("t/Face")), nullptr);
    EXPECT_EQ(TakeException(env), "java.lang.InstantiationException: t.Face");
  });
}

TEST_P(JniMembers, APrivateMethodIsNotOverriddenAndBytecodeIsNotRun) {
  DefineLogging({"t/Base", "secret", "()V"});
  DefineLogging({"t/Derived", "secret", "()V"});
  InNative([&](JNIEnv* env) {
    jclass base = env->FindClass("t/Base");
    jobject object = env->AllocObject(env->FindClass("t/Derived"));
    jmethodID secret = env->GetMethodID(base, "secret", "()V");
    env->CallVoidMethod(object, secret);
    env->CallVoidMethod(object, env->GetMethodID(base, "bodiless", "()V"));
    EXPECT_CONTAINS(TakeException(env), "AbstractMethodError: t/Base.bodiless()V has no body");
    env->CallVoidMethod(nullptr, secret);
    ExpectMisuse(env, "was given null", "NullPointerException");
    env->CallStaticVoidMethod(base, secret);
    ExpectMisuse(env, "the instance method", "CallStaticVoidMethod was given an instance method");
    EXPECT_EQ(log_, "B");
  });
}

TEST_P(JniMembers, FieldsOfEveryTypeKeepTheirValuesAndLeaveTheirNeighboursAlone) {
#define CHECK_FIELDS(Name, type, value)                                         \
  [&] {                                                                         \
    jfieldID field = env->GetFieldID(derived, "field", type);                   \
    jfieldID shared = env->GetStaticFieldID(derived, "shared", type);           \
    if (pass == 1) env->Set##Name##Field(object, field, value);                 \
    if (pass == 2) env->SetStatic##Name##Field(derived, shared, value);         \
    matches[pass] += (env->Get##Name##Field(object, field) == (value)) +        \
                     (env->GetStatic##Name##Field(derived, shared) == (value)); \
  }()
  InNative([&](JNIEnv* env) {
    jclass derived = env->FindClass("t/Derived");
    jobject object = env->AllocObject(derived);
    jfieldID reference = env->GetFieldID(derived, "field", kObjectType);
    jfieldID shared_reference = env->GetStaticFieldID(derived, "shared", kObjectType);
    env->SetObjectField(object, reference, env->NewStringUTF("own"));
    env->SetStaticObjectField(derived, shared_reference, env->NewStringUTF("shared"));
    std::vector<int> matches(3);
    for (int pass = 0; pass < 3; ++pass) {
      CHECK_FIELDS(Double, "D", -0.1);
      CHECK_FIELDS(Float, "F", -0.2F);
      CHECK_FIELDS(Long, "J", -0x123456789abcdef);
      CHECK_FIELDS(Int, "I", -3);
      CHECK_FIELDS(Short, "S", -4);
      CHECK_FIELDS(Char, "C", 0xfedc);
      CHECK_FIELDS(Byte, "B", -6);
      CHECK_FIELDS(Boolean, "Z", JNI_TRUE);
    }
    EXPECT_EQ(matches, (std::vector{0, 8, 16}));
    EXPECT_EQ(Text(env, env->GetObjectField(object, reference)), "own");
    EXPECT_EQ(Text(env, env->GetStaticObjectField(derived, shared_reference)), "shared");

    env->SetLongField(object, reference, 1);
    ExpectMisuse(env, "the instance field", "not that of an instance field of type J");
    env->SetObjectField(derived, reference, nullptr);
    ExpectMisuse(env, "which is no t/Base", "wanted t/Base, not java/lang/Class");
    jfieldID flag = env->GetFieldID(derived, "field", "Z");
    env->SetBooleanField(object, flag, 2);
    EXPECT_EQ(env->GetBooleanField(object, flag), JNI_FALSE) << "HotSpot keeps the lowest bit";
    ExpectReport("the jboolean 2");
    EXPECT_EQ(env->GetFieldID(derived, "shared", "I"), nullptr);
    EXPECT_EQ(TakeException(env), "java.lang.NoSuchFieldError: t/Derived.shared:I");
  });
}

TEST_P(JniMembers, Classes) {
  InNative([&](JNIEnv* env) {
    jclass derived = env->FindClass("t/Derived");
    jclass base = env->GetSuperclass(derived);
    jclass face = env->FindClass("t/Face");
    EXPECT_TRUE(env->IsSameObject(base, env->FindClass("t/Base")));
    EXPECT_EQ(env->GetSuperclass(face), nullptr);
    EXPECT_EQ(env->GetSuperclass(env->GetSuperclass(base)), nullptr);
    EXPECT_TRUE(env->IsAssignableFrom(derived, face));
    EXPECT_FALSE(env->IsAssignableFrom(base, derived));
    EXPECT_FALSE(env->IsInstanceOf(env->AllocObject(base), derived));
    EXPECT_TRUE(env->IsInstanceOf(nullptr, derived));
    for (const char* name : {"t/Absent", "java.lang.String", "[V", ""}) {
      EXPECT_EQ(env->FindClass(name), nullptr);
      EXPECT_CONTAINS(TakeException(env), "NoClassDefFoundError");
    }
    ExpectReport("which is no name");
  });
}

TEST_P(JniMembers, WhatNeedsARealJvmSaysSo) {
  InNative([&](JNIEnv* env) {
    auto expect_refusal = [&](const void* result, const std::string& function) {
      EXPECT_EQ(result, nullptr);
      EXPECT_CONTAINS(TakeException(env), "OperationException: " + function + " needs a real JVM");
    };
    jclass type = env->FindClass("t/Base");
    expect_refusal(env->DefineClass("A", nullptr, nullptr, 0), "DefineClass");
    expect_refusal(env->GetModule(type), "GetModule");
  });
}

INSTANTIATE_FOR_STUBS(JniMembers, "membarrier");

template <typename Table>
void ExpectNoNullSlot(const Table* table, size_t at_least) {
  const std::span slots(reinterpret_cast<void* const*>(table), sizeof(Table) / sizeof(void*));
  EXPECT_GE(slots.size(), at_least);
  for (size_t i = 0; i < slots.size(); ++i) EXPECT_NE(slots[i], nullptr) << "slot " << i;
}

TEST(JniTables, NoSlotIsNull) {
  const TestVm vm;
  JavaVM* java_vm = nullptr;
  EXPECT_EQ(vm.thread.env()->GetJavaVM(&java_vm), JNI_OK);
  EXPECT_EQ(java_vm, vm.runtime->vm());
  EXPECT_GE(vm.thread.env()->GetVersion(), JNI_VERSION_10);
  ExpectNoNullSlot(vm.thread.env()->functions, 234);
  ExpectNoNullSlot(vm.runtime->vm()->functions, 8);
}

TEST(JniTablesDeathTest, FatalErrorAndMisuseNameTheMethod) {
  const TestVm vm({.checked = true});
  EXPECT_DEATH(vm.RunNative("t/Normal", [](JNIEnv* env) { env->FatalError("no way on"); }),
               "in static t/Normal.run..V: no way on");
  auto misuse = [](JNIEnv* env) { env->GetObjectClass(reinterpret_cast<jobject>(8)); };
  EXPECT_DEATH(vm.RunNative("t/Normal", misuse), "JNI misuse in static t/Normal.run");
}

}  // namespace
}  // namespace gangway::host
