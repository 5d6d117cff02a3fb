// Attaching, suspending, checkpoints, contended monitors and shutting down.
#include <sys/syscall.h>

#include <csignal>
#include <latch>
#include <list>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "host_test.h"
#include "worker.h"

namespace {

std::atomic<bool> refuses_membarrier = false;
std::atomic<int> membarriers = 0;

}  // namespace

// The linker sends the runtime's system calls here, since qemu has no seccomp to refuse them with.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" long __real_syscall(long number, ...);
extern "C" long __wrap_syscall(long number, long a, long b, long c, long d) {
  if (number == SYS_membarrier) {
    ++membarriers;
    if (refuses_membarrier) return errno = EPERM, -1;
  }
  return __real_syscall(number, a, b, c, d, 0, 0);
}
// NOLINTEND(bugprone-reserved-identifier)

namespace gangway::host {
namespace {

class Safepoints : public testing::TestWithParam<const char*> {
 protected:
  // Its only safepoint is the suspend check in a fast stub.
  Worker Busy(const char* name) {
    return {vm_, name, [this](Worker& w) { CallStub<jint>(*w.thread, yield_); }};
  }

  Worker Blocked(const char* name) {
    return {vm_, name, [this](Worker& w) { w.Block(vm_, "t/Normal"); }};
  }

  TestVm vm_{{}, StubsNamed(GetParam())};
  Runtime& runtime_ = *vm_.runtime;
  Thread& thread_ = vm_.thread;
  const MethodRecord& yield_ = vm_.Bind("t/Fast.get()I", [](JNIEnv*, jclass) {
    std::this_thread::yield();
    return 0;
  });
};

TEST_P(Safepoints, ANormalNativeIsNotWaitedForAndCannotReturnDuringThePause) {
  Worker worker = Blocked("blocked");
  worker.AwaitBlocked();
  {
    const Pause pause = Must(runtime_.SuspendAll(thread_));
    EXPECT_EQ(pause.threads().size(), 2U);
    worker.is_done = true;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    EXPECT_EQ(worker.steps, 0);
  }
  Await([&] { return worker.steps == 1; });
}

TEST_P(Safepoints, SuspendingOneLeavesTheOthersRunningAndRequestsNest) {
  const Worker target = Busy("target");
  const Worker other = Busy("other");
  {
    std::optional<Pause> first = Must(runtime_.Suspend(thread_, target.thread));
    const int steps = target.steps;
    const Pause second = Must(runtime_.Suspend(thread_, target.thread));
    first.reset();
    vm_.Collect();
    other.AwaitSteps(20);
    EXPECT_EQ(target.steps, steps);
  }
  target.AwaitSteps(1);
  EXPECT_EQ(ErrorOf(runtime_.Suspend(thread_, &thread_)), "a thread cannot suspend itself");
}

TEST_P(Safepoints, ThreadsThatSuspendEachOtherTakeTurns) {
  std::atomic<int> holders = 0;
  auto hold = [&](Thread& self, const Thread* other) {
    const Pause pause = Must(runtime_.Suspend(self, other));
    EXPECT_EQ(++holders, 1);
    --holders;
  };
  const Worker rival(vm_, "rival", [&](Worker& w) { hold(*w.thread, &thread_); });
  for (int i = 0; i < 20 || rival.steps < 20; ++i) hold(thread_, rival.thread);
}

TEST_P(Safepoints, AThreadThatAttachesDuringAPauseWaitsForItsEnd) {
  std::optional<Pause> pause = Must(runtime_.SuspendAll(thread_));
  std::atomic<bool> is_attached = false;
  const std::jthread late([&] { is_attached = static_cast<bool>(runtime_.Attach()); });
  // A nested pause lists it once it has registered.
  SpinUntil([&] { return Must(runtime_.SuspendAll(thread_)).threads().size() == 2; });
  vm_.Collect();
  EXPECT_FALSE(is_attached);
  pause.reset();
  Await([&] { return is_attached.load(); });
}

TEST_P(Safepoints, ACheckpointRunsOnceForEachThread) {
  const Worker busy = Busy("busy");
  const Worker blocked = Blocked("blocked");
  blocked.AwaitBlocked();
  std::mutex mutex;
  std::map<std::string, std::string> runners;
  Must(runtime_.RunCheckpoint(thread_, [&](Thread& subject) {
    EXPECT_CONTAINS(ErrorOf(runtime_.SuspendAll(*Thread::Current())), "outside a checkpoint");
    const std::lock_guard lock(mutex);
    runners[subject.name()] += Thread::Current()->name();
  }));
  EXPECT_EQ(runners, (decltype(runners){{"main", "main"}, {"busy", "busy"}, {"blocked", "main"}}));
}

TEST_P(Safepoints, ResumingAThreadDoesNotCancelItsCheckpoint) {
  const Worker busy = Busy("busy");
  std::optional<Pause> pause = Must(runtime_.Suspend(thread_, busy.thread));
  std::atomic<int> runs = 0;
  Must(runtime_.RunCheckpoint(thread_, [&](Thread& subject) {
    if (&subject == &thread_) pause.reset();
    ++runs;
  }));
  ASSERT_EQ(runs, 2);
  busy.AwaitSteps(1);
}

TEST_P(Safepoints, AThreadThatWaitsForAMonitorHoldsUpNoPause) {
  const Rooted monitor(thread_, vm_.New("t/Fast"));
  const GlobalRoot shared = Must(GlobalRoot::Create(runtime_, monitor.get()));
  const MethodRecord& locked = vm_.Bind("t/Fast.locked()V", [](JNIEnv*, jobject) {});
  ASSERT_TRUE(thread_.Lock(monitor.get()));
  const uint32_t uncontended = monitor.get()->lock_word;
  {
    const Worker waiter(vm_, "waiter",
                        [&](Worker& w) { CallStub<void>(*w.thread, locked, shared.get()); });
    SpinUntil([&] { return monitor.get()->lock_word != uncontended; });
    vm_.Collect();
    EXPECT_EQ(waiter.steps, 0);
    EXPECT_TRUE(thread_.Unlock(monitor.get()));
  }
  EXPECT_EQ(monitor.get()->lock_word, 0U);
}

INSTANTIATE_TEST_SUITE_P(, Safepoints,
                         testing::Values("membarrier", "fence", "cas", "call", "generic"),
                         [](const auto& test) { return test.param; });

TEST(Threads, ATimeOutNamesTheThreadAndItsNativeAndLeavesNobodySuspended) {
  const TestVm vm({.suspend_timeout = std::chrono::milliseconds(5)}, StubsNamed("call"));
  Worker slow(vm, "slow", [&](Worker& w) { w.Block(vm, "t/Fast"); });
  slow.AwaitBlocked();
  const char* message =
      "no safepoint was reached in 5 ms by thread 'slow' in static fast t/Fast.run()V";
  EXPECT_EQ(ErrorOf(vm.runtime->SuspendAll(vm.thread)), message);
  EXPECT_EQ(ErrorOf(vm.runtime->Suspend(vm.thread, slow.thread)), message);
  EXPECT_EQ(ErrorOf(vm.runtime->RunCheckpoint(vm.thread, [](Thread&) {})), message);
  slow.is_done = true;
  Await([&] { return slow.steps == 1; });
}

TEST(Threads, AttachingGivesStackBoundsAndASignalStackAndRunsTheEmbeddersHooks) {
  Lines log;
  const TestVm vm({.on_attach = [&](Thread& t) { log.push_back("+" + t.name()); },
                   .on_detach = [&](Thread& t) { log.push_back("-" + t.name()); }});
  std::jthread([&] {
    auto has_signal_stack = [] {
      stack_t stack{};
      return sigaltstack(nullptr, &stack) == 0 && !(stack.ss_flags & SS_DISABLE);
    };
    const bool had_one = has_signal_stack();
    EXPECT_EQ(ErrorOf(vm.runtime->Detach()), "this thread is not attached");
    Thread& thread = *Must(vm.runtime->Attach("own"));
    EXPECT_CONTAINS(ErrorOf(vm.runtime->Attach()), "already attached, as 'own'");
    EXPECT_GT(__builtin_frame_address(0), static_cast<const void*>(thread.stack().data()));
    EXPECT_LT(__builtin_frame_address(0), static_cast<const void*>(&thread.stack().back()));
    EXPECT_TRUE(has_signal_stack());
    Must(vm.runtime->Detach());
    EXPECT_EQ(has_signal_stack(), had_one);
    EXPECT_EQ(Thread::Current(), nullptr);
  }).join();
  EXPECT_EQ(log, (Lines{"+main", "+own", "-own"}));
}

TEST(Threads, OneThatEndsWhileAttachedIsDetachedAndReleasesItsMonitors) {
  const TestVm vm;
  Object* monitor = vm.New("t/Fast");
  std::jthread([&] { EXPECT_TRUE(Must(vm.runtime->Attach())->Lock(monitor)); }).join();
  EXPECT_EQ(monitor->lock_word, 0U);
  EXPECT_EQ(Must(vm.runtime->SuspendAll(vm.thread)).threads().size(), 1U);
}

// There are more threads than the table has shards, and each needs more than one chunk.
TEST(Threads, GlobalReferencesOfManyFollowTheirObjectsAndAnotherThreadMayDeleteThem) {
  constexpr int kThreads = 10;
  constexpr int kEach = 4100;
  const TestVm vm;
  std::array<std::vector<jobject>, kThreads> handles;
  {
    std::list<Worker> workers;
    for (int i = 0; i < kThreads; ++i) {
      workers.emplace_back(vm, "maker", [&, i](Worker& worker) {
        vm.RunNative("t/Normal", [&](JNIEnv* env) {
          jobject array = env->NewIntArray(i);
          for (int made = 0; made < kEach; ++made) handles[i].push_back(env->NewGlobalRef(array));
        });
        worker.Block(vm, "t/Normal");
      });
    }
  }
  vm.Collect();
  vm.RunNative("t/Normal", [&](JNIEnv* env) {
    for (int i = 0; i < kThreads; ++i) {
      ASSERT_EQ(handles[i].size(), size_t{kEach});
      for (jobject handle : handles[i]) {
        ASSERT_EQ(env->GetArrayLength(static_cast<jarray>(handle)), i);
        env->DeleteGlobalRef(handle);
        ASSERT_EQ(env->GetObjectRefType(handle), JNIInvalidRefType);
      }
    }
  });
}

#if UINTPTR_MAX == UINT32_MAX  // Elsewhere the limit is 16 times as much.
TEST(Threads, OneMayHaveAllTheGlobalReferences) {
  const TestVm vm;
  vm.RunNative("t/Normal", [&](JNIEnv* env) {
    jobject array = env->NewIntArray(1);
    jobject first = env->NewGlobalRef(array);
    int count = 1;
    while (env->NewGlobalRef(array)) ++count;
    EXPECT_EQ(count, 1 << 20);
    EXPECT_CONTAINS(TakeException(env), "OutOfMemoryError");
    env->DeleteGlobalRef(first);
    EXPECT_NE(env->NewGlobalRef(array), nullptr);
  });
}
#endif

TEST(Threads, JavaVmAttachesDetachesAndFindsTheEnv) {
  const TestVm vm;
  JavaVM* java_vm = vm.runtime->vm();
  vm.RunNative("t/Normal", [&](JNIEnv*) { EXPECT_EQ(java_vm->DetachCurrentThread(), JNI_ERR); });
  std::jthread([&] {
    void* env = nullptr;
    void* again = nullptr;
    EXPECT_EQ(java_vm->GetEnv(&env, JNI_VERSION_1_6), JNI_EDETACHED);
    JavaVMAttachArgs arguments = {0x7f0000, const_cast<char*>("pool"), nullptr};
    EXPECT_EQ(java_vm->AttachCurrentThread(&env, &arguments), JNI_EVERSION);
    arguments.version = JNI_VERSION_1_6;
    ASSERT_EQ(java_vm->AttachCurrentThreadAsDaemon(&env, &arguments), JNI_OK);
    EXPECT_EQ(java_vm->AttachCurrentThread(&again, nullptr), JNI_OK);
    EXPECT_EQ(again, env);
    EXPECT_EQ(java_vm->GetEnv(&again, 0x7f0000), JNI_EVERSION);
    Thread& thread = Thread::Of(static_cast<JNIEnv*>(env));
    EXPECT_EQ(Text(thread.env(), thread.env()->NewStringUTF("works")), "works");
    EXPECT_EQ(thread.name(), "pool");
    EXPECT_TRUE(thread.is_daemon());
    EXPECT_FALSE(thread.is_runnable());
    EXPECT_EQ(java_vm->DetachCurrentThread(), JNI_OK);
    EXPECT_EQ(java_vm->GetEnv(&env, JNI_VERSION_1_6), JNI_EDETACHED);
  });
}

TEST(Threads, ShutdownWaitsForThreadsAndRefusesNewOnes) {
  const TestVm vm;
  std::atomic<int> step = 0;
  const std::jthread last([&] {
    Must(vm.runtime->Attach());
    step = 1;
    std::jthread([&] {
      while (vm.runtime->Attach()) Must(vm.runtime->Detach());
      EXPECT_EQ(ErrorOf(vm.runtime->Attach()), "the runtime is shutting down");
      void* env = nullptr;
      EXPECT_EQ(vm.runtime->vm()->AttachCurrentThread(&env, nullptr), JNI_ERR);
    }).join();
    step = 2;
  });
  Await([&] { return step != 0; });
  EXPECT_EQ(vm.runtime->vm()->DestroyJavaVM(), JNI_OK);
  EXPECT_EQ(step, 2);
}

TEST(Threads, ShutdownStopsDaemonsWithoutWaitingForThem) {
  static std::atomic<int> step;
  step = 0;
  {
    const TestVm vm({}, StubsNamed("call"));
    std::thread([&vm] {
      Must(vm.runtime->Attach("daemon", true));
      vm.RunNative("t/Normal", [](JNIEnv* env) {
        step = 1;
        SpinUntil([] { return step == 2; });
        step = 3;
        env->NewStringUTF("the runtime has been deleted");
        step = 4;
      });
    }).detach();
    Await([] { return step == 1; });
  }
  step = 2;
  SpinUntil([] { return step >= 3; });
  std::this_thread::sleep_for(std::chrono::milliseconds(10));
  EXPECT_EQ(step, 3);
}

int MembarriersInAPause(const char* stubs) {
  const TestVm vm({}, StubsNamed(stubs));
  const Worker worker(vm, "blocked", [&](Worker& w) { w.Block(vm, "t/Normal"); });
  worker.AwaitBlocked();
  membarriers = 0;
  vm.Collect();
  return membarriers;
}

TEST(Membarrier, APauseCallsItToSuspendAndToResume) {
  EXPECT_EQ(MembarriersInAPause("membarrier"), 2);
}

TEST(Membarrier, ThreadsThatFillTheHeapTogetherShareOnePause) {
  constexpr int kThreads = 16;
  const TestVm vm({}, StubsNamed("membarrier"), {.collect_after = 64 << 10});
  const Class& bytes = vm.ClassNamed("[B");
  std::latch attached(kThreads);
  membarriers = 0;
  {
    const ScopedNative waiting(vm.thread);
    std::vector<std::jthread> threads(kThreads);
    for (std::jthread& runner : threads) {
      runner = std::jthread([&] {
        Thread& thread = *Must(vm.runtime->Attach());
        {
          const ScopedNative starting(thread);
          attached.arrive_and_wait();
        }
        while (vm.heap->collections() < 10) thread.NewArray(bytes, 8 << 10);
      });
    }
  }
  EXPECT_EQ(membarriers, 2 * vm.heap->collections());
}

TEST(Membarrier, WhereItIsRefusedStartUpSaysWhatWorks) {
  refuses_membarrier = true;
  EXPECT_EQ(ErrorOf(Runtime::Create()),
            "this system refuses membarrier (Operation not permitted): set Options::transition to "
            "Transition::kFence, and generate stubs with `gangway gen --profile host --transition "
            "fence`");
  EXPECT_EQ(MembarriersInAPause("fence"), 0);
  EXPECT_EQ(MembarriersInAPause("cas"), 0);
  refuses_membarrier = false;
}

}  // namespace
}  // namespace gangway::host
