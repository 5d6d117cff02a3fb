// How a program, the core classes and a class source combine. tests/host/jvm has the bodies.
#include <thread>

#include <algorithm>

#include "host_test.h"

namespace gangway::host {
namespace {

constexpr const char* kStringType = "Ljava/lang/String;";

class ListedSource : public ClassSource {
 public:
  explicit ListedSource(std::vector<ClassDescription> classes) : classes_(std::move(classes)) {}

  Result<std::optional<ClassDescription>> Describe(std::string_view name) const override {
    if (name == "t/Damaged") return Error{"it is damaged"};
    const auto found = std::ranges::find(classes_, name, &ClassDescription::name);
    return found == classes_.end() ? std::nullopt : std::optional(*found);
  }
  Result<NativeLinker> LinkerFor(Runtime&) const override {
    return NativeLinker([](Thread&, const Method&) { return Error{"it has no stubs"}; });
  }

 private:
  const std::vector<ClassDescription> classes_;
};

Options WithSource(std::vector<ClassDescription> classes) {
  return {.collect_at_every_safepoint = true,
          .class_source = std::make_shared<ListedSource>(std::move(classes))};
}

ManagedFunction Returning(int32_t number) {
  return [number](Thread&, Arguments) { return Value{.i = number}; };
}

jint CallForInt(JNIEnv* env, jobject object, const char* name) {
  return env->CallIntMethod(object, env->GetMethodID(env->GetObjectClass(object), name, "()I"));
}

TEST(CoreClasses, AProgramsOwnDescriptionsAndBodiesWin) {
  const TestVm vm;
  Must(vm.runtime->AddClass({.name = "java/lang/Integer", .fields = {{"own", "J", false, 0}}}));
  Must(vm.runtime->AddClass({.name = "java/io/IOException", .fields = {{"code", "I"}}}));
  Must(vm.runtime->AddClass({.name = "java/lang/String", .methods = {{"extra", "()I"}}}));
  vm.Define({"java/lang/String", "hashCode", "()I"}, Returning(5));
  vm.Define({"java/util/List", "size", "()I"}, Returning(6));
  vm.RunNative("t/Normal", [](JNIEnv* env) {
    jclass integer = env->FindClass("java/lang/Integer");
    EXPECT_NE(env->GetFieldID(integer, "own", "J"), nullptr);
    EXPECT_EQ(env->GetMethodID(integer, "intValue", "()I"), nullptr);
    EXPECT_CONTAINS(TakeException(env), "NoSuchMethodError");
    jclass error = env->FindClass("java/io/IOException");
    EXPECT_NE(env->GetFieldID(error, "code", "I"), nullptr);
    env->ThrowNew(error, "still thrown");
    EXPECT_EQ(TakeException(env), "java.io.IOException: still thrown");
    EXPECT_EQ(CallForInt(env, env->NewStringUTF("text"), "hashCode"), 5);
    EXPECT_EQ(CallForInt(env, env->AllocObject(env->FindClass("java/util/List")), "size"), 6);
    CallForInt(env, env->NewStringUTF("text"), "extra");
    EXPECT_CONTAINS(TakeException(env), "extra()I has no body; give it a body with");
  });
}

TEST(CoreClasses, AProgramsConstructorOfStringMustReturnOne) {
  const TestVm vm({.collect_at_every_safepoint = true});
  vm.Define({"java/lang/String", "<init>", "(I)V"}, [](Thread& thread, Arguments arguments) {
    return Value{.l = arguments[1].i ? thread.NewString("made") : nullptr};
  });
  vm.RunNative("t/Normal", [](JNIEnv* env) {
    jclass type = env->FindClass("java/lang/String");
    jmethodID constructor = env->GetMethodID(type, "<init>", "(I)V");
    EXPECT_EQ(Text(env, env->NewObject(type, constructor, 1)), "made");
    EXPECT_EQ(env->NewObject(type, constructor, 0), nullptr);
    EXPECT_CONTAINS(TakeException(env), "must return the string that it makes");
  });
}

TEST(CoreClasses, ASourceFillsInMembersAndComesAfterTheProgram) {
  const TestVm vm(WithSource({
      {.name = "java/lang/String",
       .fields = {{"hash", "I"}, {"TAG", kStringType, true, {}, "tag"}},
       .methods = {{"length", "()I"}, {.name = "absent", .descriptor = "()I", .is_native = true}}},
      {.name = "t/Both", .fields = {{"listed", "I"}}},
  }));
  Must(vm.runtime->AddClass({"t/Both"}));
  vm.RunNative("t/Normal", [](JNIEnv* env) {
    jclass type = env->FindClass("java/lang/String");
    EXPECT_EQ(
        Text(env, env->GetStaticObjectField(type, env->GetStaticFieldID(type, "TAG", kStringType))),
        "tag");
    EXPECT_EQ(CallForInt(env, env->NewStringUTF("four"), "length"), 4);
    CallForInt(env, env->NewStringUTF(""), "absent");
    EXPECT_CONTAINS(TakeException(env),
                    "UnsatisfiedLinkError: no stub for java/lang/String.absent");
    EXPECT_EQ(env->GetFieldID(type, "hash", "I"), nullptr);  // It would lie among the characters.
    EXPECT_CONTAINS(TakeException(env), "NoSuchFieldError");
    EXPECT_EQ(env->GetFieldID(env->FindClass("t/Both"), "listed", "I"), nullptr);
    EXPECT_CONTAINS(TakeException(env), "NoSuchFieldError");
    env->FindClass("t/Damaged");
    EXPECT_EQ(TakeException(env), "java.lang.NoClassDefFoundError: it is damaged");
  });
  const MethodRecord& absent = vm.Define({"java/lang/String", "absent", "()I"}, Returning(7));
  EXPECT_EQ(vm.thread.Call(absent, {{.l = vm.thread.NewString("")}}).i, 7);
  EXPECT_CONTAINS(
      ErrorOf(Runtime::Create(WithSource({{.name = "java/lang/Object", .fields = {{"v", "V"}}}}))),
      "class 'java/lang/Object': field 'v'");
}

TEST(CoreClasses, BodiesRefuseArgumentsOfTheWrongType) {
  const TestVm vm;
  vm.RunNative("t/Normal", [](JNIEnv* env) {
    jclass type = env->FindClass("java/lang/String");
    env->NewObject(type, env->GetMethodID(type, "<init>", "([C)V"), env->NewByteArray(1));
    EXPECT_EQ(TakeException(env), "java.lang.IllegalArgumentException: [B is no [C");
    env->FromReflectedField(env->AllocObject(env->FindClass("java/lang/reflect/Field")));
    EXPECT_CONTAINS(TakeException(env), "is no java/lang/reflect/Field of a member");
  });
}

TEST(Fields, ANativeLosesNoWriteWhileAnotherThreadMovesTheObject) {
  const TestVm vm;
  Must(vm.runtime->AddClass({.name = "t/Counter", .fields = {{"count", "I"}}}));
  Must(vm.runtime->AddClass({"t/Leaf", "t/Counter"}));
  const std::jthread collector([&] {
    Thread& thread = *Must(vm.runtime->Attach("collector"));
    while (vm.heap->collections() < 200) Must(vm.heap->Collect(thread));
    Must(vm.runtime->Detach());
  });
  vm.RunNative("t/Normal", [&](JNIEnv* env) {
    jobject local = env->AllocObject(env->FindClass("t/Leaf"));
    const jobject handles[] = {local, env->NewGlobalRef(local), env->NewWeakGlobalRef(local)};
    jfieldID field = env->GetFieldID(env->FindClass("t/Counter"), "count", "I");
    jint count = 0;
    for (; vm.heap->collections() < 200 || count < 9; ++count) {
      env->SetIntField(handles[count % 3], field,
                       env->GetIntField(handles[count / 3 % 3], field) + 1);
    }
    EXPECT_EQ(env->GetIntField(local, field), count);
  });
}

TEST(Threads, LookUpsSeeWholeClassesWhileTheTableGrows) {
  constexpr int kCount = 300;
  const TestVm vm;
  Must(vm.runtime->AddClass({"t/Grown"}));
  const Class& grown = vm.ClassNamed("t/Grown");
  const std::jthread reader([&] {
    for (int i = 0; i < kCount; ++i) {
      const std::string name = std::string("m").append(std::to_string(i));
      while (!vm.runtime->FindMethod(grown, name, "()I")) std::this_thread::yield();
      EXPECT_EQ(vm.runtime->FindMethod(grown, name, "()I")->method().name, name);
      EXPECT_EQ(vm.ClassNamed("[L" + name + ";").element_class->name, name);
    }
  });
  for (int i = 0; i < kCount; ++i) {
    const std::string name = std::string("m").append(std::to_string(i));
    Must(vm.runtime->AddClass({name}));
    vm.Define({"t/Grown", name, "()I"}, Returning(i));
    vm.ClassNamed("[L" + name + ";");
  }
}

}  // namespace
}  // namespace gangway::host
