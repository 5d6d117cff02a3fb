#include "random_choices.h"

#include <algorithm>
#include <stdexcept>

#include "installer.h"
#include "mock_paths.h"

namespace gangway::test {
namespace {

class ChoiceDrawer {
 public:
  ChoiceDrawer(Profile& profile, Random& random)
      : profile_(profile),
        policy_(profile.policy),
        layout_(kWord == 8 ? *profile.layout64 : *profile.layout32),
        convention_(profile.registers.begin()->second),
        random_(random) {
    ForEachField([&](LayoutField field) {
      if (!InMethod(field))
        last_offset_ = std::max(last_offset_, static_cast<int32_t>(layout_.Find(field).first));
    });
  }

  void DrawFrame() {
    if (profile_.entry == Entry::kArray && Coin()) profile_.entry = Entry::kPointers;
    DrawSlots(layout_, random_);
    layout_.stack_bang = random_.From(std::array{0, 0, 16384, 40000});
    policy_.sign_returns = Coin();
    policy_.frame_records = Coin() && !HasFixedRole(kFramePointer);
    if (policy_.frame_records) std::erase(convention_.core_arguments, kFramePointer);
  }

  void DrawReferences() {
    policy_.class_root = Coin();
    if (random_.OneIn(4)) {
      policy_.references = ReferenceForm::kRaw;
      layout_.handle_tag_mask = 0;
      layout_.raw_tag_mask = random_.From(std::array{0U, 1U, 3U, 7U});
    }
    if (random_.OneIn(3)) {
      layout_.thread.barrier_flag = NewOffset();
      layout_.entry_points.read_barrier = NewOffset();
    }
    const bool has_slots = profile_.entry == Entry::kC || profile_.entry == Entry::kRegisters;
    if (!has_slots || !random_.OneIn(3)) return;
    policy_.roots = RootHome::kCaller;
    convention_.stack_slot_size = std::max(convention_.stack_slot_size, layout_.reference_size);
    convention_.stack_offset &= -layout_.reference_size;
  }

  void DrawTransition() {
    if (random_.OneIn(3)) policy_.local_frames = LocalFrames::kNone;
    if (policy_.transition == Transition::kCas || policy_.polls == Polls::kCall) return;
    if (random_.OneIn(3)) {
      policy_.transition = Transition::kToken;
      if (Coin()) LeaveOut({kState});
    } else if (Coin()) {
      layout_.returning_state = 0x21430000;
    }
    if (!random_.OneIn(3)) return;
    policy_.hooks = false;
    LeaveOut({kFlags});
    if (Coin()) return;
    LeaveOut({kSuspend, kLeave});
    layout_.returning_state.reset();
    if (policy_.transition != Transition::kToken) LeaveOut({kState, kNativeStart, kNativeEnd});
  }

  void DrawExits() {
    if (random_.OneIn(3)) {
      LeaveOut({kErrnoAddress, kSavedErrno});
      layout_.entry_points.errno_location = NewOffset();
    }
    if (random_.OneIn(5)) {
      LeaveOut({kLock, kUnlock, kLockId});
      layout_.lock_word.reset();
    }
    if (random_.OneIn(3)) LeaveOut({kDeliverException});
    if (random_.OneIn(8)) return LeaveOut({kException, kDeliverException});
    if (kHostTarget == Target::kArm64) {
      if (HasFixedRole(kArm64JumpRegister)) return;
      Free(kArm64JumpRegister);
    }
    if (random_.OneIn(3)) layout_.entry_points.exception_exit = NewOffset();
    if (profile_.entry == Entry::kRegisters && layout_.Has(kFlags) && Coin()) {
      layout_.entry_points.critical_detour = NewOffset();
    }
  }

  void DrawSteps() {
    StepLayout& steps = layout_.steps;
    const bool must_poll = layout_.Has(kSuspend) && !layout_.Has(kFlags);
    for (int n = layout_.Has(kSuspend) ? random_.Below(3) + must_poll : 0; n > 0; --n) {
      const int64_t number = random_.From(std::array<int64_t, 4>{3, 0x100, 0x12345, 0xffffffff});
      Add(steps.poll,
          {Coin() ? Step::kAnyBit : Step::kNotEqual, NewAddress(), {Start::kNumber, number}});
    }
    if (Coin()) {
      LeaveOut({kTopFrame});
      const FieldPath anchor = NewAddress();
      Add(steps.enter, {Step::kStore, anchor, {Start::kFrame, random_.Below(2)}});
      Add(steps.exit, {Step::kStore, anchor, {Start::kNumber, 0}});
    }
    for (int n = random_.Below(5); n > 0; --n) Add(steps.enter, DrawStore(true));
    for (int n = random_.Below(3); n > 0; --n) Add(steps.exit, DrawStore(false));
  }

  // A field's old place holds its path's first pointer.
  void DrawPaths(bool for_upcalls) {
    const int rarity = random_.From(std::array{1, 2, 6, 1000});
    const bool shares_word = layout_.Has(kState) && layout_.thread.state == layout_.thread.flags;
    ForEachField([&](LayoutField field) {
      if (field == kSelf || !random_.OneIn(rarity)) return;
      const bool is_entry_point = Name(field).starts_with("entry_points.");
      const FieldPath old = layout_.Find(field);
      layout_.Set(field, random_.OneIn(3)                           ? Extend(NewGlobal(), 0)
                         : is_entry_point && !for_upcalls && Coin() ? Extend(NewInMethod(), 0)
                                                                    : Extend(old, 1));
    });
    if (shares_word) layout_.Set(kState, layout_.Find(kFlags));
    FreeScratch();
  }

 private:
  using enum LayoutField;
  using Start = FieldPath::Start;
  using Step = StubStep::Kind;
  static constexpr Register kArm64JumpRegister = Register::Core(16);

  static bool InMethod(LayoutField field) { return Name(field).starts_with("method."); }
  static void Add(StubSteps& steps, const StubStep& step) {
    if (!steps.Add(step)) throw std::runtime_error("too many steps");
  }
  bool Coin() { return random_.OneIn(2); }

  template <typename Visit>
  void ForEachField(Visit visit) {
    for (size_t i = 0; i < kLayoutFieldCount; ++i) {
      if (layout_.Has(static_cast<LayoutField>(i))) visit(static_cast<LayoutField>(i));
    }
  }

  void LeaveOut(std::initializer_list<LayoutField> fields) {
    for (const LayoutField field : fields) layout_.Set(field, {});
  }

  int32_t NewOffset() { return last_offset_ += 8; }
  FieldPath NewGlobal() { return {Start::kNumber, static_cast<int64_t>(GlobalWord(globals_++))}; }
  FieldPath NewInMethod() { return {Start::kMethod, (Coin() ? 64 : 6000) + 8 * in_method_++}; }

  FieldPath Extend(FieldPath path, int least_loads) {
    path.loads = random_.OneIn(20) ? FieldPath::kMostLoads : least_loads + random_.Below(2);
    for (size_t i = 0; i < path.loads; ++i) {
      path.after_load[i] = random_.From(std::array{0, 8, 264, -8, -1024, 70000});
    }
    return path;
  }

  FieldPath NewAddress() {
    if (Coin()) return Extend({Start::kThread, NewOffset()}, 0);
    return Extend(Coin() ? NewGlobal() : NewInMethod(), 0);
  }

  StubStep DrawStore(bool on_entry) {
    const auto number = static_cast<int64_t>(random_.From(
        std::array<uint64_t, 4>{0, 7, 0x80000001, static_cast<uintptr_t>(random_.Bits())}));
    if (random_.OneIn(4))
      return {Step::kStore32, NewAddress(), {Start::kNumber, number & 0xffffffff}};
    if (random_.OneIn(4)) return {Step::kStore, NewAddress(), {Start::kNumber, number}};
    if (!on_entry || random_.OneIn(4)) return {Step::kStore, NewAddress(), NewAddress()};
    const Start start = random_.From(
        std::array{Start::kThread, Start::kMethod, Start::kStackPointer, Start::kStackPointer,
                   Start::kCaller, Start::kProgramCounter, Start::kProgramCounter});
    return {Step::kStore, NewAddress(), {start, random_.From(std::array{0, 0, 1, -16})}};
  }

  bool HasFixedRole(Register reg) const {
    const Register* const thread = std::get_if<Register>(&convention_.thread);
    return convention_.method == reg || (thread && *thread == reg);
  }

  void Free(Register reg) {
    std::erase(convention_.core_arguments, reg);
    convention_.preserved.Remove(reg);
  }

  // Paths and far fields take registers, some of them before the frame can save any.
  void FreeScratch() {
    RegisterSet choices = (CallerSaved() | CalleeSaved()).core() - RegisterSet{kFramePointer};
    for (int count = 3; count > 0;) {
      const Register reg = random_.TakeFrom(choices);
      if (HasFixedRole(reg)) continue;
      Free(reg);
      --count;
    }
  }

  Profile& profile_;
  Policy& policy_;
  Layout& layout_;
  RegisterConvention& convention_;
  Random& random_;
  int32_t last_offset_ = 0;
  int globals_ = 0;
  int in_method_ = 0;
};

}  // namespace

void DrawPaths(Profile& profile, Random& random, bool for_upcalls) {
  ChoiceDrawer(profile, random).DrawPaths(for_upcalls);
}

void DrawChoices(Profile& profile, Random& random) {
  ChoiceDrawer drawer(profile, random);
  drawer.DrawFrame();
  drawer.DrawReferences();
  drawer.DrawTransition();
  drawer.DrawExits();
  drawer.DrawSteps();
  drawer.DrawPaths(false);
}

}  // namespace gangway::test
