#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>
#include <random>

#include <gangway/host/jit.h>
#include <gangway/trace.h>

#include "assembler.h"
#include "jit_test_support.h"

namespace gangway::test {
namespace {

using namespace gangway::host;

thread_local uintptr_t native_returns_to;

template <int kMark>
jint Marked(JNIEnv*, jobject, jint a, jint b) {
  native_returns_to = reinterpret_cast<uintptr_t>(__builtin_return_address(0));
  return kMark * 1000 + a * 10 + b;
}

jint MarkedCritical(jint a, jint b) { return 9000 + a * 10 + b; }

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

  std::optional<InlinedCall> call;

 private:
  Code code_;
};

int Interpret(ProfiledSite& site, Thread& thread, std::vector<Value> arguments) {
  return site.Call(thread, arguments).i;
}

Value I(int32_t value) { return {.j = value}; }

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

TEST_F(Sites, EveryKindIsInterpretedAndInlined) {
  for (const auto& [type, kind, native, expected] :
       {std::tuple{"t/N", Kind::kNormal, CodeOf(Marked<1>), 1023},
        {"t/F", Kind::kFast, CodeOf(Marked<2>), 2023},
        {"t/C", Kind::kCritical, CodeOf(MarkedCritical), 9023}}) {
    ProfiledSite site = Speculating(Declare(type, {kind, true}, native));
    EXPECT_EQ(Interpret(site, thread, {I(2), I(3)}), expected);
    const Compiled compiled(*jit, site, 2);
    EXPECT_EQ(compiled.call->assumed.native, reinterpret_cast<uintptr_t>(native));
    EXPECT_EQ(compiled(thread, {I(2), I(3)}), expected);
    EXPECT_EQ(compiled(thread, {I(2), I(4)}), expected + 1);
  }
}

TEST_F(Sites, OnlyASteadyArgumentIsFoldedAndAnotherValueFallsBack) {
  ProfiledSite site = Speculating(Declare("t/A", {.is_static = true}, CodeOf(Marked<1>)));
  Interpret(site, thread, {I(1), I(-7)});
  Interpret(site, thread, {I(2), {static_cast<uint32_t>(-7)}});  // The upper half does not count.
  const Compiled compiled(*jit, site, 2);
  ASSERT_EQ(compiled.call->assumed.arguments.size(), 1U);
  EXPECT_EQ(compiled(thread, {I(5), I(-7)}), 1043);
  EXPECT_TRUE(compiled.CalledTheNativeItself());
  EXPECT_EQ(compiled(thread, {I(5), I(8)}), 1058);
  EXPECT_FALSE(compiled.CalledTheNativeItself());

  const Compiled plain(*jit, site, 2, {.native = false, .arguments = false});
  EXPECT_FALSE(plain.call->shared_stub);
  EXPECT_EQ(plain(thread, {I(5), I(8)}), 1058);
  EXPECT_TRUE(plain.CalledTheNativeItself());
}

TEST_F(Sites, RegisterNativesAndUnregisterNativesInvalidate) {
  ProfiledSite site = Speculating(Declare("t/A", {.is_static = true}, CodeOf(Marked<1>)));
  const Compiled compiled(*jit, site, 2);
  EXPECT_EQ(compiled(thread, {I(2), I(3)}), 1023);
  EXPECT_TRUE(compiled.call->IsCurrent());

  JNIEnv* env = thread.env();
  jclass type = env->FindClass("t/A");
  const JNINativeMethod second = {const_cast<char*>("f"), const_cast<char*>("(II)I"),
                                  reinterpret_cast<void*>(Marked<2>)};
  ASSERT_EQ(env->RegisterNatives(type, &second, 1), JNI_OK);
  EXPECT_FALSE(compiled.call->IsCurrent());
  EXPECT_EQ(compiled(thread, {I(2), I(3)}), 2023);
  EXPECT_FALSE(compiled.CalledTheNativeItself());

  const Compiled again(*jit, site, 2);
  EXPECT_EQ(again.call->assumed.native, 0U);
  EXPECT_EQ(again(thread, {I(2), I(3)}), 2023);
  EXPECT_TRUE(again.CalledTheNativeItself());

  ASSERT_EQ(env->UnregisterNatives(type), JNI_OK);
  for (const Compiled* code : {&compiled, &again}) {
    EXPECT_EQ((*code)(thread, {I(2), I(3)}), Compiled::kThrew);
    EXPECT_TRUE(TakeException().starts_with("java.lang.UnsatisfiedLinkError"));
  }
}

TEST_F(Sites, HooksSeeInlinedCallsAndSpoilNoProfile) {
  ProfiledSite site = Speculating(Declare("t/A", {Kind::kFast, true}, CodeOf(Marked<1>)));
  const Compiled compiled(*jit, site, 2);
  std::string log;
  Hooks hooks = {.exit = [&](Thread&, const MethodRecord&, const Value& result) {
    log += std::to_string(result.i) + ')';
  }};
  runtime->SetHooks(hooks);
  compiled(thread, {I(1), I(1)});
  hooks.entry = [&](Thread&, const MethodRecord&) { log += '('; };
  runtime->SetHooks(hooks);
  EXPECT_FALSE(compiled.call->IsCurrent());
  compiled(thread, {I(2), I(2)});
  Interpret(site, thread, {I(3), I(3)});
  runtime->SetHooks({});
  compiled(thread, {I(4), I(4)});
  EXPECT_EQ(log, "1011)(1022)(1033)");
  EXPECT_TRUE(compiled.CalledTheNativeItself());
  EXPECT_NE(Compiled(*jit, site, 2).call->assumed.native, 0U);
}

TEST_F(Sites, AVirtualCallIsInlinedForOneClass) {
  for (const char* type : {"t/Override", "t/Heir", "t/Managed"})
    Must(runtime->AddClass({type, "t/Base"}));
  const MethodRecord& base = Declare("t/Base", {Kind::kFast}, CodeOf(Marked<1>));
  Declare("t/Override", {.is_synchronized = true}, CodeOf(Marked<2>));
  Declare("t/Stranger", {}, CodeOf(Marked<3>));
  Must(runtime->DefineMethod({"t/Managed", "f", "(II)I"},
                             [](Thread&, std::span<Value>) { return I(4); }));

  for (const auto& [type, expected] :
       {std::pair{"t/Base", 1023}, {"t/Override", 2023}, {"t/Heir", 1023}}) {
    ProfiledSite site(*jit, base, Dispatch::kVirtual);
    EXPECT_FALSE(Compiled(*jit, site, 3).call);
    EXPECT_EQ(Interpret(site, thread, {New(type), I(2), I(3)}), expected);
    Interpret(site, thread, {New("t/Stranger"), I(2), I(3)});
    EXPECT_TRUE(TakeException().starts_with("java.lang.IllegalArgumentException"));
    Interpret(site, thread, {Value(), I(2), I(3)});
    EXPECT_TRUE(TakeException().starts_with("java.lang.NullPointerException"));
    Interpret(site, thread, {});
    EXPECT_TRUE(TakeException().starts_with("java.lang.IllegalArgumentException"));

    const Compiled compiled(*jit, site, 3);
    EXPECT_EQ(compiled(thread, {New(type), I(2), I(3)}), expected);
    EXPECT_TRUE(compiled.CalledTheNativeItself());
    EXPECT_EQ(compiled(thread, {New("t/Managed"), I(2), I(3)}), Compiled::kNeedsDispatch);
    EXPECT_EQ(Interpret(site, thread, {New("t/Managed"), I(2), I(3)}), 4);
    EXPECT_FALSE(Compiled(*jit, site, 3).call);
  }

  ProfiledSite managed(*jit, base, Dispatch::kVirtual);
  Interpret(managed, thread, {New("t/Managed"), I(2), I(3)});
  EXPECT_FALSE(Compiled(*jit, managed, 3).call);
  ProfiledSite direct(*jit, base);
  EXPECT_EQ(Compiled(*jit, direct, 3)(thread, {New("t/Override"), I(2), I(3)}), 1023);
}

TEST_F(Sites, AnInlinedCallReachesAnOverrideThatComesLater) {
  for (const Kind kind : {Kind::kNormal, Kind::kFast}) {
    const std::string base_name = "t/Base" + std::to_string(static_cast<int>(kind));
    const std::string middle = base_name + "$Middle", leaf = middle + "$Leaf",
                      other = base_name + "$2";
    for (const auto& [type, parent] :
         {std::pair{middle, base_name}, {leaf, middle}, {other, base_name}})
      Must(runtime->AddClass({type, parent}));
    const MethodRecord& base = Declare(base_name.c_str(), {kind}, CodeOf(Marked<1>));
    ProfiledSite site = Speculating(base), other_site = Speculating(base),
                 own_site = Speculating(base);
    Interpret(site, thread, {New(leaf.c_str()), I(2), I(3)});
    Interpret(other_site, thread, {New(other.c_str()), I(2), I(3)});
    Interpret(own_site, thread, {New(base_name.c_str()), I(2), I(3)});
    const Compiled direct(*jit, site, 3), plain(*jit, site, 3, {false, false});
    const Compiled unaffected(*jit, other_site, 3);
    EXPECT_EQ(direct.call->fragment.main.size(),
              Compiled(*jit, own_site, 3).call->fragment.main.size());
    auto expect = [&](int result, bool is_current) {
      for (const Compiled* code : {&direct, &plain}) {
        EXPECT_EQ((*code)(thread, {New(leaf.c_str()), I(2), I(3)}), result);
        EXPECT_EQ(code->call->IsCurrent(), is_current);
      }
      EXPECT_EQ(unaffected(thread, {New(other.c_str()), I(2), I(3)}), 1023);
      EXPECT_TRUE(unaffected.call->IsCurrent() && unaffected.CalledTheNativeItself());
    };
    expect(1023, true);
    const MethodRecord& late =
        Declare(middle.c_str(), {.is_synchronized = true}, CodeOf(Marked<2>));
    expect(2023, false);
    runtime->Bind(base, CodeOf(Marked<1>));
    runtime->Bind(late, CodeOf(Marked<3>));
    expect(3023, false);
    Must(runtime->DefineMethod({leaf, "f", "(II)I"}, [](Thread& self, std::span<Value>) {
      self.Raise("java/lang/Error", "managed");
      return Value();
    }));
    EXPECT_EQ(plain(thread, {New(leaf.c_str()), I(2), I(3)}), Compiled::kThrew);
    EXPECT_EQ(TakeException(), "java.lang.Error: managed");
  }
}

TEST_F(Sites, ALateOverrideTakesAndGivesObjectsThatMove) {
  Must(runtime->AddClass({"t/Heir", "t/Base"}));
  Method method = {"t/Base", "g", "(Ljava/lang/Object;)Ljava/lang/Object;"};
  const MethodRecord& base = *Must(jit->DeclareNative(thread, method));
  runtime->Bind(base, CodeOf(+[](JNIEnv*, jobject, jobject) -> jobject { return nullptr; }));
  ProfiledSite site(*jit, base, Dispatch::kVirtual);
  const Rooted heir(thread, New("t/Heir").l), text(thread, thread.NewString("text"));
  Interpret(site, thread, {{.l = heir.get()}, {.l = text.get()}});
  const Compiled compiled(*jit, site, 2);
  method.class_name = "t/Heir";
  Must(runtime->DefineMethod(method, [&](Thread& self, std::span<Value> arguments) {
    Must(runtime->heap().Collect(self));
    EXPECT_EQ(arguments[0].l, heir.get());
    return arguments[1];
  }));
  std::string returned;
  runtime->SetHooks({.exit = [&](Thread&, const MethodRecord& seen, const Value& result) {
    EXPECT_EQ(&seen, &base);
    returned = runtime->Text(result.l);
  }});
  compiled(thread, {{.l = heir.get()}, {.l = text.get()}});
  EXPECT_EQ(returned, "text");
}

TEST_F(Sites, AnInheritedNativeThatIsSynchronizedIsNotInlined) {
  Must(runtime->AddClass({"t/Heir", "t/Base"}));
  ProfiledSite site = Speculating(Declare("t/Base", {.is_synchronized = true}, CodeOf(Marked<1>)));
  Interpret(site, thread, {New("t/Heir"), I(2), I(3)});
  EXPECT_FALSE(Compiled(*jit, site, 3).call);
}

TEST_F(Sites, AMissingCriticalNativeFailsAtItsOwnCall) {
  const MethodRecord& method = Declare("t/A", {Kind::kCritical, true}, nullptr);
  ProfiledSite site(*jit, method);
  EXPECT_FALSE(Compiled(*jit, site, 2).call);
  runtime->Bind(method, CodeOf(MarkedCritical));
  const Compiled compiled(*jit, site, 2);
  runtime->Bind(method, nullptr);
  std::string caught;
  thread.Try(
      [&] {
        ADD_FAILURE() << "returned " << compiled(thread, {I(1), I(2)});
      },
      {{nullptr, [&](Object*& error) { caught = runtime->Describe(error); }}});
  EXPECT_TRUE(caught.starts_with("java.lang.UnsatisfiedLinkError")) << caught;

  const Method present = {"", "abs", "(i32) -> i32", {Kind::kCritical}};
  ProfiledSite uncalled(*jit, *Must(jit->DeclareNative(thread, present)));
  EXPECT_EQ(Compiled(*jit, uncalled, 1)(thread, {I(-9)}), 9);
}

TEST_F(Sites, ACFunctionIsDeclaredInterpretedAndInlined) {
  const MethodRecord& method = *Must(jit->DeclareNative(thread, {"", "abs", "(i32) -> i32"}));
  ProfiledSite site(*jit, method, Dispatch::kVirtual);
  EXPECT_EQ(Interpret(site, thread, {I(-7)}), 7);
  EXPECT_EQ(Compiled(*jit, site, 1)(thread, {I(-9)}), 9);
}

TEST_F(Sites, APrivateMethodNeitherOverridesNorIsOverridden) {
  auto add = [&](const char* type, const char* parent, bool is_private, gangway_code native) {
    const MethodDescription f = {"f", "(II)I", false, false, true, is_private};
    Must(runtime->AddClass({.name = type, .super_class = parent, .methods = {f}}));
    return &Declare(type, {}, native);
  };
  const MethodRecord* hidden = add("t/Top", "", true, CodeOf(Marked<1>));
  const MethodRecord* open = add("t/Upper", "t/Top", false, CodeOf(Marked<2>));
  add("t/Lower", "t/Upper", false, CodeOf(Marked<3>));
  add("t/Bottom", "t/Lower", true, CodeOf(Marked<4>));
  JNIEnv* env = thread.env();
  for (const auto& [method, expected] : {std::pair{hidden, 1023}, {open, 3023}}) {
    ProfiledSite site(*jit, *method, Dispatch::kVirtual);
    EXPECT_EQ(Interpret(site, thread, {New("t/Bottom"), I(2), I(3)}), expected);
    EXPECT_EQ(Compiled(*jit, site, 3)(thread, {New("t/Bottom"), I(2), I(3)}), expected);
    jmethodID id = env->GetMethodID(env->FindClass(method->owner().name.c_str()), "f", "(II)I");
    EXPECT_EQ(env->CallIntMethod(thread.NewLocal(New("t/Bottom").l), id, 2, 3), expected);
  }
}

TEST_F(Sites, AnExceptionUnwindsThroughAnInlinedCallAndThroughItsFallback) {
  const auto raise = +[](JNIEnv* env, jclass, jint, jint) {
    return env->ThrowNew(env->FindClass("java/lang/IllegalStateException"), "no");
  };
  ProfiledSite site = Speculating(Declare("t/A", {.is_static = true}, CodeOf(raise)));
  Interpret(site, thread, {I(1), I(1)});
  EXPECT_EQ(TakeException(), "java.lang.IllegalStateException: no");
  const Compiled compiled(*jit, site, 2);
  int caught = 0;
  for (const int argument : {1, 2}) {
    EXPECT_EQ(compiled(thread, {I(1), I(argument)}), Compiled::kThrew);
    EXPECT_EQ(TakeException(), "java.lang.IllegalStateException: no");
    thread.Try(
        [&] {
          ADD_FAILURE() << "returned " << compiled(thread, {I(1), I(argument)});
        },
        {{nullptr, [&](Object*&) { ++caught; }}});
  }
  EXPECT_EQ(caught, 2);
}

TEST_F(Sites, NothingThatCostsAGuardIsAssumedUnasked) {
  const MethodRecord& method = Declare("t/A", {.is_static = true}, CodeOf(Marked<1>));
  ProfiledSite plain(*jit, method);
  ProfiledSite asked = Speculating(method);
  for (ProfiledSite* site : {&plain, &asked}) Interpret(*site, thread, {I(1), I(2)});
  const InlinedCall call = *Compiled(*jit, plain, 2).call;
  EXPECT_TRUE(call.assumed.native == 0 && call.assumed.arguments.empty());
  EXPECT_LT(call.fragment.main.size(), Compiled(*jit, asked, 2).call->fragment.main.size());
}

TEST_F(Sites, BadPlacesAreAnError) {
  ProfiledSite site = Speculating(Declare("t/A", {.is_static = true}, CodeOf(Marked<1>)));
  EXPECT_TRUE(MessageOf(site.Specialize({.thread = tiny::kThread}))
                  .starts_with("the call site has 0 arguments"));
}

TEST_F(Sites, ANativeOutlivesItsJitAndJniCanCallIt) {
  Declare("t/A", {.is_static = true}, CodeOf(Marked<1>));
  jit.reset();
  JNIEnv* env = thread.env();
  jclass type = env->FindClass("t/A");
  EXPECT_EQ(env->CallStaticIntMethod(type, env->GetStaticMethodID(type, "f", "(II)I"), 2, 3), 1023);
}

TEST_F(Sites, ProfilesFollowTheCollector) {
  const auto identity = CreateIdentityProfile(*runtime);
  const auto equality = CreateEqualityProfile(
      *runtime, [&](Object* a, Object* b) { return runtime->Text(a) == runtime->Text(b); });
  equality->RecordAddress(thread.NewString("text"));
  {
    const Rooted object(thread, New("java/lang/Object").l);
    const Object* before = object.get();
    identity->RecordAddress(before);
    Must(runtime->heap().Collect(thread));
    ASSERT_NE(object.get(), before);
    identity->RecordAddress(object.get());
    EXPECT_EQ(identity->value(), reinterpret_cast<uintptr_t>(object.get()));
  }
  Must(runtime->heap().Collect(thread));
  EXPECT_EQ(identity->value(), std::nullopt);
  equality->RecordAddress(thread.NewString("text"));
  EXPECT_EQ(runtime->Text(reinterpret_cast<Object*>(equality->value().value_or(0))), "text");
}

TEST_F(Sites, CompilingAndSpecialisingAreTraced) {
  const std::string path =
      testing::TempDir() + "gangway-jit-" + std::to_string(getpid()) + ".trace";
  Must(StartTrace({.path = path}));
  ProfiledSite site = Speculating(Declare("t/A", {.is_static = true}, CodeOf(Marked<1>)));
  const Compiled compiled(*jit, site, 2);
  Must(StopTrace());
  std::ifstream file(path);
  const std::string trace(std::istreambuf_iterator<char>(file), {});
  unlink(path.c_str());
  for (const char* text :
       {"CompileStub", "gangway_stub_static_I_II", "SpecializeCallSite", "static t/A.f(II)I"}) {
    EXPECT_NE(trace.find(text), std::string::npos) << text;
  }
}

class BusySites : public Sites, public testing::WithParamInterface<Transition> {
 protected:
  BusySites() : Sites(GetParam()) {}
};

template <int kMark>
jint ReadReceiver(JNIEnv* env, jobject self, jint a, jint b) {
  return env->GetStringLength(static_cast<jstring>(self)) == 5 ? Marked<kMark>(env, self, a, b) : 0;
}

// Each thread has a method that only it rebinds, so it knows which native must answer.
TEST_P(BusySites, EightThreadsCompileCallRebindHookCollectAndFree) {
  auto declare = [&](Thread& self, const std::string& name, Kind kind) {
    const MethodRecord* method =
        Must(jit->DeclareNative(self, {"java/lang/String", name, "(II)I", {kind}}));
    runtime->Bind(*method, CodeOf(ReadReceiver<1>));
    return method;
  };
  const MethodRecord& shared = *declare(thread, "shared", Kind::kNormal);
  ProfiledSite shared_site = Speculating(shared);
  const Hooks hooks = {[](Thread&, const MethodRecord&) {},
                       [](Thread&, const MethodRecord&, const Value&) {}};
  const std::array natives = {CodeOf(ReadReceiver<1>), CodeOf(ReadReceiver<2>)};
  const ScopedNative waiting(thread);
  InThreads(8, [&](int index) {
    Thread& self = *Must(runtime->Attach());
    const MethodRecord& own =
        *declare(self, "own" + std::to_string(index), index % 2 == 0 ? Kind::kNormal : Kind::kFast);
    const Rooted text(self, self.NewString("hello"));
    std::mt19937 random(index);
    for (int round = 0, bound = 0; round < 25; ++round) {
      ProfiledSite own_site = Speculating(own);
      for (ProfiledSite* site : {&own_site, &shared_site})
        Interpret(*site, self, {{.l = text.get()}, I(index), I(3)});
      const Compiled mine(*jit, own_site, 3);
      const Compiled ours(*jit, shared_site, 3);
      for (int i = 0; i < 40; ++i) {
        ASSERT_EQ(mine(self, {{.l = text.get()}, I(index), I(3)}),
                  1000 * (bound + 1) + 10 * index + 3);
        const int either = ours(self, {{.l = text.get()}, I(4), I(3)});
        ASSERT_TRUE(either == 1043 || either == 2043) << either;
        switch (random() % 64) {
          case 0: runtime->Bind(own, natives[bound ^= 1]); break;
          case 1: runtime->Bind(shared, natives[i % 2]); break;
          case 2: runtime->SetHooks(i % 3 == 0 ? hooks : Hooks()); break;
          case 3: Must(runtime->heap().Collect(self)); break;
          case 4: jit->cache().Trim(); break;
          default: break;
        }
      }
    }
  });
}

INSTANTIATE_TEST_SUITE_P(, BusySites,
                         testing::Values(Transition::kMembarrier, Transition::kFence,
                                         Transition::kCas));

TEST(ProfilingOff, ASiteIsInlinedWithNoAssumptions) {
  Must(SetProfilingEnabled(false));
  const auto runtime = Must(Runtime::Create());
  Thread& thread = *Must(runtime->Attach());
  const auto jit = Must(Jit::Create(*runtime));
  const MethodRecord& method =
      *Must(jit->DeclareNative(thread, {"t/A", "f", "(II)I", {.is_static = true}}));
  runtime->Bind(method, CodeOf(Marked<1>));
  ProfiledSite site(*jit, method, Dispatch::kDirect, Speculation());
  EXPECT_EQ(Interpret(site, thread, {I(2), I(3)}), 1023);
  const Compiled compiled(*jit, site, 2);
  EXPECT_FALSE(compiled.call->shared_stub);
  EXPECT_EQ(compiled(thread, {I(2), I(3)}), 1023);
}

}  // namespace
}  // namespace gangway::test
