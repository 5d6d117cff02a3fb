// C calls the runtime back, through the upcalls of a generated object.
#include <pthread.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <stdexcept>

#include "c_test.h"
#include "worker.h"

namespace gangway::host {
namespace {

class Upcalls : public CTest {
 protected:
  void BindStep(UpcallHandler<int32_t, int32_t> handler) {
    Must(BindUpcall(*vm_->runtime, table_, step_, std::move(handler)));
  }

  // The runtime has never heard of it.
  void OnNewThread(const std::function<void()>& body) {
    const ScopedNative waiting(thread_);
    std::thread(body).join();
  }

  size_t AttachedThreads() {
    return Must(vm_->runtime->SuspendAll(*Thread::Current())).threads().size();
  }

  int32_t (*const step_)(int32_t) = UpcallNamed<int32_t(int32_t)>("step");
};

TEST_P(Upcalls, ValuesOfEveryClassArriveAndReturn) {
  auto* mixed = UpcallNamed<Point(int8_t, Point, float, uint64_t, Large)>("mixed");
  auto* narrow = UpcallNamed<int8_t(uint16_t)>("narrow");
  Must(
      BindUpcall(*vm_->runtime, table_, mixed,
                 [](Thread&, int8_t b, Point p, float f, uint64_t u, Large large) {
                   return Point{p.x * b + f, p.y + static_cast<double>((u >> 32) + large.words[4])};
                 }));
  Must(BindUpcall(*vm_->runtime, table_, narrow, [](Thread&, uint16_t u) { return -(u >> 12); }));
  InC("run", [&] {
    const Point result = mixed(-2, {3, 4}, 0.5, uint64_t{10} << 32, {{1, 2, 3, 4, 100}});
    EXPECT_EQ(std::pair(result.x, result.y), std::pair(-5.5, 114.0));
    EXPECT_EQ(narrow(0xf000), -15);
    EXPECT_EQ(UpcallNamed<int32_t()>("unbound")(), 0);
  });
}

TEST_P(Upcalls, TheThreadIsRunnableInsideAndGoesBackToTheStateThatItCameFrom) {
  BindStep([&](Thread& thread, int32_t n) {
    vm_->Collect();
    return &thread == &thread_ && thread.is_runnable() ? n + 1 : -1;
  });
  for (const std::string caller : {"run", "run_fast"}) {
    InC(caller.c_str(), [&] {
      EXPECT_EQ(step_(1) + step_(2), 5);
      EXPECT_EQ(thread_.is_runnable(), caller == "run_fast");
    });
  }
  EXPECT_EQ(step_(7), 8);
}

TEST_P(Upcalls, ANewThreadAttachesOnceAndDetachesWhenItEnds) {
  std::vector<Thread*> seen;
  BindStep([&](Thread& thread, int32_t) {
    seen.push_back(&thread);
    return thread.is_daemon() && thread.NewString("works") ? AttachedThreads() : 0;
  });
  OnNewThread([&] {
    EXPECT_EQ(step_(0) + step_(0), 4);
    EXPECT_FALSE(Thread::Current()->is_runnable());
    EXPECT_EQ(vm_->runtime->vm()->DetachCurrentThread(), JNI_OK);
    EXPECT_EQ(step_(0), 2);
  });
  ASSERT_EQ(seen.size(), 3U);
  EXPECT_EQ(seen[0], seen[1]);
  EXPECT_NE(seen[1], seen[2]);
  EXPECT_EQ(AttachedThreads(), 1U);
}

TEST_P(Upcalls, AHandlerWaitsForTheEndOfAPause) {
  std::atomic<int> runs = 0;
  BindStep([&](Thread&, int32_t) { return ++runs; });
  std::atomic<bool> is_paused = false;
  std::atomic<int> callers = 0;
  auto call = [&] {
    SpinUntil([&] { return is_paused.load(); });
    ++callers;
    step_(0);
  };
  const std::jthread known([&] {
    step_(0);
    call();
  });
  const std::jthread unknown(call);
  Await([&] { return runs == 1; });
  {
    const Pause pause = Must(vm_->runtime->SuspendAll(thread_));
    is_paused = true;
    SpinUntil([&] { return callers == 2; });
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    vm_->Collect();
    EXPECT_EQ(runs, 1);
  }
  Await([&] { return runs == 3; });
}

TEST_P(Upcalls, TheyNestAThousandDeepAndTheCollectorSeesEveryLevel) {
  const MethodRecord& echo = vm_->Bind("t/Normal.echo", [&](JNIEnv* env, jclass, jobject text) {
    jobject local = env->NewLocalRef(text);
    const int depth = std::stoi(Text(env, text));
    EXPECT_EQ(step_(depth + 1), 1000);
    EXPECT_EQ(Text(env, local), Text(env, text));
    return text;
  });
  BindStep([&](Thread& thread, int32_t depth) {
    int natives = 0;
    if (depth == 1000) {
      vm_->Collect();
      thread.WalkStack([&](const StackFrame& frame) { return (natives += frame.method == &echo); });
      return natives;
    }
    Object* text = CallStub<Object*>(thread, echo, thread.NewString(std::to_string(depth)));
    return vm_->runtime->Text(text) == std::to_string(depth) ? 1000 : 0;
  });
  EXPECT_EQ(step_(0), 1000);
}

TEST_P(Upcalls, AnExceptionUnwindsNoCFrameAndIsDeliveredByTheWaitingDowncall) {
  int runs = 0;
  const MethodRecord& fail = vm_->Bind("t/Normal.get()I", [](JNIEnv* env, jclass) {
    return env->ThrowNew(env->FindClass("java/io/IOException"), "inside");
  });
  BindStep([&](Thread& thread, int32_t) {
    ++runs;
    thread.Call(fail);
    return 5;
  });
  for (const char* caller : {"run", "run_fast"}) {
    Lines log;
    auto body = [&] { log.push_back(std::to_string(step_(0)) + std::to_string(step_(0))); };
    thread_.Try([&] { InC(caller, body); },
                {{nullptr, [&](Object*& error) { log.push_back(vm_->runtime->Describe(error)); }}});
    EXPECT_EQ(log, (Lines{"00", "java.io.IOException: inside"}));
  }
  EXPECT_EQ(runs, 2);
  EXPECT_EQ(uncaught_, Lines{});
}

TEST_P(Upcalls, OnAThreadWithNoDowncallAnExceptionGoesToTheEmbedder) {
  BindStep([](Thread& thread, int32_t n) {
    if (n == 1) thread.Raise("java/lang/Error", "raised");
    if (n == 2) throw std::runtime_error("thrown");
    return 9;
  });
  OnNewThread([&] {
    for (const int32_t n : {1, 2, 3}) EXPECT_EQ(step_(n), n == 3 ? 9 : 0);
  });
  EXPECT_EQ(uncaught_, (Lines{"java.lang.Error: raised", "java.lang.RuntimeException: thrown"}));
}

TEST_P(Upcalls, RecursionWithoutEndIsAStackOverflowError) {
  const MethodRecord& recurse =
      vm_->Bind("t/Normal.recurse", [&](JNIEnv*, jclass, jint n) { return step_(n); });
  BindStep([&](Thread& thread, int32_t n) { return CallStub<jint>(thread, recurse, n + 1); });
  EXPECT_EQ(step_(0), 0);
  ASSERT_EQ(uncaught_.size(), 1U);
  EXPECT_CONTAINS(uncaught_[0], "java.lang.StackOverflowError");
}

TEST_P(Upcalls, QsortSortsWhileAnotherThreadMovesObjects) {
  constexpr int kCount = 150;
  const Rooted keys(thread_, thread_.NewArray(vm_->ClassNamed("[I"), kCount));
  auto key = [&](int index) {
    return reinterpret_cast<int32_t*>(vm_->heap->Data(keys.get())) + index;
  };
  std::iota(key(0), key(kCount), 0);
  std::shuffle(key(0), key(kCount), std::minstd_rand(1));
  auto* compare = UpcallNamed<int32_t(const int*, const int*)>("compare");
  int comparisons = 0;
  Must(BindUpcall(*vm_->runtime, table_, compare, [&](Thread&, const int* a, const int* b) {
    if (++comparisons % 100 == 0) {
      Await([&, before = vm_->heap->collections()] { return vm_->heap->collections() > before; });
    }
    return *key(*a) - *key(*b);
  }));
  std::vector<int> order(kCount);
  std::iota(order.begin(), order.end(), 0);
  const Worker mover(*vm_, "mover", [&](Worker&) { vm_->Collect(); });
  thread_.Call(
      C("qsort"),
      {{.p = order.data()}, {kCount}, {sizeof(int)}, {.p = reinterpret_cast<void*>(compare)}});
  for (int i = 0; i < kCount; ++i) ASSERT_EQ(*key(order[i]), i);
  EXPECT_GE(vm_->heap->collections(), 5U);
}

TEST_P(Upcalls, OneCanBeBoundAgainWhileItRuns) {
  BindStep([&, kept = std::string(100, 'x')](Thread&, int32_t) {
    BindStep([](Thread&, int32_t) { return 2; });
    return static_cast<int32_t>(std::ranges::count(kept, 'x'));
  });
  EXPECT_EQ(step_(0), 100);
  EXPECT_EQ(step_(0), 2);
}

TEST_P(Upcalls, AThreadOfAnotherRuntimeOrOfNoneThatIsLeftGetsZero) {
  BindStep([](Thread&, int32_t) { return 1; });
  OnNewThread([&] {
    const TestVm other({}, StubsNamed(stubs_));
    EXPECT_CONTAINS(
        ErrorOf(BindUpcall(*other.runtime, table_, step_, [](Thread&, int32_t) { return 2; })),
        "cannot bind 'step': another runtime in this process has it bound");
    EXPECT_EQ(step_(0), 0);
  });
  EXPECT_EQ(step_(0), 1);
  vm_.reset();
  EXPECT_EQ(step_(0), 0);
  vm_.emplace(Options{}, StubsNamed(stubs_));
  Must(BindUpcall(*vm_->runtime, table_, UpcallNamed<int8_t(uint16_t)>("narrow"),
                  [](Thread&, uint16_t) { return 3; }));
  EXPECT_EQ(UpcallNamed<int8_t(uint16_t)>("narrow")(0), 3);
  EXPECT_EQ(step_(0), 0);
}

TEST_P(Upcalls, ALibrarysThreadThatOutlivesTheRuntimeGetsZero) {
  BindStep([](Thread&, int32_t) { return 1; });
  std::atomic<int> stage = 0;
  const std::jthread timer([&] {
    stage = step_(0);
    SpinUntil([&] { return stage == 2; });
    EXPECT_EQ(step_(0), 0);
  });
  Await([&] { return stage == 1; });
  vm_.reset();
  stage = 2;
}

TEST_P(Upcalls, WhatCannotBeBoundIsRefused) {
  auto zero = [](Thread&) { return 0; };
  EXPECT_CONTAINS(
      ErrorOf(BindUpcall(*vm_->runtime, table_, UpcallNamed<int32_t()>("closure"), zero)),
      "a critical upcall enters no runtime");
  EXPECT_EQ(BindUpcall(
                *vm_->runtime, table_, +[] { return 0; }, zero)
                .error()
                .code,
            ErrorCode::kNotFound);
  gangway_upcall_table foreign = table_;
  ++foreign.fingerprint;
  EXPECT_EQ(
      BindUpcall(*vm_->runtime, foreign, UpcallNamed<int32_t()>("unbound"), zero).error().code,
      ErrorCode::kBadProfile);
}

TEST_P(Upcalls, AThreadThatIsUnwoundInsideOneIsDetached) {
  const MethodRecord& quit =
      vm_->Bind("t/Normal.get()I", [](JNIEnv*, jclass) -> jint { pthread_exit(nullptr); });
  BindStep([&](Thread& thread, int32_t n) -> int32_t {
    if (n == 0) pthread_exit(nullptr);
    return CallStub<jint>(thread, quit);
  });
  const Worker collector(*vm_, "collector", [&](Worker&) { vm_->Collect(); });
  for (int i = 0; i < 8; ++i) {
    OnNewThread([&] {
      if (i < 4) step_(i % 2);
      Must(vm_->runtime->Attach());
      InC("run", [&] { step_(i % 2); });
    });
  }
  EXPECT_EQ(AttachedThreads(), 2U);
}

INSTANTIATE_FOR_C_STUBS(Upcalls);

class RawUpcalls : public Upcalls {
 protected:
  template <typename F>
  void BindRawStep(const F& handler) {
    Must(BindRawUpcall(*vm_->runtime, table_, reinterpret_cast<gangway_code>(step_),
                       CodeOf(handler), this));
  }
};

TEST_P(RawUpcalls, TheStubFindsAKnownThreadByItself) {
  BindRawStep([&](Thread* thread, void* data, int32_t n) {
    return thread == &thread_ && data == this ? n : 0;
  });
  EXPECT_EQ(step_(4), 4);
  const auto upcalls = std::span(table_.upcalls, table_.upcall_count);
  gangway_callback& record =
      *std::ranges::find(upcalls, reinterpret_cast<gangway_code>(step_), &gangway_upcall::function)
           ->callback;
  record.attach = [](const gangway_callback*) -> void* { return nullptr; };
  EXPECT_EQ(step_(5), 5);
}

TEST_P(RawUpcalls, WithNoFrameTheOuterNativesReferencesSurviveAndNoExceptionUnwinds) {
  const MethodRecord& inner = vm_->Bind("t/Fast.recurse", [&](JNIEnv* env, jclass, jint n) {
    env->NewStringUTF("inner");
    vm_->Collect();
    return n == 1 ? env->ThrowNew(env->FindClass("java/lang/Error"), "late") : n;
  });
  BindRawStep([&](Thread* thread, void*, int32_t n) { return CallStub<jint>(*thread, inner, n); });
  Lines log;
  const MethodRecord& outer =
      vm_->Bind("t/Normal.echo", [&](JNIEnv* env, jclass, jobject argument) {
        jobject local = env->NewStringUTF("local");
        log.push_back(std::to_string(step_(7)));
        env->NewStringUTF("would take its place");
        log.push_back(Text(env, local) + " " + Text(env, argument));
        log.push_back(std::to_string(step_(1)));
        return argument;
      });
  thread_.Try([&] { CallStub<Object*>(thread_, outer, thread_.NewString("argument")); },
              {{nullptr, [&](Object*& error) { log.push_back(vm_->runtime->Describe(error)); }}});
  EXPECT_EQ(log, (Lines{"7", "local argument", "0", "java.lang.Error: late"}));
}

INSTANTIATE_TEST_SUITE_P(, RawUpcalls, testing::Values("membarrier"));

}  // namespace
}  // namespace gangway::host
