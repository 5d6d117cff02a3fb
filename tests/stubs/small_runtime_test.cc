// The smallest runtimes, with real functions for their entry points and no thread at all.
#include <gtest/gtest.h>

#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "call_case.h"

namespace gangway::test {
namespace {

// The method record. Its two entry points have the types of PyEval_SaveThread and
// PyEval_RestoreThread.
struct ThreadState {
  int returns = 0;
};
struct ForeignFunction {
  double (*native)(int, double);
  ThreadState* (*release)();
  void (*acquire)(ThreadState*);
};

std::mutex interpreter_lock;
ThreadState* current_state = nullptr;  // Of the thread that has the lock.

ThreadState* ReleaseInterpreter() {
  ThreadState* const state = std::exchange(current_state, nullptr);
  interpreter_lock.unlock();
  return state;
}

void AcquireInterpreter(ThreadState* state) {
  interpreter_lock.lock();
  current_state = state;
}

// Returns only once two threads are inside, which neither could be with the lock.
double MeetAndScale(int factor, double value) {
  static std::mutex mutex;
  static std::condition_variable changed;
  static int arrivals = 0;
  std::unique_lock lock(mutex);
  const int both_here = (arrivals++ | 1) + 1;
  changed.notify_all();
  changed.wait(lock, [&] { return arrivals >= both_here; });
  return factor * value;
}

class SmallRuntime : public testing::Test {
 protected:
  using Stub = double (*)(void* thread, const ForeignFunction*, int, double);

  Stub Compile() {
    Profile profile{.name = "small", .policy = policy_};
    (kWord == 8 ? profile.layout64 : profile.layout32) = layout_;
    const Shape shape = Must(Shape::Parse("c (i32, f64) -> f64"));
    code_ = Must(cache_.Stub(Must(Generator::Create(profile, kHostTarget)), shape));
    return reinterpret_cast<Stub>(code_.entry());
  }

  Policy policy_;
  Layout layout_{.method = {.native = 0}};
  CodeCache cache_ = Must(CodeCache::Create({}));
  Code code_;
};

TEST_F(SmallRuntime, PlainCallsNeedOnlyTheNativesAddress) {
  const ForeignFunction scale{.native = [](int factor, double value) { return factor * value; }};
  EXPECT_EQ(Compile()(nullptr, &scale, -3, 1.5), -4.5);
  EXPECT_TRUE(code_.safepoints().empty()) << "the stub should jump to its native";
}

TEST_F(SmallRuntime, ATokenReleasesAnInterpretersLockAndComesBack) {
  policy_.transition = Transition::kToken;
  layout_.Set(LayoutField::kNativeStart, {FieldPath::Start::kMethod, kWord});
  layout_.Set(LayoutField::kNativeEnd, {FieldPath::Start::kMethod, int64_t{2} * kWord});
  const Stub stub = Compile();
  const ForeignFunction meet{MeetAndScale, ReleaseInterpreter, AcquireInterpreter};
  auto interpret = [&](ThreadState* state) {
    AcquireInterpreter(state);
    for (int i = 0; i < 20; ++i) {
      EXPECT_EQ(stub(nullptr, &meet, i, 0.5), i * 0.5);
      EXPECT_EQ(current_state, state);
      ++current_state->returns;
    }
    ReleaseInterpreter();
  };
  std::array<ThreadState, 2> states;
  std::thread other(interpret, &states[1]);
  interpret(states.data());
  other.join();
  EXPECT_EQ(states[0].returns, 20);
  EXPECT_EQ(states[1].returns, 20);
}

}  // namespace
}  // namespace gangway::test
