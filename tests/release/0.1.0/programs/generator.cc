// Package gangway: profiles, stubs and fragments.
#include <gangway/code_blob.h>
#include <gangway/fragment.h>
#include <gangway/generator.h>
#include <gangway/host_target.h>
#include <gangway/profile.h>

#include <algorithm>
#include <vector>

#include "check.h"
#include "thread_register.h"

using namespace gangway;

namespace {

using Part = Fragment::Part;
using Symbol = Fragment::Relocation::Symbol;

static_assert(AreBytesFromZero(Segment::kFs, Segment::kGs));
static_assert(AreBytesFromZero(UnwindEvent::Kind::kFrameSize, UnwindEvent::Kind::kSaved,
                               UnwindEvent::Kind::kRestored));
static_assert(AreBytesFromZero(Place::Kind::kNowhere, Place::Kind::kRegister, Place::Kind::kPair,
                               Place::Kind::kSlot, Place::Kind::kConstant));
static_assert(AreBytesFromZero(Part::kMain, Part::kSlow));
static_assert(AreBytesFromZero(Symbol::kMain, Symbol::kSlow, Symbol::kExceptionExit,
                               Symbol::kDispatchExit, Symbol::kNative));

constexpr Register kOne = Register::Core(1);
constexpr Register kTwo = Register::Core(2);

void ProfileFields() {
  const RegisterConvention c = {Segment::kGs, kOne, {kTwo}, {}, {kOne}, 4, 8, true, false};
  CHECK(std::get<Segment>(c.thread) == Segment::kGs && c.method == kOne);
  CHECK(c.core_arguments.size() == 1 && c.float_arguments.empty() && c.preserved.Contains(kOne));
  CHECK(c.stack_slot_size == 4 && c.stack_offset == 8);
  CHECK(c.slot_for_each_argument && !c.even_register_pairs);

  const Profile p = {"mine", Entry::kArray, {Transition::kCas}, Layout{}, {}, {{Target::kX86, c}}};
  CHECK(p.name == "mine" && p.entry == Entry::kArray && p.policy.transition == Transition::kCas);
  CHECK(p.layout32 && !p.layout64 && p.registers.at(Target::kX86) == c && p != Profile{});
  CHECK(!Generator::Create(p, kHostTarget));

  for (const char* name : {"host", "host-jit", "art-like"}) {
    CHECK(std::ranges::count(BundledProfileNames(), name) == 1);
    CHECK(MUST(BundledProfile(name)).name == name);
  }
  CHECK(!BundledProfile("no such profile"));
}

void BlobFields() {
  const UnwindEvent event = {1, UnwindEvent::Kind::kSaved, kTwo, -8};
  CHECK(event.code_offset == 1 && event.kind == UnwindEvent::Kind::kSaved && event.reg == kTwo &&
        event.value == -8);
  const Safepoint safepoint = {2, ResultState::kHandle};
  CHECK(safepoint.return_offset == 2 && safepoint.result == ResultState::kHandle);
  const Phase phase = {3, "name"};
  CHECK(phase.code_offset == 3 && phase.name == "name");
  const FrameMap map = {1, 2, 3, 4, 5, 6};
  CHECK(map.root_count == 1 && map.result_offset == 2 && map.caller_offset == 3);
  CHECK(map.return_offset == 4 && map.spilled_registers == 5 && map.spill_offset == 6);

  const CodeBlob blob = {Target::kArm, {9}, 7, {event}, {safepoint}, {phase}, map};
  CHECK(blob.target == Target::kArm && blob.code[0] == 9 && blob.slow_offset == 7);
  CHECK(blob.unwind[0] == event && blob.safepoints[0] == safepoint && blob.phases[0] == phase);
  CHECK(blob.frame == map && blob != CodeBlob{});
}

void SiteFields() {
  constexpr Place kPlace = {Place::Kind::kPair, kOne, kTwo, 5};
  static_assert(kPlace.kind == Place::Kind::kPair && kPlace.reg == kOne && kPlace.high == kTwo &&
                kPlace.value == 5);
  static_assert(Place().kind == Place::Kind::kNowhere && Place::In(kTwo).reg == kTwo);
  static_assert(Place::Pair(kOne, kTwo).high == kTwo && Place::Slot(8).value == 8);
  static_assert(Place::Constant(-1).kind == Place::Kind::kConstant);

  const Specialization s = {
      1, {Specialization::Argument{2, 3}}, 4, Specialization::ReceiverClass{5, 6, 7}};
  CHECK(s.native == 1 && s.arguments[0].index == 2 && s.arguments[0].bits == 3);
  CHECK(s.shared_stub == 4 && s.receiver_class->offset == 5 && s.receiver_class->size == 6 &&
        s.receiver_class->value == 7);

  const CallSite site = {kOne, Place::Slot(1), {Place::Slot(2)}, Place::Slot(3), {kTwo}, true, s};
  CHECK(std::get<Register>(site.thread) == kOne && site.method.value == 1);
  CHECK(site.arguments[0].value == 2 && site.result.value == 3);
  CHECK(site.free_registers.Contains(kTwo) && site.has_exception_exit);
  CHECK(site.specialization.native == 1);
}

void FragmentFields() {
  const Fragment::Relocation r = {Part::kSlow, 1, BranchForm::kX86Rel32, Symbol::kNative, 2};
  CHECK(r.part == Part::kSlow && r.offset == 1 && r.form == BranchForm::kX86Rel32);
  CHECK(r.symbol == Symbol::kNative && r.addend == 2);
  const Fragment::Call call = {Part::kSlow, {3}};
  CHECK(call.part == Part::kSlow && call.safepoint.return_offset == 3);
  const Fragment::Addresses a = {1, 2, 3, 4};
  CHECK(a.main == 1 && a.slow == 2 && a.exception_exit == 3 && a.dispatch_exit == 4);

  const Fragment f = {Target::kX86, {1}, {2}, {r}, 3, 4, {kOne}, {call}, 5, {6}};
  CHECK(f.target == Target::kX86 && f.main[0] == 1 && f.slow[0] == 2 && f.relocations.size() == 1);
  CHECK(f.native == 3 && f.frame_size == 4 && f.clobbered.Contains(kOne) && f.calls.size() == 1);
  CHECK(f.method_slot == 5 && f.frame.root_count == 6);
}

void Stubs(const Generator& generator, const Shape& shape) {
  const CodeBlob stub = MUST(generator.Stub(shape));
  CHECK(stub.target == kHostTarget && 0 < stub.slow_offset && stub.slow_offset < stub.code.size());
  CHECK(stub.frame.root_count == 2 && !stub.unwind.empty() && !stub.safepoints.empty());
  CHECK(std::ranges::count(stub.phases, "native call", &Phase::name) == 1);
  const CodeBlob binder = MUST(generator.Binder(shape));
  CHECK(!binder.code.empty() && binder != stub);
  CHECK(MUST(generator.DescribePlacement(shape)).find("JNIEnv") != std::string::npos);
}

void Fragments(const Generator& generator, const Shape& shape) {
  const int32_t space = generator.FragmentFrameSize(shape);
  CallSite site = {
      .thread = kThreadRegister,
      .method = Place::Constant(0x1000),
      .arguments = {Place::Slot(space), Place::Constant(7), Place::Slot(space + 8)},
      .result = Place::Slot(space),
      .free_registers = kSpareRegisters,
      .has_exception_exit = true,
  };
  const Fragment fragment = MUST(generator.Inline(shape, site));
  CHECK(0 < fragment.frame_size && fragment.frame_size <= space && fragment.frame.root_count == 2);
  CHECK(!fragment.clobbered.Contains(kThreadRegister) && !fragment.calls.empty());

  const auto copy = [&](uint64_t exit) {
    std::vector<uint8_t> bytes(fragment.main.size() + fragment.slow.size());
    const size_t main = fragment.main.size();
    MUST(fragment.CopyTo(std::span(bytes).first(main), std::span(bytes).subspan(main),
                         {0, main, exit, exit}));
    return bytes;
  };
  CHECK(copy(0x1000) == copy(0x1000) && copy(0x1000) != copy(0x2000));

  site.arguments.pop_back();
  CHECK(!generator.Inline(shape, site));
}

}  // namespace

int main() {
  ProfileFields();
  BlobFields();
  SiteFields();
  FragmentFields();

  const Profile profile = MUST(BundledProfile("host"));
  const Generator generator = MUST(Generator::Create(profile, kHostTarget));
  CHECK(Generator(generator).profile() == profile && generator.target() == kHostTarget);
  CHECK(generator.layout() == (sizeof(void*) == 8 ? profile.layout64 : profile.layout32));
  const Shape shape = MUST(Shape::Of("(ILa;)I", {}));
  Stubs(generator, shape);
  Fragments(generator, shape);
}
