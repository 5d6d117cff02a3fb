#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>
#include <random>

#include <gangway/trace.h>

#include "sites.h"

namespace gangway::test::sites {
namespace {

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
  const Compiled code(*jit, plain, 2);
  EXPECT_TRUE(code.call->assumed.native == 0 && code.call->assumed.arguments.empty());
  EXPECT_LT(code.CountBranches(), Compiled(*jit, asked, 2).CountBranches());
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
}  // namespace gangway::test::sites
