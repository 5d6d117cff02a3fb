#include "jni_macro_assembler.h"

namespace gangway {
namespace {

constexpr uint32_t kAllBits = ~0U;

}  // namespace

void JniMacroAssembler::CopyJniEnv(Location to) {
  if (!layout_.thread.jni_env_is_pointer) {
    CopyAddress(to, PathOf(LayoutField::kJniEnv));
  } else if (to.is_register()) {
    LoadField(to.reg, LayoutField::kJniEnv, word());
  } else {
    masm_.Copy(to, Reach(*this, LayoutField::kJniEnv), word());
  }
}

void JniMacroAssembler::Poll(const StubStep& poll, Label slow, bool after_transition) {
  const auto number = static_cast<uint32_t>(poll.value.first);
  const bool tests_bits = poll.kind == StubStep::Kind::kAnyBit;
  const bool acquires = after_transition && (policy_.transition == Transition::kFence ||
                                             policy_.transition == Transition::kCas);
  if (tests_bits && !acquires)
    return masm_.JumpIfAnyBit(Reach(*this, poll.address), 4, number, slow);
  const Scratch value(masm_);
  const Reach polled(*this, poll.address, value);
  acquires ? masm_.LoadAcquire(value, polled) : masm_.Copy(value.location(), polled, 4);
  tests_bits ? masm_.JumpIfAnyBit(value.location(), 4, number, slow)
             : masm_.JumpIfNotEqual(value, number, 4, slow);
}

void JniMacroAssembler::SuspendCheck(Label slow, bool after_transition) {
  const FieldPath& flags = PathOf(LayoutField::kFlags);
  // A swap of the word that holds the flags too has already seen them all down.
  if (!flags || (after_transition && flags == PathOf(LayoutField::kState))) return;
  Poll({StubStep::Kind::kAnyBit, flags, {FieldPath::Start::kNumber, layout_.poll_mask}}, slow,
       after_transition);
}

void JniMacroAssembler::Polls(Label slow, bool after_transition) {
  for (const StubStep& poll : layout_.steps.poll) Poll(poll, slow, after_transition);
}

void JniMacroAssembler::ExceptionPoll(Label slow) {
  if (!PathOf(LayoutField::kException)) return;
  masm_.JumpIfAnyBit(Reach(*this, LayoutField::kException), word(), kAllBits, slow);
}

void JniMacroAssembler::HookCheck(Label slow) {
  masm_.JumpIfAnyBit(Reach(*this, LayoutField::kFlags), 4, layout_.hook_mask, slow);
}

// A collector that sees the native state must see the frame and every heap write before it.
void JniMacroAssembler::TransitionToNative(Label slow) {
  if (!PathOf(LayoutField::kState)) return;
  const Reach state(*this, LayoutField::kState);
  if (policy_.transition == Transition::kCas) {
    masm_.CompareAndSwap(state, Location::Constant(layout_.runnable_state),
                         Location::Constant(layout_.native_state), Ordering::kRelease, slow);
  } else {
    masm_.StoreRelease(state, layout_.native_state);
  }
}

// The suspend check's load must not pass this store. Under `membarrier` the suspender sees to that.
void JniMacroAssembler::TransitionToRunnable(Label slow) {
  if (!PathOf(LayoutField::kState)) return;
  const Reach state(*this, LayoutField::kState);
  const uint32_t next = layout_.returning_state.value_or(layout_.runnable_state);
  if (policy_.transition == Transition::kCas) {
    masm_.CompareAndSwap(state, Location::Constant(layout_.native_state), Location::Constant(next),
                         Ordering::kFull, slow);
  } else if (policy_.transition == Transition::kFence) {
    masm_.StoreFenced(state, next);
  } else {
    masm_.StoreConstant(state, next, 4);
  }
}

void JniMacroAssembler::FinishTransition() {
  if (!layout_.returning_state) return;
  masm_.StoreConstant(Reach(*this, LayoutField::kState), layout_.runnable_state, 4);
}

void JniMacroAssembler::PublishFrame() {
  if (!PathOf(LayoutField::kTopFrame)) return;
  masm_.StoreAddress(Reach(*this, LayoutField::kTopFrame), method_slot_);
}

void JniMacroAssembler::RetractFrame() {
  if (!PathOf(LayoutField::kTopFrame)) return;
  masm_.StoreConstant(Reach(*this, LayoutField::kTopFrame), 0, word());
}

void JniMacroAssembler::MakeHandle(Register reference, Location root) {
  if (policy_.references == ReferenceForm::kHandles) masm_.AddressOfUnlessNull(reference, root);
}

void JniMacroAssembler::CreateHandle(const Handle& handle) {
  const Scratch value(masm_);
  masm_.Copy(ReferenceMove(value.location(), handle.reference));
  if (handle.root != handle.reference)
    masm_.Copy(handle.root, value.location(), layout_.reference_size);
  MakeHandle(value, handle.root);
  masm_.Copy(handle.to, value.location(), word());
}

// Neighbouring stores then follow each other. ARM pairs them, and x86 commits two in a cycle.
void JniMacroAssembler::CreateHandles(const Handle& a, const Handle& b) {
  const int needed = masm_.abi().link ? 3 : 2;  // ARM may need one more for an address.
  if (masm_.scratch().core().size() < needed) {
    CreateHandle(a);
    CreateHandle(b);
    return;
  }
  const Scratch first(masm_);
  const Scratch second(masm_);
  auto store = [&](Location to_a, Location to_b, int size) {
    masm_.Moves(
        {{Move::Copy(to_a, first.location(), size), Move::Copy(to_b, second.location(), size)}});
  };
  masm_.Moves({{ReferenceMove(first.location(), a.reference),
                ReferenceMove(second.location(), b.reference)}});
  if (a.root != a.reference || b.root != b.reference) store(a.root, b.root, layout_.reference_size);
  MakeHandle(first, a.root);
  MakeHandle(second, b.root);
  store(a.to, b.to, word());
}

void JniMacroAssembler::DecodeHandle(Register handle, Label tagged, Label done) {
  masm_.JumpIfNull(handle, done);
  if (layout_.handle_tag_mask != 0) {
    masm_.JumpIfAnyBit(Location::In(handle), 4, layout_.handle_tag_mask, tagged);
  }
  // A 4-byte load clears the rest of the register on every 64-bit target.
  masm_.Copy(Location::In(handle), Location::At(handle, 0), layout_.reference_size);
  masm_.Bind(done);
}

void JniMacroAssembler::MonitorEnter(Register object, Label slow) {
  masm_.CompareAndSwap(Location::At(object, layout_.lock_word.value_or(0)), Location::Constant(0),
                       Reach(*this, LayoutField::kLockId), Ordering::kAcquire, slow);
}

void JniMacroAssembler::MonitorExit(Register object, Label slow) {
  masm_.CompareAndSwap(Location::At(object, layout_.lock_word.value_or(0)),
                       Reach(*this, LayoutField::kLockId), Location::Constant(0),
                       Ordering::kRelease, slow);
}

void JniMacroAssembler::PushLocalFrame(Location saved_cookie) {
  const Reach cookie(*this, LayoutField::kLocalCookie);
  masm_.Copy(saved_cookie, cookie, 4);
  masm_.Copy(cookie, Reach(*this, LayoutField::kLocalTop), 4);
}

// Beside a result, x86 may have too few registers to hold the ends of both paths.
void JniMacroAssembler::PopLocalFrame(Location saved_cookie) {
  if (masm_.scratch().core().size() < 3 && !layout_.thread.local_cookie) {
    const Scratch value(masm_);
    LoadField(value, LayoutField::kLocalCookie, 4);
    masm_.Copy(Reach(*this, LayoutField::kLocalTop), value.location(), 4);
    masm_.Copy(value.location(), saved_cookie, 4);
    return masm_.Copy(Reach(*this, LayoutField::kLocalCookie), value.location(), 4);
  }
  const Reach cookie(*this, LayoutField::kLocalCookie);
  masm_.Copy(Reach(*this, LayoutField::kLocalTop), cookie, 4);
  masm_.Copy(cookie, saved_cookie, 4);
}

void JniMacroAssembler::CaptureErrno() {
  const Scratch value(masm_);
  LoadField(value, LayoutField::kErrnoAddress, word());
  masm_.Copy(value.location(), Location::At(value, 0), 4);
  masm_.Copy(Reach(*this, LayoutField::kSavedErrno), value.location(), 4);
}

}  // namespace gangway
