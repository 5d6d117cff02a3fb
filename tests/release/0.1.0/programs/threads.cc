// Package gangway-host: the runtime, its threads, their roots and their pauses.
#include <gangway/host/runtime.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>

#include "check.h"

using namespace gangway;
using namespace gangway::host;
using namespace std::chrono_literals;

namespace {

static_assert(AreBytesFromZero(GlobalRoot::kStrong, GlobalRoot::kWeak));
static_assert(std::is_same_v<decltype(GlobalRoot::kWeak), GlobalRoot::Strength>);

struct Counts {
  std::atomic<int> misuses = 0;
  std::atomic<int> attached = 0;
  std::atomic<int> detached = 0;
};

Options CountingOptions(Counts& counts) {
  Options o = {Transition::kFence,
               nullptr,
               60s,
               2ms,
               true,
               false,
               [&](const std::string&) { ++counts.misuses; },
               [&](Thread&) { ++counts.attached; },
               [&](Thread&) { ++counts.detached; }};
  CHECK(o.transition == Transition::kFence && !o.heap && o.suspend_timeout == 60s);
  CHECK(o.pause_budget == 2ms && o.checked && !o.collect_at_every_safepoint);
  CHECK(o.on_misuse && o.on_attach && o.on_detach);
  return o;
}

void Identity(Runtime& runtime, Thread& thread) {
  CHECK(Thread::Current() == &thread && &Thread::Of(thread.env()) == &thread);
  CHECK(&thread.runtime() == &runtime && thread.name() == "main" && !thread.is_daemon());
  CHECK(thread.is_runnable() && thread.may_suspend() && thread.saved_errno() == 0);
  const auto* here = static_cast<const std::byte*>(__builtin_frame_address(0));
  CHECK(thread.stack().data() < here && here < thread.stack().data() + thread.stack().size());
  CHECK(thread.CheckStack() && std::exchange(thread.user_data(), &runtime) == nullptr);
  CHECK(thread.user_data() == &runtime);

  const ScopedNative native(thread);
  void* env = nullptr;
  CHECK(!thread.is_runnable() && runtime.vm()->GetEnv(&env, JNI_VERSION_1_6) == JNI_OK);
  CHECK(env == thread.env());
}

void Roots(Runtime& runtime, Thread& thread) {
  Rooted rooted(thread, nullptr);
  rooted.slot() = thread.NewString("rooted");
  Object* slots[] = {thread.NewString("framed")};
  const Frame frame(thread, nullptr, slots);
  const jobject local = thread.NewLocal(thread.NewString("local"));
  GlobalRoot made = MUST(GlobalRoot::Create(runtime, thread.NewString("replaced")));
  GlobalRoot strong = std::move(made);
  strong = MUST(GlobalRoot::Create(runtime, thread.NewString("global"), GlobalRoot::kStrong));
  const GlobalRoot weak =
      MUST(GlobalRoot::Create(runtime, thread.NewString("weak"), GlobalRoot::kWeak));

  const Object* before = rooted.get();
  MUST(runtime.heap().Collect(thread));
  CHECK(rooted.get() != before && runtime.Text(rooted.get()) == "rooted");
  CHECK(runtime.Text(slots[0]) == "framed" && runtime.Text(thread.Decode(local)) == "local");
  CHECK(runtime.Text(strong.get()) == "global" && *strong.slot() == strong.get() && !weak.get());

  int frames = 0;
  thread.WalkStack([&](const StackFrame& seen) {
    CHECK(!seen.method && !seen.is_native && std::ranges::count(seen.roots, &slots[0]) == 1);
    return ++frames == 0;
  });
  CHECK(frames == 1);
  const StackFrame made_up = {nullptr, true, {}};
  CHECK(made_up.is_native);
}

void Monitors(Thread& thread) {
  const Rooted object(thread, thread.NewString("lock"));
  CHECK(thread.Lock(object.get()) && object.get()->lock_word.load() != 0);
  CHECK(thread.Unlock(object.get()) && !thread.Unlock(object.get()) && thread.exception());
  thread.SetException(nullptr);
}

void Exceptions(Runtime& runtime, Thread& thread) {
  std::string log;
  const Catch handler = {MUST(runtime.FindClass("java/lang/RuntimeException")),
                         [&](Object*& exception) { log += runtime.Describe(exception); }};
  CHECK(handler.type && handler.handler);
  const uint64_t visited = thread.frames_visited();
  const auto body = [&] {
    thread.Raise("java/lang/IllegalStateException", "why");
    thread.Deliver();
    log += "not reached";
  };
  thread.Try(body, {handler}, [&] { log += ", finally"; });
  thread.Try(body, {{nullptr, [&](Object*&) { log += ", any"; }}});
  CHECK(log == "java.lang.IllegalStateException: why, finally, any");
  CHECK(!thread.exception() && thread.frames_visited() > visited);
}

void PauseAll(Runtime& runtime, Thread& thread) {
  const Rooted kept(thread, thread.NewString("kept"));
  const GlobalRoot weak = MUST(GlobalRoot::Create(runtime, kept.get(), GlobalRoot::kWeak));
  CHECK(MUST(runtime.SuspendAll(thread)).threads().size() == 2);
  Pause first = MUST(runtime.SuspendAll(thread, "a reason"));
  const Pause pause = std::move(first);
  int seen = 0;
  const RootVisitor count = [&](Object*& root) { seen += root == kept.get(); };
  pause.VisitRoots(count);
  pause.VisitWeakRoots([](Object*& root) { root = nullptr; });
  CHECK(seen == 1 && !weak.get());
}

void Pauses(Runtime& runtime, Thread& thread) {
  std::atomic<Thread*> other = nullptr;
  std::atomic<bool> stop = false;
  std::thread worker([&] {
    Thread* self = MUST(runtime.Attach("worker", true));
    CHECK(self->is_daemon());
    for (other = self; !stop; std::this_thread::yield()) self->Poll();
    MUST(runtime.Detach());
  });
  {
    const ScopedNative native(thread);
    while (other == nullptr) std::this_thread::yield();
  }
  PauseAll(runtime, thread);
  CHECK(MUST(runtime.Suspend(thread, other)).threads()[0] == other);
  std::atomic<int> checkpoints = 0;
  MUST(runtime.RunCheckpoint(thread, [&](Thread&) { ++checkpoints; }));
  CHECK(checkpoints == 2);
  stop = true;
  const ScopedNative native(thread);
  worker.join();
}

void Misuse(Thread& thread) {
  thread.Raise("java/lang/Error", "pending");
  {
    const ScopedNative native(thread);
    CHECK(thread.env()->NewStringUTF("too soon") == nullptr);
  }
  thread.SetException(nullptr);
}

}  // namespace

int main() {
  Counts counts;
  const std::unique_ptr<Runtime> runtime = MUST(Runtime::Create(CountingOptions(counts)));
  CHECK(runtime->transition() == Transition::kFence && !Thread::Current() && !runtime->Detach());
  Thread& thread = *MUST(runtime->Attach("main"));
  Identity(*runtime, thread);
  Roots(*runtime, thread);
  Monitors(thread);
  Exceptions(*runtime, thread);
  Pauses(*runtime, thread);
  Misuse(thread);
  CHECK(counts.misuses == 1 && counts.attached == 2 && counts.detached == 1);
  runtime->Shutdown();
  CHECK(counts.detached == 2 && !Thread::Current() && !runtime->Attach());
}
