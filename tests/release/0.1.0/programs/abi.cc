// Package gangway: the values that every other package takes.
#include <gangway/branch.h>
#include <gangway/host_target.h>
#include <gangway/layout.h>
#include <gangway/method.h>
#include <gangway/register.h>
#include <gangway/result.h>
#include <gangway/target.h>

#include <array>
#include <string>
#include <vector>

#include "check.h"

using namespace gangway;

namespace {

static_assert(AreBytesFromZero(Target::kX86, Target::kX86_64, Target::kArm, Target::kArmSoftFp,
                               Target::kArm64));
static_assert(AreBytesFromZero(Entry::kC, Entry::kRegisters, Entry::kArray));
static_assert(AreBytesFromZero(Transition::kMembarrier, Transition::kFence, Transition::kCas));
static_assert(AreBytesFromZero(Polls::kInline, Polls::kCall));
static_assert(AreBytesFromZero(LocalFrames::kLazy, LocalFrames::kEager));
static_assert(AreBytesFromZero(EntryPoint::kSuspend, EntryPoint::kLeave,
                               EntryPoint::kDeliverException, EntryPoint::kDecodeHandle,
                               EntryPoint::kLock, EntryPoint::kUnlock, EntryPoint::kMethodEntry,
                               EntryPoint::kNativeStart, EntryPoint::kNativeEnd,
                               EntryPoint::kFastStart, EntryPoint::kFastEnd));
static_assert(AreBytesFromZero(ResultState::kNone, ResultState::kPrimitive, ResultState::kHandle,
                               ResultState::kReference));
static_assert(AreBytesFromZero(Kind::kNormal, Kind::kFast, Kind::kCritical));
static_assert(AreBytesFromZero(BranchForm::kX86Rel8, BranchForm::kX86Rel32,
                               BranchForm::kThumbCompare, BranchForm::kThumbCondition16,
                               BranchForm::kThumbJump16, BranchForm::kThumbCondition32,
                               BranchForm::kThumbJump32, BranchForm::kArm64Imm19,
                               BranchForm::kArm64Imm26));
static_assert(kEntryPointCount == 11 && kMaxArgumentSlots == 255);
static_assert(PointerSize(kHostTarget) == sizeof(void*));
static_assert(PointerSize(Target::kX86) == 4 && PointerSize(Target::kArm64) == 8);
static_assert(IsThumb(Target::kArm) && IsThumb(Target::kArmSoftFp) && !IsThumb(Target::kArm64));

void Results() {
  const std::string text = "text";
  Result<std::string> copied = text;
  const Result<std::string> moved = std::string("moved");
  CHECK(copied && *copied == "text" && *moved == "moved" && moved->size() == 5);
  copied->append("s");
  CHECK(*std::move(copied) == "texts");

  const Result<int> failed = Error{"why"};
  CHECK(!failed && failed.error().message == "why");
  const Status fine;
  const Status refused = Error{.message = "no"};
  CHECK(fine && !refused && refused.error().message == "no");
  static_assert(std::is_same_v<Status, Result<void>>);
}

void Targets() {
  const std::array<const char*, 5> names = {"x86", "x86_64", "arm", "arm-softfp", "arm64"};
  for (size_t i = 0; i < names.size(); ++i) {
    CHECK(kTargets[i] == static_cast<Target>(i) && Name(kTargets[i]) == names[i]);
    CHECK(MUST(ParseTarget(names[i])) == kTargets[i]);
  }
  CHECK(MUST(ParseTarget("amd64")) == Target::kX86_64);
  CHECK(MUST(ParseTarget("armhf")) == Target::kArm);
  CHECK(MUST(ParseTarget("aarch64-linux-gnu")) == Target::kArm64);
  CHECK(!ParseTarget("pdp11"));
}

void Registers() {
  constexpr Register kTwo = Register::Core(2);
  constexpr Register kReal = Register::Float(3);
  static_assert(Register() == Register::Core(0) && !kTwo.is_float() && kReal.is_float());
  static_assert(kReal.number() == 3 && kReal.index() == 35);
  CHECK(Name(Target::kX86_64, kTwo) == "rdx" && Name(Target::kArm, kReal) == "s3");
  CHECK(MUST(ParseRegister(Target::kArm64, "d3")) == kReal && !ParseRegister(Target::kX86, "r9"));

  constexpr RegisterSet kLow = RegisterSet::Range(Register::Core(1), Register::Core(3));
  static_assert(kLow.bits() == 0b1110 && kLow.size() == 3 && RegisterSet().empty());
  RegisterSet set = {kReal, Register::Core(7)};
  set.Add(kTwo);
  set.Remove(Register::Core(7));
  CHECK(set.Contains(kTwo) && set.first() == kTwo);
  CHECK(set.core() == RegisterSet{kTwo} && set.floats() == RegisterSet{kReal});
  CHECK((set | kLow).size() == 4 && (set & kLow) == set.core() && (set - kLow) == set.floats());
  RegisterSet::Iterator at = set.begin();
  CHECK(*at == kTwo);
  ++at;
  CHECK(*at == kReal);
  ++at;
  CHECK(at == set.end() && at == RegisterSet::Iterator(0));
}

void Signatures() {
  const Signature signature = MUST(Signature::Parse("(ZBCSIJFD[La/B;)V"));
  const std::vector types = {Type::kBoolean, Type::kByte,   Type::kChar,
                             Type::kShort,   Type::kInt,    Type::kLong,
                             Type::kFloat,   Type::kDouble, Type::kReference};
  CHECK(std::ranges::equal(signature.parameters(), types) && signature.slots() == 11);
  std::string letters(1, static_cast<char>(signature.result()));
  for (const Type type : types) letters += static_cast<char>(type);
  CHECK(letters == "VZBCSIJFDL" && signature.result() == Type::kVoid);
  CHECK(Signature() == MUST(Signature::Parse("()V")) && !Signature::Parse("(I"));
}

void Methods() {
  const Modifiers modifiers = {Kind::kFast, true, false, true};
  CHECK(modifiers.kind == Kind::kFast && modifiers.is_static && !modifiers.is_synchronized &&
        modifiers.captures_errno);
  CHECK(Modifiers{Kind::kNormal, false, false, true}.captures_errno && Modifiers{} < modifiers);
  const Method method = {"a/B", "do_it", "(I[J)V", modifiers};
  CHECK(method.class_name == "a/B" && method.name == "do_it" && method.descriptor == "(I[J)V");
  CHECK(method.modifiers == modifiers && method < Method{"a/C"});
  CHECK(ToString(method) == "static fast errno a/B.do_it(I[J)V");
  CHECK(JniShortName(method) == "Java_a_B_do_1it");
  CHECK(JniLongName(method) == "Java_a_B_do_1it__I_3J");

  const Shape shape = MUST(Shape::Of(method));
  CHECK(shape == MUST(Shape::Of("(ILx;)V", modifiers)) && shape.modifiers() == modifiers);
  CHECK(shape.signature().slots() == 2 && shape.root_count() == 1);
  CHECK(Name(shape) == "static_fast_errno_V_IL" && Name(Kind::kCritical) == "critical");
  CHECK(!Shape::Of("(La;)V", {.kind = Kind::kCritical, .is_static = true}));
}

void Policies() {
  const Policy policy = {Transition::kCas, Polls::kCall, LocalFrames::kEager, true, false};
  CHECK(policy.transition == Transition::kCas && policy.polls == Polls::kCall &&
        policy.local_frames == LocalFrames::kEager && policy.spill_preserved && !policy.hooks);
  CHECK(Policy{} ==
        Policy{Transition::kMembarrier, Polls::kInline, LocalFrames::kLazy, false, false});
  CHECK(Name(Entry::kRegisters) == "registers" && Name(Transition::kCas) == "cas");
  CHECK(Name(Polls::kCall) == "call" && Name(LocalFrames::kEager) == "eager");
  CHECK(Name(EntryPoint::kDeliverException) == "deliver_exception");
}

void Layouts() {
  const ThreadLayout t = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, true};
  CHECK(t.flags == 1 && t.state == 2 && t.exception == 3 && t.top_frame == 4 && t.jni_env == 5);
  CHECK(t.self == 6 && t.lock_id == 7 && t.errno_address == 8 && t.saved_errno == 9);
  CHECK(t.local_cookie == 10 && t.local_top == 11 && t.jni_env_is_pointer);
  const MethodLayout m = {1, 2, 3};
  CHECK(m.declaring_class == 1 && m.native == 2 && m.resolve == 3);

  Layout layout = {t, {Offset(20)}, m, 12, 4, 13, 14, 15, 16, 17};
  CHECK(layout.thread == t && layout.entry_points[0] == 20 && layout.method == m);
  CHECK(layout.lock_word == 12 && layout.reference_size == 4 && layout.poll_mask == 13);
  CHECK(layout.hook_mask == 14 && layout.runnable_state == 15 && layout.native_state == 16);
  CHECK(layout.handle_tag_mask == 17);
  layout[EntryPoint::kLock] = 24;
  CHECK(std::as_const(layout)[EntryPoint::kLock] == 24 && layout.entry_points[4] == 24);
  CHECK(Layout{} == Layout{{}, {}, {}, {}, 0, 0xffffffff, 0, 0, 1, 0});
  CHECK(Fingerprint(layout, {}) == 0x58e9dabe);
  CHECK(Fingerprint(layout, {.polls = Polls::kCall}) == Fingerprint(layout, {}));
  CHECK(Fingerprint(layout, {.hooks = true}) != Fingerprint(layout, {}));
}

void Branches() {
  using Bytes = std::array<uint8_t, 4>;
  Bytes branch = {0, 0, 0, 0x14};
  CHECK(PatchBranch(BranchForm::kArm64Imm26, branch.data(), 8) && branch == Bytes{2, 0, 0, 0x14});
  CHECK(!PatchBranch(BranchForm::kX86Rel8, branch.data(), 1000) && branch[0] == 2);
}

}  // namespace

int main() {
  Results();
  Targets();
  Registers();
  Signatures();
  Methods();
  Policies();
  Layouts();
  Branches();
}
