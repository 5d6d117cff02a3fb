// Fails the nth allocation, for every n: that one alone, and that one with all that follow.
#include <algorithm>

#include "failing_allocator.h"
#include "host_test.h"
#include "worker.h"

extern "C" const gangway_table scenario_table;

namespace gangway::host {
namespace {

constexpr int64_t kForEver = INT64_MAX;
constexpr int kLinks = 40;
constexpr const char* kLongText = "a text that is too long to lie inside its string";

// Calls attempt(n, failures), which says whether an allocation failed, until none does.
void ForEveryAllocation(const std::function<bool(int64_t, int64_t)>& attempt) {
  for (const int64_t failures : {int64_t{1}, kForEver}) {
    int64_t n = 0;
    while (attempt(n, failures)) {
      ASSERT_FALSE(testing::Test::HasFailure()) << "after " << n << ", with " << failures;
      ++n;
    }
    EXPECT_GT(n, 0);
  }
}

// A runtime with a list of objects, which must stay whole, and steps that each return whether they
// succeeded. A step itself allocates nothing, and fails only by saying that memory has run out.
class Scenario {
 public:
  Scenario() {
    current_ = this;
    for (int i = 0; i < kLinks; ++i) {
      Object* link = thread_.NewArray(arrays_, i % 8 == 0 ? 1200 : 200);
      heap_->StoreReference(link, 0, list_.get());
      list_.slot() = link;
    }
    PrepareArguments();
  }

  // What the steps consume.
  void PrepareArguments() {
    box_ = {.name = "t/ScenarioBoxWithALongName", .fields = {{"content", kObjectType}}};
  }

  bool DefineAndLink() {
    if (!Is(runtime_->AddClass(std::move(box_))) ||
        !Is(runtime_->FindClass("[[Ljava/lang/Error;"))) {
      return false;
    }
    for (const Method& method : callbacks_) {
      auto body = [](Thread&, Arguments) { return Value{.i = JNI_VERSION_1_6}; };
      if (!Is(runtime_->DefineMethod(method, body))) return false;
    }
    Result<std::vector<MethodRecord*>> linked = runtime_->Link(thread_, scenario_table);
    if (!Is(linked)) return false;
    natives_ = *std::move(linked);
    return true;
  }

  bool LoadAndBind() {
    if (!Is(runtime_->LoadLibrary(thread_, library_))) return false;
    const int32_t plain = thread_.Call(Native("plain")).i;
    if (!Went(plain == 1)) return false;
    thread_.Call(Native("missingNormal"), {{.i = 1}});
    return Raised("java/lang/UnsatisfiedLinkError");
  }

  bool CallJni() {
    runtime_->Bind(Native("run"), reinterpret_cast<gangway_code>(RunJni));
    Object* text = thread_.NewString(kLongText);
    return Went(text) && Went(thread_.Call(Native("run"), {{.l = text}}).l) && Went(was_whole_);
  }

  bool UseTheApi() {
    const Result<GlobalRoot> root = GlobalRoot::Create(*runtime_, list_.get(), GlobalRoot::kWeak);
    if (!Is(root)) return false;
    const Frame frame(thread_, nullptr);
    if (!Went(thread_.NewLocal(list_.get())) || !Went(thread_.Lock(list_.get()))) return false;
    thread_.Unlock(list_.get());
    thread_.NewArray(runtime_->heap().ClassOf(list_.get()), -1);
    if (!Raised("java/lang/NegativeArraySizeException")) return false;
    thread_.Call(Native("plain"), {{}, {}, {}, {}, {}, {}, {}, {}, {}});
    if (!Raised("java/lang/IllegalArgumentException")) return false;
    const Result<Pause> pause = runtime_->SuspendAll(thread_);
    if (!Is(pause) || !Is(heap_->Collect(thread_))) return false;
    return Is(runtime_->RunCheckpoint(thread_, [](Thread&) {}));
  }

  bool UseCoreClasses() {
    JNIEnv* env = thread_.env();
    const Frame frame(thread_, nullptr);
    auto call_static = [&](const char* owner, const char* name, const char* descriptor,
                           auto value) {
      jclass type = env->FindClass(owner);
      jmethodID id = type ? env->GetStaticMethodID(type, name, descriptor) : nullptr;
      return Went(id ? env->CallStaticObjectMethod(type, id, value) : nullptr);
    };
    return call_static("java/lang/Boolean", "valueOf", "(Z)Ljava/lang/Boolean;", 1) &&
           call_static("java/nio/ByteBuffer", "allocateDirect", "(I)Ljava/nio/ByteBuffer;", 9) &&
           call_static("java/lang/String", "valueOf", "(Ljava/lang/Object;)Ljava/lang/String;",
                       reinterpret_cast<jobject>(&list_.slot()));
  }

  // It must succeed with no memory at all.
  bool Collect() {
    EXPECT_TRUE(heap_->Collect(thread_));
    return true;
  }

  void ExpectWhole() {
    Must(heap_->Collect(thread_));
    int count = 0;
    for (Object* link = list_.get(); link; link = heap_->LoadReference(link, 0)) {
      ASSERT_TRUE(heap_->IsObject(link));
      ASSERT_EQ(link->lock_word, 0U);
      ++count;
    }
    EXPECT_EQ(count, kLinks);
    if (!natives_.empty()) {
      EXPECT_EQ(thread_.Mirror(Native("run").owner())->lock_word, 0U);
    }
  }

 private:
  template <typename T>
  static bool Is(const Result<T>& result) {
    EXPECT_TRUE(result || result.error().code == ErrorCode::kOutOfMemory) << ErrorOf(result);
    return static_cast<bool>(result);
  }

  std::string_view TakeExceptionClass() {
    Object* exception = thread_.exception();
    thread_.SetException(nullptr);
    return exception ? std::string_view(heap_->ClassOf(exception).name) : "none";
  }

  bool Went(bool well) {
    EXPECT_EQ(TakeExceptionClass(), well ? "none" : "java/lang/OutOfMemoryError");
    return well;
  }

  bool Raised(std::string_view type) {
    const std::string_view raised = TakeExceptionClass();
    EXPECT_TRUE(raised == type || raised == "java/lang/OutOfMemoryError") << raised;
    return raised == type;
  }

  const MethodRecord& Native(std::string_view name) const {
    return **std::ranges::find(natives_, name, [](auto* m) -> auto& { return m->method().name; });
  }

  // Each function must say that it failed exactly when it leaves an exception.
  static bool Said(JNIEnv* env, bool succeeded) {
    EXPECT_EQ(env->ExceptionCheck() == JNI_FALSE, succeeded);
    return succeeded;
  }

  static bool UseReferences(JNIEnv* env, jobject text) {
    if (!Said(env, env->PushLocalFrame(100) == JNI_OK)) return false;
    for (int i = 0; i < 300; ++i) {
      if (!Said(env, env->NewLocalRef(text))) return false;
    }
    if (!Said(env, env->PopLocalFrame(text)) || !Said(env, env->NewGlobalRef(text)) ||
        !Said(env, env->NewWeakGlobalRef(text)) || !Said(env, env->MonitorEnter(text) == JNI_OK)) {
      return false;
    }
    return Said(env, env->MonitorExit(text) == JNI_OK);
  }

  static bool UseStringsAndArrays(JNIEnv* env, jstring text) {
    const char* chars = env->GetStringUTFChars(text, nullptr);
    if (!Said(env, chars)) return false;
    EXPECT_STREQ(chars, kLongText);
    env->ReleaseStringUTFChars(text, chars);
    if (!Said(env, env->NewStringUTF(kLongText))) return false;
    jbyteArray bytes = env->NewByteArray(300 << 10);  // Enough to start a collection.
    jbyte* copy = Said(env, bytes) ? env->GetByteArrayElements(bytes, nullptr) : nullptr;
    if (!Said(env, copy)) return false;
    env->ReleaseByteArrayElements(bytes, copy, 0);
    return true;
  }

  static bool UseClasses(JNIEnv* env, jobject text) {
    jclass box = env->FindClass("t/ScenarioBoxWithALongName");
    if (!Said(env, box) || !Said(env, env->GetFieldID(box, "content", kObjectType)) ||
        !Said(env, env->NewObjectArray(2, box, nullptr))) {
      return false;
    }
    jclass error = env->FindClass("java/lang/IllegalStateException");
    if (!Said(env, error)) return false;
    jmethodID describe = env->GetMethodID(error, "toString", "()Ljava/lang/String;");
    if (!Said(env, describe) || env->ThrowNew(error, kLongText) != JNI_OK) return false;
    jthrowable thrown = env->ExceptionOccurred();
    EXPECT_NE(thrown, nullptr);
    env->ExceptionClear();
    return Said(env, env->CallObjectMethod(thrown, describe)) && Said(env, text);
  }

  static jobject RunJni(JNIEnv* env, jclass, jstring text) noexcept {
    current_->was_whole_ =
        UseReferences(env, text) && UseStringsAndArrays(env, text) && UseClasses(env, text);
    return text;
  }

  static inline Scenario* current_ = nullptr;

  const std::shared_ptr<DefaultHeap> heap_ =
      DefaultHeap::Create({.collect_after = 64 << 10, .poison = true});
  const std::unique_ptr<Runtime> runtime_ = Must(Runtime::Create({.heap = heap_}));
  Thread& thread_ = *Must(runtime_->Attach());
  const Class& arrays_ = *Must(runtime_->FindClass("[Ljava/lang/Object;"));
  Rooted list_{thread_, nullptr};
  const std::string library_ = GANGWAY_TEST_LIBRARY;
  const Method callbacks_[2] = {{"t/Library", "onLoad", "()I", {.is_static = true}},
                                {"t/Library", "onUnload", "()I", {.is_static = true}}};
  ClassDescription box_;
  std::vector<MethodRecord*> natives_;
  bool was_whole_ = false;
};

using Step = bool (Scenario::*)();

// After the failure, the same step must work.
void FailEachAllocationOf(Step step, std::initializer_list<Step> before = {}) {
  ForEveryAllocation([&](int64_t n, int64_t failures) {
    Scenario scenario;
    for (const Step earlier : before) EXPECT_TRUE((scenario.*earlier)());
    std::optional<FailingAllocator> allocator(std::in_place, n, failures);
    const bool succeeded = (scenario.*step)();
    const bool has_failed = allocator->has_failed();
    allocator.reset();
    EXPECT_TRUE(succeeded || has_failed);
    scenario.ExpectWhole();
    scenario.PrepareArguments();
    EXPECT_TRUE((scenario.*step)());
    return has_failed;
  });
}

TEST(NoMemory, InACollection) { FailEachAllocationOf(&Scenario::Collect); }
TEST(NoMemory, InDefiningAndLinking) { FailEachAllocationOf(&Scenario::DefineAndLink); }

TEST(NoMemory, InLoadingAndBinding) {
  FailEachAllocationOf(&Scenario::LoadAndBind, {&Scenario::DefineAndLink});
}

TEST(NoMemory, InJniFunctions) {
  FailEachAllocationOf(&Scenario::CallJni, {&Scenario::DefineAndLink});
}

TEST(NoMemory, InTheCoreClasses) { FailEachAllocationOf(&Scenario::UseCoreClasses); }

TEST(NoMemory, LookUpsAndVirtualCallsNeedNone) {
  const TestVm vm;
  Must(vm.runtime->AddClass({"t/AClassWithALongName", "", {"t/Face"}, {{kLongText, "I"}}}));
  Must(vm.runtime->AddClass({"t/Leaf", "t/AClassWithALongName"}));
  Object* leaf = vm.thread.NewObject(vm.ClassNamed("t/Leaf"));
  JNIEnv* env = vm.thread.env();
  jobject object = vm.thread.NewLocal(leaf);
  for (const char* owner : {"t/Face", "t/AClassWithALongName"}) {
    vm.Define({owner, kLongText, "()I"}, [=](Thread&, Arguments) { return Value{.i = owner[2]}; });
  }
  auto look_up_and_call = [&] {
    jfieldID field = env->GetFieldID(env->FindClass("t/AClassWithALongName"), kLongText, "I");
    jmethodID method = env->GetMethodID(env->FindClass("t/Face"), kLongText, "()I");
    return env->GetIntField(object, field) + env->CallIntMethod(object, method);
  };
  look_up_and_call();  // It makes the classes' mirrors.
  const FailingAllocator allocator(0, kForEver);
  const jint result = look_up_and_call();
  EXPECT_FALSE(allocator.has_failed());
  EXPECT_EQ(result, 'A');
}

TEST(NoMemory, InTheEmbeddersCalls) {
  FailEachAllocationOf(&Scenario::UseTheApi, {&Scenario::DefineAndLink});
}

TEST(NoMemory, InAttachingDetachingAndShuttingDown) {
  ForEveryAllocation([](int64_t n, int64_t failures) {
    std::unique_ptr<Runtime> runtime = Must(Runtime::Create({.checked = true}));
    JavaVM* java_vm = runtime->vm();
    JavaVMAttachArgs arguments = {JNI_VERSION_1_6, const_cast<char*>(kLongText), nullptr};
    const FailingAllocator allocator(n, failures);
    void* env = nullptr;
    const jint attached = java_vm->AttachCurrentThread(&env, &arguments);
    EXPECT_TRUE(attached == JNI_OK || attached == JNI_ENOMEM);
    EXPECT_EQ(Thread::Current() != nullptr, attached == JNI_OK);
    EXPECT_EQ(java_vm->DetachCurrentThread(), JNI_OK);
    runtime.reset();  // It would wait for ever for a thread that was half born.
    return allocator.has_failed();
  });
}

// Checked mode's own records may fail too, and it must then report nothing that is not so.
TEST(NoMemory, InCheckedMode) {
  int misuses = 0;
  const TestVm vm({.checked = true, .on_misuse = [&](const std::string&) { ++misuses; }});
  const std::function<void(JNIEnv*)> use = [](JNIEnv* env) {
    jclass type = env->FindClass("java/nio/ByteBuffer");
    const char* descriptor = "(I)Ljava/nio/ByteBuffer;";
    jmethodID id = type ? env->GetStaticMethodID(type, "allocateDirect", descriptor) : nullptr;
    jobject buffer = id ? env->CallStaticObjectMethod(type, id, 9) : nullptr;
    if (env->ExceptionCheck()) return;
    EXPECT_NE(env->GetDirectBufferAddress(buffer), nullptr);
    jstring text = env->NewStringUTF(kLongText);
    const jchar* chars = text ? env->GetStringChars(text, nullptr) : nullptr;
    const jchar* pinned = chars ? env->GetStringCritical(text, nullptr) : nullptr;
    if (pinned) env->ReleaseStringCritical(text, pinned);
    if (chars) env->ReleaseStringChars(text, chars);
    EXPECT_EQ(env->ExceptionCheck(), pinned == nullptr);
  };
  ForEveryAllocation([&](int64_t n, int64_t failures) {
    bool has_failed = false;
    vm.RunNative("t/Normal", [&](JNIEnv* env) {
      const FailingAllocator allocator(n, failures);
      use(env);
      env->ExceptionClear();
      has_failed = allocator.has_failed();
    });
    return has_failed;
  });
  vm.runtime->Shutdown();
  EXPECT_EQ(misuses, 0);
}

// Its thousands of allocations all build the core classes in the same way, so this takes a sample.
TEST(NoMemory, InCreatingARuntime) {
  ForEveryAllocation([](int64_t n, int64_t failures) {
    const FailingAllocator allocator(n < 20 ? n : n * 41, failures);
    const Result<std::unique_ptr<Runtime>> runtime = Runtime::Create();
    EXPECT_TRUE(runtime || runtime.error().code == ErrorCode::kOutOfMemory);
    return allocator.has_failed();
  });
}

TEST(NoMemory, ACollectionStopsOtherThreadsAndFreesGarbageWithNone) {
  const TestVm vm;
  const Worker blocked(vm, "blocked", [&](Worker& w) { w.Block(vm, "t/Normal"); });
  const Worker poller(vm, "poller", [](Worker& w) { w.thread.load()->Poll(); });
  blocked.AwaitBlocked();
  vm.thread.NewArray(vm.ClassNamed("[B"), 1 << 20);
  const FailingAllocator allocator(0, kForEver);
  for (int i = 0; i < 2; ++i) EXPECT_TRUE(vm.heap->Collect(vm.thread));
  EXPECT_LT(vm.heap->bytes_in_use(), 1U << 20);
}

}  // namespace
}  // namespace gangway::host
