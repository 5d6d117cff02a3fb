// A host runtime with a JIT, and functions whose body is one profiled call site.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>

#include <gangway/host/jit.h>

#include "assembler.h"
#include "jit_test_support.h"

namespace gangway::test::sites {

using namespace gangway::host;

inline thread_local uintptr_t native_returns_to;

template <int kMark>
jint Marked(JNIEnv*, jobject, jint a, jint b) {
  native_returns_to = reinterpret_cast<uintptr_t>(__builtin_return_address(0));
  return kMark * 1000 + a * 10 + b;
}

inline jint MarkedCritical(jint a, jint b) { return 9000 + a * 10 + b; }

template <typename Function>
gangway_code CodeOf(Function* function) {
  return reinterpret_cast<gangway_code>(function);
}

// A function whose body is one inlined call of words that returns an int.
class Compiled {
 public:
  static constexpr int kThrew = -1;
  static constexpr int kNeedsDispatch = -2;

  Compiled(Jit& jit, ProfiledSite& site, size_t count, Speculation speculation = {}) {
    using namespace tiny;
    const int32_t slots = (site.FrameSize() + 15) & ~15;
    CallSite places = {.thread = kThread,
                       .result = Place::In(kValue),
                       .free_registers = kFreeRegisters,
                       .has_exception_exit = true};
    Assembler code;
    code.Enter(slots + 32);
    for (size_t i = 0; i < count; ++i) {
      places.arguments.push_back(Place::Slot(slots + 8 * i));
      code.Load(kOther, kValue, 8 * i);
      code.Store(kOther, kStack, slots + 8 * i);
    }
    call = Must(site.Specialize(places, speculation));
    if (!call) return;
    const auto [threw, dispatch, done] =
        std::array{code.NewLabel(), code.NewLabel(), code.NewLabel()};
    code.Inline(call->fragment, threw, dispatch);
    code.JumpTo(done);
    code.PlaceSlowPaths();
    for (const auto& [label, result] : {std::pair{threw, kThrew}, {dispatch, kNeedsDispatch}}) {
      code.Bind(label);
      code.Constant(kValue, result);
      code.JumpTo(done);
    }
    code.Bind(done);
    code.Leave(slots + 32);
    code_ = Must(code.Install(jit.cache(), "compiled"));
  }

  int operator()(Thread& thread, std::initializer_list<Value> arguments) const {
    return code_.As<int(Thread*, const Value*)>()(&thread, arguments.begin());
  }

  bool CalledTheNativeItself() const {
    return native_returns_to - code_.entry() < code_.bytes().size();
  }

  // Each guard adds one. The code's size is no measure, as it varies with the addresses in it.
  auto CountBranches() const {
    return std::ranges::count(call->fragment.relocations, Fragment::Part::kMain,
                              &Fragment::Relocation::part);
  }

  std::optional<InlinedCall> call;

 private:
  Code code_;
};

inline int Interpret(ProfiledSite& site, Thread& thread, std::vector<Value> arguments) {
  return site.Call(thread, arguments).i;
}

inline Value I(int32_t value) { return {.j = value}; }

class Sites : public testing::Test {
 protected:
  explicit Sites(Transition transition = Transition::kMembarrier)
      : runtime(Must(Runtime::Create({transition, DefaultHeap::Create({.poison = true})}))) {}

  const MethodRecord& Declare(const char* type, Modifiers modifiers, gangway_code native) {
    const MethodRecord& method = *Must(jit->DeclareNative(thread, {type, "f", "(II)I", modifiers}));
    runtime->Bind(method, native);
    return method;
  }

  ProfiledSite Speculating(const MethodRecord& method) {
    return {*jit, method, Dispatch::kVirtual, Speculation()};
  }

  Value New(const char* type) { return {.l = thread.NewObject(*Must(runtime->FindClass(type)))}; }

  std::string TakeException() {
    std::string text = thread.exception() ? runtime->Describe(thread.exception()) : "none";
    thread.SetException(nullptr);
    return text;
  }

  const std::unique_ptr<Runtime> runtime;
  Thread& thread = *Must(runtime->Attach());
  std::unique_ptr<Jit> jit =
      Must(Jit::Create(*runtime, {.near_address = reinterpret_cast<void*>(MarkedCritical)}));
};

}  // namespace gangway::test::sites
