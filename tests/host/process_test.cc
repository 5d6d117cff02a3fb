// Forks, the end of the process, and what libraries keep after a runtime has gone.
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <type_traits>

#include "host_test.h"
#include "worker.h"

namespace gangway::host {
namespace {

constexpr unsigned kSecondsToHang = 240;

// `auto copy = thread.runtime();` would make a runtime with nothing behind it.
static_assert(!std::is_copy_constructible_v<Runtime> && !std::is_copy_assignable_v<Runtime>);

// The child's status: 0 if `work` returned true.
int InChild(const std::function<bool()>& work) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(kSecondsToHang);
    _exit(work() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

// It takes each of the runtime's locks.
bool UsesEverything(const TestVm& vm, JNIEnv* env) {
  env->PushLocalFrame(4);
  jclass type = env->FindClass("[[Ljava/lang/String;");
  env->DeleteGlobalRef(env->NewGlobalRef(type));
  env->DeleteWeakGlobalRef(env->NewWeakGlobalRef(type));
  const bool locked = env->MonitorEnter(type) == JNI_OK;
  const bool allocated = env->NewByteArray(40 << 10) != nullptr;
  env->MonitorExit(type);
  vm.runtime->SetHooks({});
  env->PopLocalFrame(nullptr);
  return locked && allocated;
}

bool IsAloneAndWorks(const TestVm& vm) {
  Thread& thread = *Thread::Current();
  return UsesEverything(vm, thread.env()) && vm.heap->Collect(thread) &&
         Must(vm.runtime->SuspendAll(thread)).threads().size() == 1;
}

TEST(Forks, TheChildOfANativeGoesOnAloneWhateverTheOthersWereDoing) {
  const TestVm vm({}, StubsNamed("membarrier"), {.collect_after = 128 << 10});
  const Rooted kept(vm.thread, vm.thread.NewString("kept"));
  const Worker poller(vm, "poller", [](Worker& w) {
    w.thread.load()->Poll();
    std::this_thread::yield();
  });
  const Worker user(vm, "user", [&](Worker& w) { UsesEverything(vm, w.thread.load()->env()); });
  const Worker collector(vm, "collector", [&](Worker&) { vm.Collect(); });
  const MethodRecord& check =
      vm.Define({"t/Child", "check", "()Z", {.is_static = true}}, [&](Thread&, Arguments) {
        return Value{IsAloneAndWorks(vm) && vm.runtime->Text(kept.get()) == "kept"};
      });
  for (int i = 0; i < 12; ++i) {
    vm.RunNative(i % 3 == 0 ? "t/Fast" : "t/Normal", [&](JNIEnv* env) {
      jclass type = env->FindClass("t/Child");
      jmethodID id = env->GetStaticMethodID(type, check.method().name.c_str(), "()Z");
      ASSERT_EQ(InChild([&] { return env->CallStaticBooleanMethod(type, id); }), 0);
    });
  }
  user.AwaitSteps(1);
  collector.AwaitSteps(1);
}

TEST(Forks, AnotherThreadsPauseAndMonitorEndInTheChildWhichCanShutDown) {
  const TestVm vm;
  const GlobalRoot monitor = Must(GlobalRoot::Create(*vm.runtime, vm.New("t/Fast")));
  std::atomic<bool> may_pause = false;
  Worker pauser(vm, "pauser", [&](Worker& w) {
    Thread& thread = *w.thread;
    thread.Lock(monitor.get());
    SpinUntil([&] { return may_pause.load(); });
    const Pause pause = Must(vm.runtime->SuspendAll(thread));
    w.is_blocked = true;
    SpinUntil([&] { return w.is_done.load(); });
  });
  std::optional<ScopedNative> away(vm.thread);
  may_pause = true;
  pauser.AwaitBlocked();
  EXPECT_EQ(InChild([&] {
              away.reset();
              return vm.thread.Lock(monitor.get()) && IsAloneAndWorks(vm) &&
                     vm.runtime->vm()->DestroyJavaVM() == JNI_OK;
            }),
            0);
  pauser.is_done = true;
}

TEST(Forks, TheForkersOwnPauseLastsIntoTheChild) {
  const TestVm vm;
  const Worker blocked(vm, "blocked", [&](Worker& w) { w.Block(vm, "t/Normal"); });
  std::optional<Pause> pause = Must(vm.runtime->SuspendAll(vm.thread));
  EXPECT_EQ(InChild([&] {
              const size_t paused = pause->threads().size();
              pause.reset();
              return paused == 1 && IsAloneAndWorks(vm);
            }),
            0);
}

TEST(Forks, AThreadThatIsNotAttachedCanAttachInTheChild) {
  const TestVm vm;
  std::jthread([&] {
    EXPECT_EQ(InChild([&] { return vm.runtime->Attach() && IsAloneAndWorks(vm); }), 0);
  }).join();
}

// Runs `way_out` with a runtime that is a static variable, and a thread that stays in a native.
void ExitWithAStaticRuntime(const std::function<void(const TestVm&)>& way_out) {
  alarm(kSecondsToHang);
  static const TestVm vm;
  static std::atomic<bool> is_inside = false;
  std::thread([] {
    Must(vm.runtime->Attach("sleeper"));
    vm.RunNative("t/Normal", [](JNIEnv*) {
      is_inside = true;
      for (;;) pause();
    });
  }).detach();
  Await([] { return is_inside.load(); });
  way_out(vm);
}

void ExpectStatus3(const std::function<void(const TestVm&)>& way_out) {
  EXPECT_EXIT(ExitWithAStaticRuntime(way_out), testing::ExitedWithCode(3), "");
}

TEST(ExitDeathTest, FromANative) {
  for (const char* owner : {"t/Normal", "t/Fast"}) {
    ExpectStatus3([&](const TestVm& vm) { vm.RunNative(owner, [](JNIEnv*) { std::exit(3); }); });
  }
}

TEST(ExitDeathTest, FromAThreadWithNoFrames) {
  ExpectStatus3([](const TestVm&) { std::exit(3); });
}

TEST(ExitDeathTest, FromAnotherThreadAttachedOrNot) {
  for (const bool attaches : {false, true}) {
    ExpectStatus3([&](const TestVm& vm) {
      std::thread([&] {
        if (attaches) Must(vm.runtime->Attach());
        std::exit(3);
      }).join();
    });
  }
}

TEST(ExitDeathTest, FromACheckpointOrInsideAPause) {
  ExpectStatus3([](const TestVm& vm) {
    Must(vm.runtime->RunCheckpoint(vm.thread, [](Thread&) { std::exit(3); }));
  });
  ExpectStatus3([](const TestVm& vm) {
    const Pause pause = Must(vm.runtime->SuspendAll(vm.thread));
    std::exit(3);
  });
}

TEST(ExitDeathTest, ALaterDestructorFindsItsThreadDetached) {
  static JavaVM* java_vm = nullptr;
  static JNIEnv* kept_env = nullptr;
  auto body = [] {
    std::atexit([] {
      void* env = nullptr;
      const bool is_refused = java_vm->GetEnv(&env, JNI_VERSION_1_6) == JNI_EDETACHED &&
                              java_vm->AttachCurrentThread(&env, nullptr) == JNI_ERR;
      if (!is_refused || kept_env->NewStringUTF("late")) _exit(1);
    });
    ExitWithAStaticRuntime([](const TestVm& vm) {
      java_vm = vm.runtime->vm();
      kept_env = vm.thread.env();
      vm.RunNative("t/Normal", [](JNIEnv*) { std::exit(3); });
    });
  };
  EXPECT_EXIT(body(), testing::ExitedWithCode(3), "");
}

TEST(ExitDeathTest, DeletingARuntimeInsideItsNativeIsStillAFault) {
  auto body = [] {
    std::optional<TestVm> vm(std::in_place);
    vm->RunNative("t/Normal", [&](JNIEnv*) { vm.reset(); });
  };
  EXPECT_DEATH(body(), "cannot shut down: a thread cannot detach while it has frames");
}

// What a library keeps in its static variables.
struct Kept {
  explicit Kept(const TestVm& vm)
      : java_vm(vm.runtime->vm()),
        env(vm.thread.env()),
        type(env->FindClass("java/lang/String")),
        text(env->NewGlobalRef(env->NewStringUTF("old"))),
        length(env->GetMethodID(type, "length", "()I")) {}

  JavaVM* java_vm;
  JNIEnv* env;
  jclass type;
  jobject text;
  jmethodID length;
};

TEST(Leftovers, AJavaVmRefusesEveryCallEvenBesideANewRuntime) {
  const Kept old{TestVm()};
  const TestVm next;
  void* env = &env;
  EXPECT_EQ(old.java_vm->GetEnv(&env, JNI_VERSION_1_6), JNI_EDETACHED);
  EXPECT_EQ(env, nullptr);
  EXPECT_EQ(old.java_vm->AttachCurrentThread(&env, nullptr), JNI_ERR);
  EXPECT_EQ(old.java_vm->AttachCurrentThreadAsDaemon(&env, nullptr), JNI_ERR);
  EXPECT_EQ(old.java_vm->DetachCurrentThread(), JNI_OK);
  EXPECT_EQ(old.java_vm->DestroyJavaVM(), JNI_ERR);
  EXPECT_EQ(Thread::Current(), &next.thread);
}

TEST(Leftovers, AJniEnvDoesNothingWithItsReferencesAndIds) {
  for (const bool checked : {false, true}) {
    const Kept old{TestVm({.checked = checked})};
    const TestVm next;
    JavaVM* java_vm = nullptr;
    EXPECT_EQ(old.env->GetJavaVM(&java_vm), JNI_ERR);
    EXPECT_EQ(old.env->MonitorEnter(old.text), JNI_ERR);
    EXPECT_EQ(old.env->CallIntMethod(old.text, old.length), 0);
    EXPECT_EQ(old.env->functions->CallDoubleMethod(old.env, old.text, old.length, 1.5), 0.0);
    EXPECT_EQ(old.env->AllocObject(old.type), nullptr);
    old.env->DeleteGlobalRef(old.text);
    const auto* slots = reinterpret_cast<void* const*>(old.env->functions);
    EXPECT_EQ(std::count(slots, slots + sizeof(JNINativeInterface_) / sizeof(void*), nullptr), 0);
  }
}

TEST(Leftovers, AnOldGlobalReferenceDeletesNothingOfANewRuntime) {
  const Kept old{TestVm()};
  const TestVm next;
  const Kept fresh(next);
  fresh.env->DeleteGlobalRef(old.text);
  EXPECT_EQ(Text(fresh.env, fresh.text), "old");
}

TEST(Leftovers, AThreadThatAttachesForEachCallbackIsRefusedOnceTheRuntimeGoes) {
  for (int round = 0; round < 5; ++round) {
    std::optional<TestVm> vm(std::in_place, Options{}, StubsNamed("call"));
    std::atomic<int> callbacks = 0;
    std::atomic<bool> is_deleted = false;
    const std::jthread poller([&, java_vm = vm->runtime->vm()] {
      void* env = nullptr;
      while (java_vm->AttachCurrentThread(&env, nullptr) == JNI_OK) {
        ++callbacks;
        java_vm->DetachCurrentThread();
      }
      while (!is_deleted) EXPECT_EQ(java_vm->AttachCurrentThread(&env, nullptr), JNI_ERR);
      EXPECT_EQ(java_vm->AttachCurrentThread(&env, nullptr), JNI_ERR);
    });
    Await([&] { return callbacks > 0; });
    vm.reset();
    is_deleted = true;
  }
}

TEST(Leftovers, ADaemonIsToldThatItIsDetachedAndCanEnd) {
  std::optional<TestVm> vm(std::in_place, Options{}, StubsNamed("call"));
  std::atomic<int> step = 0;
  const std::jthread daemon([&, java_vm = vm->runtime->vm()] {
    void* env = nullptr;
    EXPECT_EQ(java_vm->AttachCurrentThreadAsDaemon(&env, nullptr), JNI_OK);
    step = 1;
    SpinUntil([&] { return step == 2; });
    EXPECT_EQ(java_vm->GetEnv(&env, JNI_VERSION_1_6), JNI_EDETACHED);
    EXPECT_EQ(java_vm->AttachCurrentThread(&env, nullptr), JNI_ERR);
  });
  Await([&] { return step == 1; });
  vm.reset();
  step = 2;
}

}  // namespace
}  // namespace gangway::host
