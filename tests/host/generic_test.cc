// Natives with no compiled stub, and those that get one while they run.
#include <atomic>
#include <list>
#include <thread>

#include "host_test.h"
#include "worker.h"

namespace gangway::host {
namespace {

thread_local const void* calling_stub = nullptr;
thread_local const std::function<void()>* while_in_native = nullptr;

jobject ReturnArgument(JNIEnv*, jclass, jobject argument) {
  calling_stub = __builtin_return_address(0);
  if (while_in_native) (*while_in_native)();
  return argument;
}

// Returns the place in a stub from which the native was called.
const void* CallEcho(Thread& thread, const MethodRecord& echo) {
  const Rooted text(thread, thread.NewString("moves"));
  const Object* result = thread.Call(echo, {{.l = text.get()}}).l;
  EXPECT_EQ(result, text.get());
  EXPECT_EQ(thread.runtime().Text(text.get()), "moves");
  return calling_stub;
}

void MoveWhileItIsCalled(const std::string& name) {
  const TestVm vm({}, StubsNamed("generic"));
  const MethodRecord& echo = vm.Native(name);
  vm.runtime->Bind(echo, reinterpret_cast<gangway_code>(ReturnArgument));
  const void* const generic = CallEcho(vm.thread, echo);
  std::atomic<bool> has_moved = false;

  const Worker collector(vm, "collector", [&](Worker&) { vm.Collect(); });
  std::list<Worker> callers;
  for (int i = 0; i < 3; ++i) {
    callers.emplace_back(vm, "caller", [&](Worker& self) {
      const bool must_be_compiled = has_moved;
      const void* const stub = CallEcho(*self.thread, echo);
      EXPECT_TRUE(!must_be_compiled || stub != generic);
    });
  }
  for (const Worker& caller : callers) caller.AwaitSteps(3);

  // This thread's own call is in the generic stub before, during and after the move.
  const std::function<void()> move = [&] {
    const ScopedNative blocking(vm.thread);
    std::jthread([&] {
      Must(vm.runtime->Link(*Must(vm.runtime->Attach()), *StubsNamed("call").array_twin));
      has_moved = true;
      Must(vm.runtime->Detach());
    }).join();
    collector.AwaitSteps(2);
  };
  while_in_native = &move;
  EXPECT_EQ(CallEcho(vm.thread, echo), generic);
  while_in_native = nullptr;
  EXPECT_NE(CallEcho(vm.thread, echo), generic);
  for (const Worker& caller : callers) caller.AwaitSteps(3);
}

TEST(GenericStubs, AMethodMovesToACompiledStubWhileThreadsCallItAndObjectsMove) {
  for (int round = 0; round < 3; ++round) {
    MoveWhileItIsCalled("t/Normal.echo");
    MoveWhileItIsCalled("t/Fast.echo");
  }
}

TEST(GenericStubs, AStubOfAnotherKindIsNotTaken) {
  const TestVm vm({}, StubsNamed("generic"));
  Method fast = vm.Native("t/Normal.echo").method();
  fast.modifiers.kind = Kind::kFast;
  const MethodRecord& record = *Must(vm.runtime->DeclareNative(vm.thread, fast));
  const gangway_code generic = record.stub();
  Must(vm.runtime->Link(vm.thread, *StubsNamed("call").array_twin));
  EXPECT_EQ(record.stub(), generic);
  EXPECT_EQ(Must(vm.runtime->DeclareNative(vm.thread, fast)), &record);
}

TEST(GenericStubs, ANativeThatWasOnlyDescribedCanBeCalled) {
  const TestVm vm({.collect_at_every_safepoint = true}, StubsNamed("generic"));
  const std::string descriptor = "(Lodd name#\\;)Lodd name#\\;";
  Must(vm.runtime->AddClass({.name = "t/Described",
                             .methods = {{.name = "echo",
                                          .descriptor = descriptor,
                                          .is_static = true,
                                          .is_synchronized = true,
                                          .is_native = true}}}));
  const MethodRecord& echo =
      *vm.runtime->FindMethod(vm.ClassNamed("t/Described"), "echo", descriptor);
  vm.thread.Call(echo, {Value{}});
  EXPECT_CONTAINS(vm.TakeException(), "tried Java_t_Described_echo");
  vm.runtime->Bind(echo, reinterpret_cast<gangway_code>(ReturnArgument));
  CallEcho(vm.thread, echo);
  EXPECT_EQ(vm.TakeException(), "none");
}

}  // namespace
}  // namespace gangway::host
