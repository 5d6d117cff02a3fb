// What happens between a native's return and its caller's: suspension, hooks, errno and roots.
#include <cerrno>
#include <thread>

#include "host_test.h"

namespace gangway::host {
namespace {

// Its variants are not harsh, or the other thread's own safepoints would wait for the native.
class Interrupted : public VariantTest {
 protected:
  // Binds `get` to a native that returns what `make` does, and calls it. Between the two, while the
  // thread is stopped in the stub, another checks its roots, moves everything and turns hooks on.
  template <typename F>
  Value CallAndInterrupt(const std::string& member, const F& make) {
    const MethodRecord& method = vm_.Bind(variant_ / member, [=, this](JNIEnv* env, jclass) {
      const auto result = make(env);
      AwaitSuspendRequest();
      return result;
    });
    std::jthread collector([&] { Interrupt(method); });
    const Value result = thread_.Call(method);
    const bool is_root = JavaType(method.shape().result()) == Type::kReference;
    const Rooted root(thread_, is_root ? result.l : nullptr);
    EXPECT_TRUE(!root.get() || vm_.heap->IsObject(root.get()));
    EXPECT_EQ(exits_, std::vector{result.bits});
    exits_.clear();
    runtime_.SetHooks({});
    Join(collector);
    return is_root ? Value{.l = root.get()} : result;
  }

  void Join(std::jthread& other) {
    const ScopedNative waiting(thread_);
    other.join();
  }

 private:
  // The flags follow the JNIEnv, and the suspend flag is their lowest bit.
  bool SuspendFlag() const {
    return reinterpret_cast<std::atomic<uint8_t>*>(thread_.env() + 1)->load() & 1;
  }

  void AwaitSuspendRequest() {
    step_ = 1;
    while (step_ != 2 || !SuspendFlag()) std::this_thread::yield();
    step_ = 0;
  }

  void Interrupt(const MethodRecord& method) {
    Thread& self = *Must(runtime_.Attach("collector"));
    {
      const ScopedNative waiting(self);
      while (step_ != 1) std::this_thread::yield();
      step_ = 2;
    }
    {
      const Pause pause = Must(runtime_.SuspendAll(self));
      while (step_ != 0) std::this_thread::yield();
      thread_.WalkStack([&](const StackFrame& frame) {
        EXPECT_EQ(frame.method, &method);
        return true;
      });
      std::vector<Object*> roots;
      pause.VisitRoots([&](Object*& root) { roots.push_back(root); });
      for (Object* root : roots) EXPECT_TRUE(vm_.heap->IsObject(root));
      vm_.Collect();
      runtime_.SetHooks({.exit = [this](Thread&, const MethodRecord&, const Value& result) {
        vm_.Collect();
        exits_.push_back(result.bits);
      }});
    }
    Must(runtime_.Detach());
  }

  std::atomic<int> step_ = 0;
  std::vector<uint64_t> exits_;
};

std::vector<Variant> GentleVariants() {
  std::vector<Variant> variants = VariantsOf({"membarrier", "fence", "cas", "call", "array"});
  std::erase_if(variants, [](const Variant& variant) { return variant.is_harsh; });
  return variants;
}

TEST_P(Interrupted, EveryKindOfHandleGivesTheMovedObject) {
  const std::function<jobject(JNIEnv*, jobject)> kinds[] = {
      [](JNIEnv*, jobject local) { return local; },
      [](JNIEnv* env, jobject local) { return env->NewGlobalRef(local); },
      [](JNIEnv* env, jobject local) { return env->NewWeakGlobalRef(local); }};
  for (const auto& kind : kinds) {
    Object* before = nullptr;
    const Value result = CallAndInterrupt("get()L", [&](JNIEnv* env) {
      jobject local = env->NewStringUTF("moved");
      before = thread_.Decode(local);
      return kind(env, local);
    });
    EXPECT_NE(result.l, before);
    EXPECT_EQ(runtime_.Text(result.l), "moved");
  }
}

TEST_P(Interrupted, TheHandleOfAnArgumentGivesTheMovedObject) {
  const Value result = CallAndInterrupt("get()L", [&](JNIEnv*) {
    // A static native's jclass is the address of its record.
    return reinterpret_cast<jobject>(const_cast<MethodRecord*>(&vm_.Native(variant_ / "get()L")));
  });
  EXPECT_EQ(result.l, thread_.Mirror(vm_.ClassNamed(variant_.owner)));
}

TEST_P(Interrupted, NullAndADeadWeakReferenceGiveNull) {
  EXPECT_EQ(CallAndInterrupt("get()L", [](JNIEnv*) { return jobject{}; }).l, nullptr);
  const Value dead = CallAndInterrupt("get()L", [](JNIEnv* env) {
    jobject local = env->NewStringUTF("dies");
    jweak weak = env->NewWeakGlobalRef(local);
    env->DeleteLocalRef(local);
    return weak;
  });
  EXPECT_EQ(dead.l, nullptr);
}

TEST_P(Interrupted, ALongThatLooksLikeAPointerIsLeftAlone) {
  const Rooted object(thread_, thread_.NewString("decoy"));
  const auto address = static_cast<jlong>(reinterpret_cast<uintptr_t>(object.get()));
  EXPECT_EQ(CallAndInterrupt("get()J", [=](JNIEnv*) { return address; }).j, address);
  EXPECT_NE(reinterpret_cast<uintptr_t>(object.get()), static_cast<uintptr_t>(address));
}

TEST_P(Interrupted, NumbersSurviveAndAreExtended) {
  EXPECT_EQ(CallAndInterrupt("get()D", [](JNIEnv*) { return -0.1; }).d, -0.1);
  EXPECT_EQ(CallAndInterrupt("get()F", [](JNIEnv*) { return 0.3F; }).f, 0.3F);
  EXPECT_EQ(CallAndInterrupt("get()I", [](JNIEnv*) { return INT32_MIN; }).j, INT32_MIN);
  EXPECT_EQ(CallAndInterrupt("get()Z", [](JNIEnv*) { return 2; }).bits, 1U);
  EXPECT_EQ(CallAndInterrupt("get()Z", [](JNIEnv*) { return 0x100; }).bits, 0U);
  EXPECT_EQ(CallAndInterrupt("get()B", [](JNIEnv*) { return 0x1234'5680; }).j, -128);
  EXPECT_EQ(CallAndInterrupt("get()C", [](JNIEnv*) { return 0x1234'8000; }).j, 0x8000);
  EXPECT_EQ(CallAndInterrupt("get()S", [](JNIEnv*) { return 0x1234'8000; }).j, -0x8000);
}

TEST_P(Interrupted, GarbageIsNotDecodedWhileAnExceptionIsPending) {
  for (const uintptr_t garbage : {0x10, 0x7ffff1, 0x7ffff2, 0x7ffff3}) {
    const Value result = CallAndInterrupt("get()L", [=](JNIEnv* env) {
      env->ThrowNew(env->FindClass("java/io/IOException"), "moved too");
      return reinterpret_cast<jobject>(garbage);
    });
    EXPECT_EQ(result.l, nullptr);
    EXPECT_EQ(vm_.TakeException(), "java.io.IOException: moved too");
  }
}

INSTANTIATE_TEST_SUITE_P(, Interrupted, testing::ValuesIn(GentleVariants()),
                         testing::PrintToStringParamName());

class SlowPath : public VariantTest {};

TEST_P(SlowPath, AWalkReportsEachFrameAndItsExactRoots) {
  Lines frames;
  const MethodRecord& inner = vm_.Bind(variant_ / "echo", [&](JNIEnv* env, jclass, jobject text) {
    jclass type = env->FindClass("t/Managed");
    env->CallStaticVoidMethod(type, env->GetStaticMethodID(type, "walk", "()V"));
    return text;
  });
  vm_.Define({"t/Managed", "walk", "()V", {.is_static = true}}, [&](Thread& thread, Arguments) {
    vm_.Collect();
    thread.WalkStack([&](const StackFrame& frame) {
      frames.push_back((frame.is_native ? "native " : "") + frame.method->method().name + ":");
      for (Object** root : frame.roots) frames.back() += " " + runtime_.Text(*root);
      return true;
    });
    return Value{};
  });
  vm_.Define({"t/Managed", "middle", "(JLjava/lang/Object;)V", {.is_static = true}},
             [&](Thread& thread, Arguments) {
               return thread.Call(inner, {{.l = thread.NewString("inner")}});
             });
  const MethodRecord& outer = vm_.Bind(
      variant_ / "roots", [](JNIEnv* env, jobject, jobject a, jint, jobject, jlong, jobject c) {
        jclass type = env->FindClass("t/Managed");
        env->CallStaticVoidMethod(
            type, env->GetStaticMethodID(type, "middle", "(JLjava/lang/Object;)V"), jlong{8}, a);
        return c;
      });

  Object* locals[2] = {};
  const Frame frame(thread_, &vm_.Native("t/Critical.add"), locals);
  locals[0] = thread_.NewString("a");
  locals[1] = thread_.NewString("c");
  Object* receiver = vm_.New(variant_.owner);
  const Value result =
      thread_.Call(outer, {{.l = receiver}, {.l = locals[0]}, {8}, {}, {8}, {.l = locals[1]}});
  EXPECT_EQ(result.l, locals[1]);
  const std::string self = "t." + std::string(variant_.owner + 2);
  EXPECT_EQ(frames, (Lines{"walk:", "native echo: inner", "middle: a",
                           "native roots: " + self + " a null c", "add: a c"}));
}

TEST_P(SlowPath, ArgumentsOfEveryTypeReachTheNativeAfterAnEntryHookHasCollected) {
  std::vector<double> seen;
  using F = jfloat;
  using D = jdouble;
  const MethodRecord& mixed = vm_.Bind(
      variant_ / "mixed",
      [&](JNIEnv* env, jclass, jboolean z, jbyte b, jchar c, jshort s, jint i, jlong j, F f0, D d0,
          jstring text, F f1, D d1, F f2, D d2, F f3, D d3, F f4, D d4, F f5, D d5, F f6, D d6,
          F f7, D d7, F f8, D d8, F f9, jint i1, jlong j1, jint i2, jlong j2) {
        auto all = [](auto... numbers) { return std::vector{static_cast<double>(numbers)...}; };
        seen = all(z, b, c, s, i, j, f0, d0, env->GetStringLength(text), f1, d1, f2, d2, f3, d3, f4,
                   d4, f5, d5, f6, d6, f7, d7, f8, d8, f9, i1, j1, i2, j2);
        return 0.25F;
      });
  for (const bool is_hooked : {false, true}) {
    if (is_hooked) runtime_.SetHooks({[&](Thread&, const MethodRecord&) { vm_.Collect(); }});
    std::vector<Value> arguments;
    std::vector<double> expected;
    for (const CType& parameter : mixed.shape().parameters()) {
      const Type type = JavaType(parameter);
      const int n = static_cast<int>(arguments.size()) + 1;
      arguments.push_back(type == Type::kFloat       ? Value{.f = static_cast<float>(n)}
                          : type == Type::kDouble    ? Value{.d = static_cast<double>(n)}
                          : type == Type::kReference ? Value{.l = thread_.NewString("123456789")}
                                                     : Value{.j = n});
      expected.push_back(n);
    }
    EXPECT_EQ(thread_.Call(mixed, arguments).f, 0.25F);
    EXPECT_EQ(seen, expected);
  }
}

TEST_P(SlowPath, ErrnoIsCapturedBeforeTheRuntimeCanChangeIt) {
  runtime_.SetHooks({.exit = [](Thread&, const MethodRecord&, const Value&) { errno = EINTR; }});
  const MethodRecord& number = vm_.Bind(variant_ / "open()", [](JNIEnv*, jclass) {
    errno = ENOENT;
    return 1.5;
  });
  EXPECT_EQ(thread_.Call(number).d, 1.5);
  EXPECT_EQ(thread_.saved_errno(), ENOENT);

  const MethodRecord& object = vm_.Bind(variant_ / "open(L", [](JNIEnv*, jclass, jobject path) {
    errno = EACCES;
    return path;
  });
  EXPECT_EQ(runtime_.Text(thread_.Call(object, {{.l = thread_.NewString("path")}}).l), "path");
  InNative([](JNIEnv*) { errno = EPERM; });
  EXPECT_EQ(thread_.saved_errno(), EACCES) << "only a method with the option captures it";

  const MethodRecord& critical = vm_.Bind("t/Critical.open", [] {
    errno = ERANGE;
    return 2.5;
  });
  EXPECT_EQ(thread_.Call(critical).d, 2.5);
  EXPECT_EQ(thread_.saved_errno(), ERANGE);
}

class Hooked : public VariantTest {
 protected:
  void TurnOn() {
    runtime_.SetHooks({[&](Thread& thread, const MethodRecord& method) {
                         EXPECT_TRUE(thread.is_runnable());
                         log_.push_back("> " + method.method().name);
                       },
                       [&](Thread& thread, const MethodRecord& method, const Value& result) {
                         log_.push_back("< " + method.method().name + " " +
                                        (thread.exception() ? "!" : "") + std::to_string(result.j));
                       }});
  }

  Lines log_;
};

TEST_P(Hooked, EntriesAndExitsNestAndSkipCriticalNatives) {
  const MethodRecord& recurse =
      vm_.Bind(variant_ / "recurse", [](JNIEnv* env, jclass type, jint n) {
        jmethodID self = env->GetStaticMethodID(type, "recurse", "(I)I");
        return n == 0 ? -1 : env->CallStaticIntMethod(type, self, n - 1) - 1;
      });
  const MethodRecord& critical = vm_.Bind("t/Critical.open", [] { return 1.0; });
  TurnOn();
  EXPECT_EQ(thread_.Call(recurse, {{.i = 1}}).i, -2);
  EXPECT_EQ(thread_.Call(critical).d, 1.0);
  runtime_.SetHooks({});
  EXPECT_EQ(thread_.Call(recurse, {{.i = 1}}).i, -2);
  EXPECT_EQ(log_, (Lines{"> recurse", "> recurse", "< recurse -1", "< recurse -2"}));
  EXPECT_NE(recurse.native(), recurse.binder()) << "with hooks off, stubs call the native itself";
}

TEST_P(Hooked, TheyCanBeSwitchedWhileANativeRuns) {
  InNative([&](JNIEnv*) { std::jthread([&] { TurnOn(); }); });
  InNative([&](JNIEnv*) { std::jthread([&] { runtime_.SetHooks({}); }); });
  InNative([](JNIEnv*) {});
  EXPECT_EQ(log_, (Lines{"< run 0", "> run"}));
}

TEST_P(Hooked, ANativeThatIsMissingStillEntersAndExits) {
  TurnOn();
  thread_.Call(vm_.Native(variant_ / "get()I"));
  EXPECT_EQ(log_, (Lines{"> get", "< get !0"}));
  EXPECT_CONTAINS(vm_.TakeException(), "UnsatisfiedLinkError");
}

TEST_P(Hooked, AnExceptionFromTheEntrySkipsTheNativeAndReleasesItsMonitor) {
  const MethodRecord& locked = vm_.Bind(variant_ / "locked()D", [](JNIEnv*, jobject) {
    ADD_FAILURE() << "the native ran";
    return 1.0;
  });
  runtime_.SetHooks({[](Thread& t, const MethodRecord&) { t.Raise("java/lang/Error", "no"); }});
  const Rooted self(thread_, vm_.New(variant_.owner));
  EXPECT_EQ(thread_.Call(locked, {{.l = self.get()}}).d, 0.0);
  EXPECT_EQ(vm_.TakeException(), "java.lang.Error: no");
  EXPECT_EQ(self.get()->lock_word, 0U);
}

TEST_P(SlowPath, ACppExceptionDoesNotPassThroughANative) {
  vm_.Define({"t/Thrower", "fail", "()V", {.is_static = true}},
             [](Thread&, Arguments) -> Value { throw std::runtime_error("thrown"); });
  bool went_on = false;
  InNative([&](JNIEnv* env) {
    jclass type = env->FindClass("t/Thrower");
    env->CallStaticVoidMethod(type, env->GetStaticMethodID(type, "fail", "()V"));
    went_on = true;
  });
  EXPECT_TRUE(went_on);
  EXPECT_EQ(vm_.TakeException(), "java.lang.RuntimeException: thrown");
}

TEST_P(Hooked, ACppExceptionOfAHookBecomesPending) {
  const MethodRecord& get = vm_.Bind(variant_ / "get()I", [](JNIEnv*, jclass) { return 7; });
  auto fail = [](auto&...) { throw std::runtime_error("thrown"); };
  for (const Hooks& hooks : {Hooks{.entry = fail}, Hooks{.exit = fail}}) {
    runtime_.SetHooks(hooks);
    EXPECT_EQ(thread_.Call(get).i, 0);
    EXPECT_EQ(vm_.TakeException(), "java.lang.RuntimeException: thrown");
  }
}

TEST_P(Hooked, AHookMayCallNativesAndDoesNotSeeThem) {
  const MethodRecord& get = vm_.Bind(variant_ / "get()I", [](JNIEnv*, jclass) { return 7; });
  runtime_.SetHooks({.exit = [&](Thread& thread, const MethodRecord& method, const Value&) {
    log_.push_back(method.method().name + std::to_string(thread.Call(get).i));
  }});
  const MethodRecord& echo = vm_.Bind(
      variant_ / "echo", [](JNIEnv* env, jclass, jobject text) { return env->NewLocalRef(text); });
  EXPECT_EQ(runtime_.Text(thread_.Call(echo, {{.l = thread_.NewString("kept")}}).l), "kept");
  EXPECT_EQ(log_, Lines{"echo7"});
}

INSTANTIATE_FOR_STUBS(SlowPath, "membarrier", "fence", "cas", "call", "array");
INSTANTIATE_FOR_STUBS(Hooked, "membarrier", "call");

template <size_t>
using Array = jintArray;
template <size_t kIndex>
using IntOrLong = std::conditional_t<kIndex % 2 == 0, jint, jlong>;

template <size_t... kIndices>
gangway_code ArrayLengths(std::vector<jlong>& seen, std::index_sequence<kIndices...>) {
  return CodeOf([&seen](JNIEnv* env, jclass, Array<kIndices>... arrays) {
    for (jintArray array : {arrays...}) seen.push_back(env->GetArrayLength(array));
  });
}

template <size_t... kIndices>
gangway_code Numbers(std::vector<jlong>& seen, std::index_sequence<kIndices...>) {
  return CodeOf([&seen](JNIEnv*, jclass, IntOrLong<kIndices>... numbers) { seen = {numbers...}; });
}

TEST(WidestSignatures, ReachTheNativeWhileEverythingMoves) {
  TestVm vm({.collect_at_every_safepoint = true});
  std::vector<jlong> seen;
  std::vector<jlong> expected;
  std::vector<Value> arguments;
  arguments.reserve(170);
  for (jlong i = 0; i < 170; ++i) {
    arguments.push_back({.j = expected.emplace_back(i % 2 == 0 ? -i : i << 33 | i)});
  }
  vm.runtime->Bind(vm.Native("t/Wide.numbers"), Numbers(seen, std::make_index_sequence<170>()));
  vm.thread.Call(vm.Native("t/Wide.numbers"), arguments);
  EXPECT_EQ(std::exchange(seen, {}), std::exchange(expected, {}));

  std::array<Object*, 255> arrays{};
  const Frame frame(vm.thread, nullptr, arrays);
  for (int i = 0; i < 255; ++i) {
    arrays[i] = vm.thread.NewArray(vm.ClassNamed("[I"), i);
    expected.push_back(i);
  }
  arguments.clear();
  for (Object* array : arrays) arguments.push_back({.l = array});
  vm.runtime->Bind(vm.Native("t/Wide.ref"), ArrayLengths(seen, std::make_index_sequence<255>()));
  vm.thread.Call(vm.Native("t/Wide.ref"), arguments);
  EXPECT_EQ(seen, expected);
}

}  // namespace
}  // namespace gangway::host
