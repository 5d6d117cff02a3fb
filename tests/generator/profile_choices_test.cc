// Paths, steps and omissions: their spelling, their fingerprints, and what is refused.
#include <gtest/gtest.h>

#include <functional>
#include <set>

#include <gangway/generator.h>

#include "profile/profile_schema.h"

namespace gangway {
namespace {

using Change = std::function<void(Profile&)>;

Change PathFor(LayoutField field, const char* text) {
  return [=](Profile& p) { p.layout64->Set(field, *FieldPath::Parse(text)); };
}
Change Without(const std::vector<LayoutField>& fields) {
  return [=](Profile& p) {
    for (const LayoutField field : fields) p.layout64->Set(field, {});
  };
}
Change StepsFor(StubSteps StepLayout::*moment, const char* text) {
  return [=](Profile& p) { p.layout64->steps.*moment = *StubSteps::Parse(text); };
}

Profile HostWith(const Change& change) {
  Profile profile = *BundledProfile("host-jit");
  change(profile);
  return profile;
}

template <typename T>
testing::AssertionResult SaysWhy(const Result<T>& result, std::string_view cause) {
  if (result) return testing::AssertionFailure() << "accepted, despite: " << cause;
  if (result.error().message.find(cause) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << result.error().message;
}

TEST(Plain, ServesEveryTargetWithNoThread) {
  const Profile plain = *BundledProfile("plain");
  for (const Target target : kTargets) {
    EXPECT_TRUE(SaysWhy(Generator::Create(plain, target)->Stub(*Shape::Of("()V", {})), "JNIEnv"));
  }
}

TEST(Paths, ReadAsTypedAndPrintInOneSpelling) {
  using Start = FieldPath::Start;
  EXPECT_TRUE(*FieldPath::Parse(" [ [Method + 0x10]-8 ] ") ==
              (FieldPath{Start::kMethod, 16, 2, {-8, 0}}));
  EXPECT_TRUE(*FieldPath::Parse("0xffff000000001000+8") ==
              (FieldPath{Start::kNumber, static_cast<int64_t>(0xffff000000001008)}));
  const std::string steps =
      "u32 [thread+8]-4 = 0xffffffff; [0x10000] = frame+1; method & 3; thread-8 != 0";
  EXPECT_EQ(ToString(*StubSteps::Parse(steps + ";")), steps);
}

TEST(Paths, AFaultSaysWhereAndWhatToDo) {
  for (const auto& [text, cause] : std::initializer_list<std::pair<const char*, const char*>>{
           {"[thread+8 = 0", "at '= 0': close each"},
           {"tread = 0", "start a path at"},
           {"thread+ = 0", "write a number"},
           {"thread+0x80000000 = 0", "below 2 GiB"},
           {"thread = 0x10000000000000000", "at most 64 bits"},
           {"[[[[[[[thread]]]]]]] = 0", "at most six"},
           {"thread+8", "at its end: write `=`"},
           {"thread = 1 2", "at '2': remove the rest"},
           {"sp=0;sp=0;sp=0;sp=0;sp=0;sp=0;sp=0;sp=0;sp=0", "at most 8 steps"}}) {
    EXPECT_TRUE(SaysWhy(StubSteps::Parse(text), cause)) << text;
  }
}

// Values that differ from the key's default, whichever of them it takes.
const ProfileValue kOtherValues[] = {int64_t{400}, true,  "[method+400]", "token",
                                     "eager",      "raw", "caller",       "thread+400 = 0"};

TEST(Choices, EveryKeyButFourCountsInItsFingerprints) {
  Profile profile{.layout64 = Layout()};
  const Profile blank = profile;
  const uint32_t stubs = Fingerprint(*profile.layout64, profile.policy);
  std::set<uint32_t> seen = {UpcallFingerprint(*profile.layout64, profile.policy)};
  for (const ProfileSection& section : SectionsOf(profile)) {
    for (const Setting& setting : section.settings) {
      // Neither changes what a compiled stub asks of its runtime.
      if (section.path.empty() || setting.key == "polls" || setting.key == "prepared") continue;
      // The next test has these.
      if (setting.key == "array_length" || setting.key == "array_elements") continue;
      SCOPED_TRACE(setting.key);
      const size_t seen_before = seen.size();
      for (const ProfileValue& value : kOtherValues) {
        if (!setting.Set(value)) continue;
        EXPECT_TRUE(seen.insert(UpcallFingerprint(*profile.layout64, profile.policy)).second);
        EXPECT_EQ(Fingerprint(*profile.layout64, profile.policy) == stubs,
                  section.path == "layout64.upcalls");
        profile = blank;
      }
      EXPECT_GT(seen.size(), seen_before);
    }
  }
}

TEST(Arrays, TheirOffsetsCountOnlyInTheirOwnFingerprint) {
  std::set<uint32_t> own;
  std::set<uint32_t> others;
  for (const Layout& layout : {Layout{}, Layout{.array_length = 8}, Layout{.array_elements = 8}}) {
    own.insert({ArrayFingerprint(layout, {}), ArrayFingerprint(layout, {.hooks = true})});
    others.insert({Fingerprint(layout, {}), UpcallFingerprint(layout, {})});
  }
  EXPECT_EQ(own.size(), 6U);
  EXPECT_EQ(others.size(), 2U);
}

TEST(Arrays, WhatAProfileCannotSayIsRefused) {
  const auto with = [](Offset length, Offset elements) {
    return Generator::Create(HostWith([&](Profile& p) {
                               p.layout64->array_length = length;
                               p.layout64->array_elements = elements;
                             }),
                             Target::kArm64);
  };
  const Shape ints = *Shape::Parse("static critical ([I)V");
  EXPECT_TRUE(SaysWhy(with(8, {}), "array_elements: missing"));
  EXPECT_TRUE(SaysWhy(with({}, 12), "array_length: missing"));
  EXPECT_TRUE(SaysWhy(with(8, 14), "array_elements: misaligned"));
  EXPECT_TRUE(SaysWhy(with(12, 12), "among the elements"));
  EXPECT_TRUE(SaysWhy(with({}, {})->Stub(ints), "`array_length`"));
  EXPECT_TRUE(SaysWhy(with(8, 12)->Stub(*Shape::Parse("static critical ([I[D)V")), "double[]"));
  const std::string places = *with(8, 12)->DescribePlacement(ints);
  EXPECT_NE(places.find("argument 0 [I x2            x0 (length), x1 (elements)"),
            std::string::npos)
      << places;
}

TEST(Choices, EachPartOfAPathOrAStepCountsInTheFingerprint) {
  using enum LayoutField;
  const std::vector<Change> changes = {[](Profile&) {},
                                       PathFor(kFlags, "[thread+400]"),
                                       PathFor(kFlags, "[thread+400]+4"),
                                       PathFor(kFlags, "[[thread+400]]"),
                                       PathFor(kFlags, "0x100000000"),
                                       PathFor(kFlags, "0x200000000"),
                                       StepsFor(&StepLayout::enter, "thread+400 = 0"),
                                       StepsFor(&StepLayout::enter, "u32 thread+400 = 0"),
                                       StepsFor(&StepLayout::enter, "thread+400 = sp"),
                                       StepsFor(&StepLayout::exit, "thread+400 = 0"),
                                       StepsFor(&StepLayout::poll, "thread+400 != 0")};
  auto fingerprint = [](const Profile& p) { return Fingerprint(*p.layout64, p.policy); };
  std::set<uint32_t> seen;
  for (const Change& change : changes) seen.insert(fingerprint(HostWith(change)));
  EXPECT_EQ(seen.size(), changes.size());
  EXPECT_EQ(fingerprint(HostWith(PathFor(kFlags, "thread+8"))), fingerprint(HostWith(changes[0])));
}

TEST(Choices, AProfileThatWouldGiveWrongCodeIsRefused) {
  using enum LayoutField;
  auto refuses = [](const Change& change, const char* cause) {
    EXPECT_TRUE(SaysWhy(Generator::Create(HostWith(change), Target::kArm64), cause));
  };
  refuses(PathFor(kFlags, "[method]"), "flags: start its path at thread or");
  refuses(PathFor(kNative, "[thread]"), "native: start its path at method or");
  refuses(PathFor(kFlags, "[thread+4]"), "misaligned: use a multiple of 8");
  refuses(PathFor(kFlags, "[thread]+0x800000"), "out of reach");
  refuses(PathFor(kSuspend, "method+8"), "method.native: overlaps entry_points.suspend");
  refuses(PathFor(kReadBarrier, "thread+400"), "barrier_flag: missing");
  refuses(Without({kFlags}), "flags: missing, but nothing else leads to `suspend`");
  refuses(Without({kSuspend}), "suspend: missing");
  refuses(Without({kException}), "exception: missing");
  refuses(Without({kUnlock}), "unlock: missing");
  refuses(Without({kNative}), "native: missing");
  refuses(Without({kFlags, kState, kSuspend}), "native_start: no stub would call it");
  refuses([](Profile& p) { p.layout64->raw_tag_mask = 3; }, "handles are not raw");
  refuses([](Profile& p) { p.layout64->raw_tag_mask = 5; }, "use 1, 3 or 7");
  refuses(PathFor(kSelf, "[thread+400]"), "self: it cannot be a path");
  refuses([](Profile& p) { p.policy.roots = RootHome{2}; }, "policy.roots: not a value");
  refuses(StepsFor(&StepLayout::enter, "thread+400 & 1"), "write a store");
  refuses(StepsFor(&StepLayout::enter, "frame+8 = 0"), "in `frame+8 = 0`: start its path");
  refuses(StepsFor(&StepLayout::enter, "u32 thread+400 = sp"), "a number of 32 bits");
  refuses(StepsFor(&StepLayout::exit, "thread+400 = pc"), "store `pc` in steps.enter");
  refuses(StepsFor(&StepLayout::enter, "thread+8 = sp"), "overlaps thread.flags");
  refuses(StepsFor(&StepLayout::exit, "u32 thread+52 = 0"), "overlaps entry_points.");
  refuses(StepsFor(&StepLayout::poll, "thread+400 & 0"), "could never hit");
  refuses([](Profile& p) { p.layout64->reference_size = 0; }, "methods need it");
  refuses([](Profile& p) { p.layout64->returning_state = 1; }, "the same as another state");
  refuses([](Profile& p) { p.layout64->stack_bang = -8; }, "stack_bang: out of reach");
  refuses([](Profile& p) { p.layout64->array_slot_size = 2; }, "or -4 or -8");
  refuses([](Profile& p) { p.policy.references = ReferenceForm::kRaw; }, "never decoded");
  refuses([](Profile& p) { p.policy = {Transition::kToken, Polls::kCall}; }, "use `inline`");
  refuses([](Profile& p) { p.policy.roots = RootHome::kCaller, p.entry = Entry::kArray; },
          "use `frame`");
  refuses(
      [](Profile& p) {
        p.layout64->entry_points.critical_detour = 400;
        p.registers[Target::kArm64].method = Register::Core(16);
      },
      "a jump out of a stub needs x16");
}

TEST(Choices, NothingOfAMethodThatMovesIsReadDuringACollection) {
  using enum LayoutField;
  auto moving = [](const Change& change) {
    Profile profile = HostWith(Without({kResolve}));
    profile.layout32.reset();
    profile.policy.class_root = profile.policy.methods_move = true;
    change(profile);
    return Generator::Create(profile, Target::kArm64);
  };
  EXPECT_TRUE(moving(PathFor(kNativeStart, "method+64")));
  EXPECT_TRUE(SaysWhy(moving([](Profile& p) { p.policy.class_root = false; }), "class_root"));
  for (const Change& change :
       {PathFor(kResolve, "0x10000"), PathFor(kSuspend, "method+64"),
        PathFor(kNativeEnd, "[method+64]"), StepsFor(&StepLayout::poll, "method+64 & 1")}) {
    EXPECT_TRUE(SaysWhy(moving(change), "methods may move"));
  }
}

// Each profile opens, and serves the calls that do not depend on the missing half.
TEST(Choices, HalfOfAFeatureIsRefusedWithTheKeyToAdd) {
  using enum LayoutField;
  auto expect = [](std::initializer_list<Change> changes, const char* served, const char* refused,
                   const char* key) {
    Profile profile = *BundledProfile("host");
    profile.layout32.reset();
    profile.layout64->handle_tag_mask = 0;
    for (const Change& change : changes) change(profile);
    const Generator generator = *Generator::Create(profile, Target::kX86_64);
    EXPECT_TRUE(generator.Stub(*Shape::Parse(served))) << served;
    EXPECT_TRUE(SaysWhy(generator.Stub(*Shape::Parse(refused)), key)) << refused;
  };
  const Change raw = [](Profile& p) { p.policy.references = ReferenceForm::kRaw; };
  const Change spills = [](Profile& p) { p.policy.spill_preserved = true; };
  const Change class_root = [](Profile& p) { p.policy.class_root = true; };
  const Change no_frame = Without({kTopFrame});
  const Change no_pauses = Without({kFlags, kSuspend});
  expect({no_pauses}, "c fast ()", "c ()", "`flags`");
  expect({no_pauses}, "static critical ()V", "fast ()V", "`leave`");
  expect({Without({kException, kDeliverException})}, "(La;)V", "()La;", "`exception`");
  expect({no_frame, raw}, "static (I)V", "()V", "`top_frame`");
  expect({no_frame, raw}, "c ()", "static fast ()La;", "`top_frame`");
  expect({no_frame, spills}, "c critical ()", "c ()", "`top_frame`");
  expect({no_frame, StepsFor(&StepLayout::enter, "thread+400 = pc")}, "c ()", "()V", "`top_frame`");
  expect({no_frame, no_pauses, Without({kLeave}), class_root}, "c fast ()", "static fast ()V",
         "`top_frame`");
}

TEST(Choices, ACallThatNeedsMoreOfTheProfileIsRefused) {
  using enum LayoutField;
  auto with = [](const Change& change) {
    return *Generator::Create(HostWith(change), Target::kArm64);
  };
  const Shape method = *Shape::Of("()V", {.is_static = true, .is_synchronized = true});
  EXPECT_TRUE(SaysWhy(with(Without({kJniEnv})).Stub(method), "`jni_env`"));
  EXPECT_TRUE(SaysWhy(with(Without({kDeclaringClass})).Stub(method), "`declaring_class`"));
  EXPECT_TRUE(SaysWhy(with(Without({kState})).Stub(method), "declare the native fast"));
  EXPECT_TRUE(SaysWhy(with(Without({kTopFrame})).Stub(method), "`top_frame`"));
  const Generator no_monitors = with([](Profile& p) {
    p.layout64->lock_word.reset();
    Without({kLock, kUnlock})(p);
  });
  EXPECT_TRUE(SaysWhy(no_monitors.Stub(method), "cannot take monitors"));
  EXPECT_TRUE(SaysWhy(no_monitors.BoundStub(method, 0), "not null"));
  EXPECT_TRUE(SaysWhy(no_monitors.BoundStub(method, 8, 16), "only a C function's native"));
  EXPECT_TRUE(SaysWhy(no_monitors.BoundStub(*Shape::Parse("c ()"), 0, 16), "not null"));
  EXPECT_TRUE(SaysWhy(no_monitors.Generic(), "`array` or `pointers`"));
  const Generator no_moves = with([](Profile& p) {
    p.entry = Entry::kArray;
    Without({kPrepared})(p);
  });
  EXPECT_TRUE(SaysWhy(no_moves.Generic(), "`prepared`"));

  const Shape upcall = *Shape::Parse("upcall (i32)");
  EXPECT_TRUE(SaysWhy(with(Without({kTopFrame})).Stub(upcall), "declare the upcall critical"));
  EXPECT_TRUE(SaysWhy(with(StepsFor(&StepLayout::exit, "thread+400 = 0")).Stub(upcall), "steps"));
  EXPECT_TRUE(SaysWhy(with(PathFor(kSuspend, "method+64")).Stub(upcall), "has no method"));

  const CallSite site{.thread = Register::Core(19),
                      .method = Place::In(Register::Core(0)),
                      .specialization = {.native = 0x1000, .shared_stub = 0x2000}};
  EXPECT_TRUE(SaysWhy(with(PathFor(kNative, "[method+8]")).Inline(method, site), "a known native"));
  EXPECT_TRUE(
      SaysWhy(with(PathFor(kExceptionExit, "thread+400")).Inline(method, site), "may not return"));
}

}  // namespace
}  // namespace gangway
