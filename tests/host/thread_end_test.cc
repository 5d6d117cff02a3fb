// Threads that end, or are unwound, somewhere other than where they began.
#include <pthread.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <stdexcept>
#include <tuple>

#include "host_test.h"
#include "worker.h"

namespace gangway::host {
namespace {

// An attached thread that may never return from `body`.
class Mortal {
 public:
  Mortal(const TestVm& vm, const std::function<void(Thread&)>& body)
      : runner_([&vm, body] { body(*Must(vm.runtime->Attach("mortal"))); }) {}
  ~Mortal() {
    const ScopedNative waiting(*Thread::Current());
    if (runner_.joinable()) runner_.join();
  }

  void Cancel() { pthread_cancel(runner_.native_handle()); }
  void JoinWhileRunnable() { runner_.join(); }

 private:
  std::thread runner_;
};

void RunToItsEnd(const TestVm& vm, const std::function<void(Thread&)>& body) {
  const Mortal mortal(vm, body);
}

size_t AttachedThreads(const TestVm& vm) {
  return Must(vm.runtime->SuspendAll(vm.thread)).threads().size();
}

bool CanLock(Thread& thread, const GlobalRoot& monitor) {
  return thread.Lock(monitor.get()) && thread.Unlock(monitor.get()) &&
         monitor.get()->lock_word == 0;
}

GlobalRoot NewShared(const TestVm& vm, const char* type) {
  return Must(GlobalRoot::Create(*vm.runtime, vm.New(type)));
}

// Ends the thread that calls it.
void Quit(JNIEnv*, jobject) { pthread_exit(nullptr); }

enum class Ending : uint8_t { kExit, kCancel };
enum class Route : uint8_t { kDirect, kCall, kUpcall, kSynchronizedMethod };

class ThreadEnds : public testing::TestWithParam<std::tuple<const char*, Ending, Route>> {
 protected:
  static void End(JNIEnv* env, jobject receiver) {
    env->MonitorEnter(env->GetObjectClass(receiver));
    if (std::get<Ending>(GetParam()) == Ending::kExit) pthread_exit(nullptr);
    pthread_cancel(pthread_self());
    for (;;) pause();
  }

  void Enter(Thread& thread, const MethodRecord& native) {
    const Rooted receiver(thread, receiver_.get());
    auto direct = [&](Thread&, Arguments) {
      CallStub<void>(thread, native, receiver.get());
      return Value{};
    };
    switch (std::get<Route>(GetParam())) {
      case Route::kDirect: direct(thread, {}); break;
      case Route::kCall: thread.Call(native, {{.l = receiver.get()}}); break;
      case Route::kUpcall:
        vm_.RunNative(owner_, [&](JNIEnv* env) {
          jmethodID id = env->GetMethodID(env->FindClass(owner_.c_str()), "count", "()V");
          env->CallVoidMethod(env->NewLocalRef(handle_), id);
        });
        break;
      case Route::kSynchronizedMethod:
        thread.Call(vm_.Define({owner_, "managed", "()V", {.is_synchronized = true}}, direct),
                    {{.l = receiver.get()}});
    }
    ADD_FAILURE() << "the native returned";
  }

  const std::string owner_ = std::get<const char*>(GetParam());
  const TestVm vm_;
  const GlobalRoot receiver_ = NewShared(vm_, owner_.c_str());
  jobject handle_ = vm_.thread.env()->NewGlobalRef(vm_.thread.NewLocal(receiver_.get()));
};

TEST_P(ThreadEnds, InASynchronizedNativeItIsDetachedAndItsMonitorsAreFree) {
  const MethodRecord& native = vm_.Native(owner_ + ".count");
  vm_.runtime->Bind(native, reinterpret_cast<gangway_code>(End));
  for (int i = 0; i < 3; ++i) {
    const Mortal mortal(vm_, [&](Thread& thread) { Enter(thread, native); });
  }
  EXPECT_EQ(AttachedThreads(vm_), 1U);
  EXPECT_EQ(vm_.thread.Mirror(native.owner())->lock_word, 0U);
  EXPECT_TRUE(CanLock(vm_.thread, receiver_));
  vm_.Collect();
}

INSTANTIATE_TEST_SUITE_P(, ThreadEnds,
                         testing::Combine(testing::Values("t/Normal", "t/Fast"),
                                          testing::Values(Ending::kExit, Ending::kCancel),
                                          testing::Values(Route::kDirect, Route::kCall,
                                                          Route::kUpcall,
                                                          Route::kSynchronizedMethod)));

TEST(ThreadEnd, WakesWhoeverWaitsForItsMonitor) {
  TestVm vm;
  const GlobalRoot monitor = NewShared(vm, "t/Normal");
  std::atomic<bool> is_inside = false;
  const MethodRecord& native = vm.Bind("t/Normal.count", [&](JNIEnv*, jobject) {
    is_inside = true;
    for (;;) pause();
  });
  Mortal holder(vm, [&](Thread& thread) { CallStub<void>(thread, native, monitor.get()); });
  Await([&] { return is_inside.load(); });
  const uint32_t uncontended = monitor.get()->lock_word;
  const Mortal waiter(vm, [&](Thread& thread) { EXPECT_TRUE(CanLock(thread, monitor)); });
  SpinUntil([&] { return monitor.get()->lock_word != uncontended; });
  holder.Cancel();
}

TEST(ThreadEnd, ItsLockIdServesAgainOnlyAfterACollectionHasFreedItsMonitors) {
  const TestVm vm;
  const GlobalRoot monitor = NewShared(vm, "t/Normal");
  const GlobalRoot probe = NewShared(vm, "t/Normal");
  const MethodRecord& native = vm.Native("t/Normal.count");
  vm.runtime->Bind(native, reinterpret_cast<gangway_code>(Quit));
  auto next_id = [&] {
    uint32_t id = 0;
    RunToItsEnd(vm, [&](Thread& thread) {
      thread.Lock(probe.get());
      id = probe.get()->lock_word;
    });
    return id;
  };
  RunToItsEnd(vm, [&](Thread& thread) { CallStub<void>(thread, native, monitor.get()); });
  const uint32_t orphan = monitor.get()->lock_word;
  EXPECT_NE(next_id(), orphan);
  vm.Collect();
  EXPECT_EQ(monitor.get()->lock_word, 0U);
  EXPECT_EQ(next_id(), orphan);
}

TEST(ThreadEnd, OneThatWaitsForAMonitorCanBeCancelled) {
  TestVm vm;
  const GlobalRoot monitor = NewShared(vm, "t/Normal");
  const MethodRecord& native = vm.Bind("t/Normal.count", [](JNIEnv*, jobject) { FAIL(); });
  for (const bool is_direct : {false, true}) {
    ASSERT_TRUE(vm.thread.Lock(monitor.get()));
    const uint32_t uncontended = monitor.get()->lock_word;
    {
      Mortal waiter(vm, [&](Thread& thread) {
        if (is_direct) CallStub<void>(thread, native, monitor.get());
        thread.Call(native, {{.l = monitor.get()}});
      });
      SpinUntil([&] { return monitor.get()->lock_word != uncontended; });
      waiter.Cancel();
    }
    EXPECT_TRUE(vm.thread.Unlock(monitor.get()));
    EXPECT_TRUE(CanLock(vm.thread, monitor));
  }
}

TEST(ThreadEnd, ACollectorThatIsCancelledWhileItWaitsBlocksNoLaterPause) {
  const TestVm vm;
  Mortal collector(vm, [&](Thread&) {
    vm.RunNative("t/Normal", [](JNIEnv* env) {
      for (;;) env->DeleteLocalRef(env->NewByteArray(1 << 20));
    });
  });
  // This thread never polls, so the request waits. Only its flags show that it has been made.
  const auto* flags = reinterpret_cast<const std::atomic<uint8_t>*>(vm.thread.env() + 1);
  SpinUntil([&] { return *flags != 0; });
  collector.Cancel();
  collector.JoinWhileRunnable();
  EXPECT_EQ(*flags, 0);
  vm.Collect();
  EXPECT_EQ(vm.heap->collections(), 1U);
}

TEST(ThreadEnd, ACancellationWaitsWhileTheThreadIsParkedOrAttaching) {
  const TestVm vm;
  std::optional<Pause> pause;
  std::atomic<int> step = 0;
  {
    Mortal parked(vm, [&](Thread& thread) {
      step = 1;
      while (step == 1) thread.Poll();
      Must(vm.runtime->Detach());
      Must(vm.runtime->Attach());
      step = 3;
      pthread_testcancel();
      step = 4;
    });
    Await([&] { return step == 1; });
    pause.emplace(Must(vm.runtime->SuspendAll(vm.thread)));
    parked.Cancel();
    step = 2;
    pause.reset();
  }
  EXPECT_EQ(step, 3);
  EXPECT_EQ(AttachedThreads(vm), 1U);
}

TEST(ThreadEnd, EndsThePausesAndDropsTheRootsThatItLeftBehind) {
  const TestVm vm;
  std::optional<Pause> one;
  std::optional<Pause> all;
  alignas(Rooted) std::byte root[sizeof(Rooted)];
  RunToItsEnd(vm, [&](Thread& thread) {
    new (root) Rooted(thread, thread.NewString("never destroyed"));
    one.emplace(Must(vm.runtime->Suspend(thread, &vm.thread)));
    all.emplace(Must(vm.runtime->SuspendAll(thread)));
  });
  EXPECT_TRUE(all->threads().empty());
  EXPECT_EQ(AttachedThreads(vm), 1U);
}

TEST(ThreadEnd, InsideJniOnLoadLeavesTheLibraryToBeLoadedAgain) {
  const TestVm vm;
  int loads = 0;
  vm.Define({"t/Library", "onLoad", "()I", {.is_static = true}}, [&](Thread&, Arguments) {
    if (++loads == 1) pthread_exit(nullptr);
    return Value{.i = JNI_VERSION_1_6};
  });
  vm.Define({"t/Library", "onUnload", "()I", {.is_static = true}},
            [](Thread&, Arguments) { return Value{}; });
  RunToItsEnd(vm,
              [&](Thread& thread) { Must(vm.runtime->LoadLibrary(thread, GANGWAY_TEST_LIBRARY)); });
  Must(vm.runtime->LoadLibrary(vm.thread, GANGWAY_TEST_LIBRARY));
  EXPECT_EQ(loads, 2);
}

// It runs after the stub has been unwound, and before the runtime learns that the thread has ended.
struct Scribbler {
  ~Scribbler() {
    std::array<volatile uintptr_t, 2048> junk;
    for (volatile uintptr_t& word : junk) word = 0x1230;
    *step = 1;
    SpinUntil([&] { return *step == 2; });
    EXPECT_TRUE(std::ranges::all_of(junk, [](uintptr_t word) { return word == 0x1230; }));
  }
  std::atomic<int>* step;
};

TEST(ThreadEnd, ACollectionLeavesADeadStubFrameAlone) {
  const TestVm vm;
  const MethodRecord& native = vm.Native("t/Normal.echo");
  vm.runtime->Bind(native, reinterpret_cast<gangway_code>(Quit));
  std::atomic<int> step = 0;
  const Mortal mortal(vm, [&](Thread& thread) {
    thread_local const Scribbler scribbler = {&step};
    CallStub<Object*>(thread, native, thread.NewString("argument"));
  });
  Await([&] { return step == 1; });
  vm.Collect();
  step = 2;
}

TEST(ThreadEnd, ACollectionPassesOverWhatIsNoObjectInAStubFrame) {
  TestVm vm;
  std::atomic<int> step = 0;
  const MethodRecord& native = vm.Bind("t/Normal.echo", [&](JNIEnv*, jclass, uintptr_t* slot) {
    const uintptr_t junk = *slot += 8;
    step = 1;
    SpinUntil([&] { return step == 2; });
    EXPECT_EQ(*slot, junk);
    return jobject{};
  });
  const Mortal mortal(
      vm, [&](Thread& thread) { CallStub<Object*>(thread, native, thread.NewString("argument")); });
  Await([&] { return step == 1; });
  vm.Collect();
  step = 2;
}

TEST(ThreadEnd, ManyEndWhileAnotherCollects) {
  const TestVm vm;
  const GlobalRoot receiver = NewShared(vm, "t/Normal");
  const MethodRecord& native = vm.Native("t/Normal.count");
  vm.runtime->Bind(native, reinterpret_cast<gangway_code>(Quit));
  const Worker collector(vm, "collector", [&](Worker&) { vm.Collect(); });
  for (int i = 0; i < 60; ++i) {
    const Mortal mortal(vm, [&](Thread& thread) {
      if (i % 2 == 0) CallStub<void>(thread, native, receiver.get());
      thread.Call(native, {{.l = receiver.get()}});
    });
  }
  EXPECT_TRUE(CanLock(vm.thread, receiver));
  EXPECT_EQ(AttachedThreads(vm), 2U);
}

// As when a signal handler throws, to stop a native that has run too long.
TEST(Unwinding, AnExceptionThroughAStubLeavesTheThreadRunnableAndTheMonitorAsItWas) {
  TestVm vm;
  const GlobalRoot monitor = NewShared(vm, "t/Normal");
  const MethodRecord& native = vm.Bind("t/Normal.count", [](JNIEnv* env, jobject receiver) {
    env->NewLocalRef(receiver);
    throw std::runtime_error("stop");
  });
  ASSERT_TRUE(vm.thread.Lock(monitor.get()));
  EXPECT_THROW(vm.thread.Call(native, {{.l = monitor.get()}}), std::runtime_error);
  EXPECT_TRUE(vm.thread.is_runnable());
  EXPECT_TRUE(vm.thread.Unlock(monitor.get()));
  EXPECT_EQ(monitor.get()->lock_word, 0U);
}

TEST(Unwinding, AnExceptionFromTheEmbeddersFunctionsLeavesNobodyWaiting) {
  const TestVm vm({.on_attach = [](Thread& thread) {
    if (thread.name() == "unwanted") throw std::runtime_error("refused");
  }});
  std::jthread([&] {
    EXPECT_THROW(static_cast<void>(vm.runtime->Attach("unwanted")), std::runtime_error);
  }).join();
  Worker blocked(vm, "blocked", [&](Worker& w) { w.Block(vm, "t/Normal"); });
  blocked.AwaitBlocked();
  Worker polling(vm, "polling", [](Worker&) { Thread::Current()->Poll(); });
  for (const char* subject : {"main", "blocked", "polling"}) {
    auto checkpoint = [&](Thread& thread) {
      if (thread.name() == subject) throw std::runtime_error("stop");
    };
    EXPECT_THROW(static_cast<void>(vm.runtime->RunCheckpoint(vm.thread, checkpoint)),
                 std::runtime_error);
  }
  blocked.is_done = true;
  Await([&] { return blocked.steps == 1; });
}

class Fibre {
 public:
  explicit Fibre(std::function<void(Fibre&)> body) : body_(std::move(body)), stack_(512 << 10) {
    getcontext(&own_);
    own_.uc_stack = {.ss_sp = stack_.data(), .ss_size = stack_.size()};
    own_.uc_link = &caller_;
    makecontext(
        &own_, [] { resumed_->body_(*resumed_); }, 0);
  }

  void Resume() {
    resumed_ = this;
    swapcontext(&caller_, &own_);
  }
  void Yield() { swapcontext(&own_, &caller_); }

 private:
  static inline Fibre* resumed_ = nullptr;
  std::function<void(Fibre&)> body_;
  std::vector<std::byte> stack_;
  ucontext_t own_{};
  ucontext_t caller_{};
};

// Starts two fibres, and lets the first end first.
void Interleave(const TestVm& vm, const std::function<void(Fibre&)>& body) {
  Fibre first(body);
  Fibre second(body);
  for (Fibre* fibre : {&first, &second, &first, &second}) {
    fibre->Resume();
    vm.Collect();
  }
}

TEST(Fibres, TheyCallNativesAndKeepRootsOverAYield) {
  TestVm vm;
  const MethodRecord& echo = vm.Bind("t/Normal.echo", [](JNIEnv*, jclass, jobject o) { return o; });
  Lines seen;
  Interleave(vm, [&](Fibre& fibre) {
    const Rooted text(vm.thread, vm.thread.NewString("kept"));
    fibre.Yield();
    seen.push_back(vm.runtime->Text(vm.thread.Call(echo, {{.l = text.get()}}).l));
  });
  EXPECT_EQ(seen, (Lines{"kept", "kept"}));
}

TEST(FibresDeathTest, YieldingInsideACallIsNamed) {
  const TestVm vm;
  auto body = [&](Fibre& fibre) {
    vm.thread.Call(vm.Define({"t/Fibre", "yield", "()V", {.is_static = true}},
                             [&](Thread&, Arguments) { return fibre.Yield(), Value{}; }));
  };
  EXPECT_DEATH(Interleave(vm, body), "a fibre must not yield inside a call");
}

}  // namespace
}  // namespace gangway::host
