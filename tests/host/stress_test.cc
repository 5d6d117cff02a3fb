// Usage: host_stress_test membarrier|fence|cas|call CALLS PAUSES
// Eight threads make every kind of call while two others suspend them and collect. It aborts if a
// thread runs managed code during a pause or meets a stale reference, and hangs on a deadlock.
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <latch>
#include <random>
#include <thread>

#include "test_vm.h"

namespace gangway::host {
namespace {

constexpr int kCallers = 8;
constexpr int kPausers = 2;
constexpr int kBatch = 16;  // Calls between two looks at the shared count.
constexpr auto kRelaxed = std::memory_order_relaxed;

void Require(bool condition, const char* fault) {
  if (!condition) Die(fault);
}

// What the checks share is relaxed, so that it adds no ordering that the runtime lacks.
class Stress {
 public:
  Stress(const Stubs& stubs, int64_t calls, int64_t pauses)
      : vm_({}, stubs), call_goal_(calls), pause_goal_(pauses) {
    vm_.Define({"t/Managed", "copy", "([I)[I", {.is_static = true}},
               [this](Thread& thread, std::span<Value> arguments) {
                 CheckRunning();
                 Object* copy = thread.NewArray(int_array_, 1);
                 Stamp(copy) = Stamp(arguments[0].l);
                 return Value{.l = copy};
               });
  }

  void Run() {
    {
      const ScopedNative waiting(vm_.thread);
      std::vector<std::jthread> threads;
      threads.reserve(kCallers + kPausers);
      for (int i = 0; i < kCallers; ++i) threads.emplace_back(&Stress::MakeCalls, this, i);
      for (int i = 0; i < kPausers; ++i) threads.emplace_back(&Stress::MakePauses, this, i);
    }
    for (const Natives& natives : natives_) {
      Require(natives.counted == natives.counts_asked, "a monitor let two threads in");
      Require(natives.monitor.get()->lock_word == 0, "a monitor was left locked");
    }
    std::printf("%" PRId64 " calls, %" PRId64 " pauses, %" PRIu64 " collections\n", calls_.load(),
                pauses_.load(), vm_.heap->collections());
  }

 private:
  // Those of t/Normal or of t/Fast.
  struct Natives {
    const MethodRecord &echo, &upcall, &count, &fail;
    GlobalRoot monitor;
    std::atomic<int64_t> counted = 0;
    std::atomic<int64_t> counts_asked = 0;
  };

  template <int kIndex>
  Natives BindNatives(const std::string& owner) {
    auto echo = [this](JNIEnv* env, jclass, jobject object) {
      if (Thread::Of(env).is_runnable()) CheckRunning();
      return object;
    };
    auto upcall = [](JNIEnv* env, jobject, jobject array, jint, jobject, jlong, jobject) {
      jclass type = env->FindClass("t/Managed");
      jobject global = env->NewGlobalRef(array);
      env->ReleasePrimitiveArrayCritical(
          static_cast<jarray>(array),
          env->GetPrimitiveArrayCritical(static_cast<jarray>(global), nullptr), 0);
      env->DeleteGlobalRef(global);
      return env->CallStaticObjectMethod(type, env->GetStaticMethodID(type, "copy", "([I)[I"),
                                         array);
    };
    auto count = [this](JNIEnv* env, jobject) {
      const int64_t before = natives_[kIndex].counted.load(kRelaxed);
      env->ExceptionCheck();  // A safepoint, in a normal native.
      natives_[kIndex].counted.store(before + 1, kRelaxed);
    };
    auto fail = [](JNIEnv* env, jobject) {
      env->ThrowNew(env->FindClass("java/lang/Error"), "thrown");
      return reinterpret_cast<jobject>(0x10);
    };
    return {vm_.Bind(owner + ".echo", echo), vm_.Bind(owner + ".roots", upcall),
            vm_.Bind(owner + ".count", count), vm_.Bind(owner + ".locked()L", fail),
            Must(GlobalRoot::Create(*vm_.runtime, vm_.New(owner)))};
  }

  void CheckRunning() const { Require(!is_paused_.load(kRelaxed), "managed code ran in a pause"); }
  int32_t& Stamp(Object* array) const { return *reinterpret_cast<int32_t*>(vm_.heap->Data(array)); }

  void MakeCall(Thread& thread, Rooted& array, uint32_t random) {
    Natives& natives = natives_[random % 2];
    const int32_t stamp = ++Stamp(array.get());
    const uint32_t choice = random / 2 % 64;
    if (choice < 44) {
      Object* result = CallStub<Object*>(thread, natives.echo, array.get());
      Require(result == array.get(), "a call returned a stale reference");
    } else if (choice < 54) {
      Require(CallStub<double>(thread, add_, 1, jlong{2}, 3.0F, 4.0) == 10, "a wrong sum");
    } else if (choice < 59) {
      natives.counts_asked.fetch_add(1, kRelaxed);
      CallStub<void>(thread, natives.count, natives.monitor.get());
    } else if (choice < 63) {
      Object* const a = array.get();
      array.slot() =
          CallStub<Object*>(thread, natives.upcall, natives.monitor.get(), a, 0, a, jlong{}, a);
    } else {
      std::string caught;
      thread.Try([&] { CallStub<Object*>(thread, natives.fail, natives.monitor.get()); },
                 {{nullptr, [&](Object*& error) { caught = vm_.runtime->Describe(error); }}});
      Require(caught == "java.lang.Error: thrown", "an exception was lost");
    }
    CheckRunning();
    Require(Stamp(array.get()) == stamp, "a root is stale");
  }

  // Callers and pausers keep pace with each other, so that the pauses are spread over the calls.
  double CallsAhead() const {
    return calls_.load(kRelaxed) - static_cast<double>(pauses_.load(kRelaxed)) * CallsPerPause();
  }
  double CallsPerPause() const { return static_cast<double>(call_goal_) / pause_goal_; }

  void MakeCalls(int index) {
    Thread& thread = *Must(vm_.runtime->Attach());
    Rooted array(thread, thread.NewArray(int_array_, 1));
    callers_[index] = &thread;
    {
      const ScopedNative waiting(thread);
      started_.arrive_and_wait();
    }
    std::minstd_rand random(index + 1);
    while (pausers_left_.load(kRelaxed) > 0 || calls_.load(kRelaxed) < call_goal_) {
      for (int i = 0; i < kBatch; ++i) {
        MakeCall(thread, array, random());
        Require(!is_held_[index].load(kRelaxed), "a suspended thread ran");
      }
      calls_.fetch_add(kBatch, kRelaxed);
      if (CallsAhead() > CallsPerPause()) std::this_thread::yield();
    }
  }

  void PauseAndCollect(Thread& thread) {
    const Pause pause = Must(vm_.runtime->SuspendAll(thread));
    Require(!is_paused_.exchange(true, kRelaxed), "two pauses overlap");
    vm_.Collect();
    is_paused_.store(false, kRelaxed);
    pauses_.fetch_add(1, kRelaxed);
  }

  void CheckRoots(Thread& subject) const {
    subject.WalkStack([&](const StackFrame& frame) {
      for (Object** root : frame.roots) {
        Require(!*root || vm_.heap->IsObject(*root), "a frame's root is no object");
      }
      return true;
    });
  }

  void SuspendOne(Thread& thread, size_t index) {
    const Pause pause = Must(vm_.runtime->Suspend(thread, callers_[index]));
    is_held_[index].fetch_add(1, kRelaxed);
    CheckRoots(*callers_[index]);
    thread.Poll();
    is_held_[index].fetch_sub(1, kRelaxed);
  }

  void SwitchHooks(bool on) {
    auto entry = [this](Thread&, const MethodRecord&) { CheckRunning(); };
    auto exit = [](Thread& thread, const MethodRecord&, const Value&) { thread.Poll(); };
    vm_.runtime->SetHooks(on ? Hooks{entry, exit} : Hooks{});
  }

  void MakePauses(int index) {
    started_.wait();
    Thread& thread = *Must(vm_.runtime->Attach());
    std::minstd_rand random(index + 100);
    while (pauses_.load(kRelaxed) < pause_goal_) {
      {
        const ScopedNative waiting(thread);
        while (CallsAhead() < 0) std::this_thread::yield();
      }
      PauseAndCollect(thread);
      const uint32_t choice = random() % 8;
      if (choice == 0) SuspendOne(thread, random() % kCallers);
      if (choice == 1) Must(vm_.runtime->RunCheckpoint(thread, [&](Thread& t) { CheckRoots(t); }));
      if (choice == 2) SwitchHooks(random() % 4 == 0);
    }
    --pausers_left_;
  }

  TestVm vm_;
  const int64_t call_goal_;
  const int64_t pause_goal_;
  const Class& int_array_ = vm_.ClassNamed("[I");
  const MethodRecord& add_ =
      vm_.Bind("t/Critical.add", [this](jint i, jlong j, jfloat f, jdouble d) {
        CheckRunning();
        return static_cast<double>(i + j) + f + d;
      });
  Natives natives_[2] = {BindNatives<0>("t/Normal"), BindNatives<1>("t/Fast")};

  std::latch started_{kCallers};
  std::array<Thread*, kCallers> callers_{};
  std::array<std::atomic<int>, kCallers> is_held_{};
  std::atomic<bool> is_paused_ = false;
  std::atomic<int> pausers_left_ = kPausers;
  std::atomic<int64_t> calls_ = 0;
  std::atomic<int64_t> pauses_ = 0;
};

}  // namespace
}  // namespace gangway::host

int main(int argc, char** argv) {
  const int64_t calls = argc == 4 ? std::stoll(argv[2]) : 0;
  const int64_t pauses = argc == 4 ? std::stoll(argv[3]) : 0;
  if (calls <= 0 || pauses <= 0) {
    std::fprintf(stderr, "Usage: %s membarrier|fence|cas|call CALLS PAUSES\n", argv[0]);
    return 2;
  }
  gangway::host::Stress(gangway::host::StubsNamed(argv[1]), calls, pauses).Run();
}
