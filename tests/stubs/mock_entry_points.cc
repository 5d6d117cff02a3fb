// What a stub calls: the native and the entry points.
#include <utility>

#include "mock_runtime.h"
#include "mock_values.h"

namespace gangway::test {

using Thrower = Scenario::Thrower;

void MockRuntime::MayThrow(Thrower who) {
  if (scenario_.thrower == who && !is_critical_ && Has(LayoutField::kException)) Throw();
}

void MockRuntime::Native(Machine& machine) {
  Check(!ran_native_ && !threw_, "the native runs once, with no exception pending");
  ran_native_ = true;
  Check(!owes_barrier_, "a raised flag leads to the read barrier");
  const bool is_native = modifiers_.kind == Kind::kNormal &&
                         (Has(LayoutField::kState) || policy_.transition == Transition::kToken);
  CheckEqual(State(), is_native ? layout_.native_state : layout_.runnable_state, "the state");
  if (modifiers_.is_synchronized) {
    Check(heap_.lock_word() == kLockId || heap_.lock_word() == kInflated, "the monitor is held");
  }
  if (!is_critical_) {
    const bool hooked = scenario_.hooks && policy_.hooks;
    CheckEqual(calls_[static_cast<size_t>(LayoutField::kMethodEntry)], hooked, "entry hook calls");
    MayThrow(Thrower::kNative);
    if (result_type_ == Type::kReference) {
      local_reference_ = heap_.Address(MockHeap::kResult);
    }
    Collect();
  }
  RunNative(machine);
  AfterNative();
}

void MockRuntime::RunNative(Machine& machine) {
  natives_.exchange->native_result = NativeResult();
  machine.PushReturnAddress(AddressOf(Trap::kReturn));
  Check(machine.Run(natives_.native) == Trap::kReturn, "the native returns");
  machine.TrashShadowSpace();
  CheckReceived();

  // Everything but the result's own bytes may hold anything, unless C widens it.
  const Type type = result_type_;
  const int size = SizeOf(type, kWord);
  const Machine returned = machine;
  machine.Trash(CallerSaved(), random_);
  auto keep = [&](Register reg, int bytes) { machine.Set(reg, returned.Get(reg, bytes), bytes); };
  if (IsFloat(type) && target_ != Target::kArmSoftFp) return keep(kFloatResult, size);
  keep(CoreResult(0), kIsRiscv ? kWord : std::min(std::max(size, 4), kWord));
  if (size > kWord) keep(CoreResult(1), kWord);
}

uint64_t MockRuntime::NativeResult() const {
  if (result_type_ != Type::kReference) return values_.result;
  if (threw_) return kGarbageHandle | (scenario_.tags_result ? 1 : 0);
  if (is_raw()) return ExpectedResult() | (scenario_.tags_result ? layout_.raw_tag_mask : 0);
  if (values_.result == 0) return 0;
  if (values_.result == MockHeap::kResult) {
    return AddressOf(&local_reference_) | (scenario_.tags_result ? layout_.handle_tag_mask & 1 : 0);
  }
  return method() + *layout_.method.declaring_class;
}

void MockRuntime::CheckReceived() {
  const auto* received = natives_.exchange->received.data();
  auto check_handle = [&](uintptr_t handle, int object, size_t index) {
    if (object == 0) return CheckEqual(handle, 0, "the handle of null", index);
    if (is_raw()) return CheckEqual(handle, heap_.Address(object), "a raw reference", index);
    Check(handle != 0 && (handle & layout_.handle_tag_mask) == 0, "a handle is a slot's address");
    CheckEqual(Peek(handle, layout_.reference_size), heap_.Address(object), "a reference", index);
  };
  if (!is_critical_) {
    const bool is_separate = layout_.thread.jni_env_is_pointer;
    CheckEqual(static_cast<uintptr_t>(*received++),
               is_separate ? kSeparateJniEnv : Field(layout_.thread.jni_env), "the JNIEnv");
    if (roots_class() && !is_raw()) {
      CheckEqual(static_cast<uintptr_t>(*received), TopFrame() - layout_.reference_size,
                 "the jclass");
    }
    if (modifiers_.is_static) check_handle(*received++, MockHeap::kClass, 0);
  }
  for (size_t i = 0; i < types_.size(); ++i) {
    const uint64_t sent = values_.arguments[i];
    if (types_[i] == Type::kReference && is_critical_) {
      const auto array = static_cast<int>(sent);
      const uint64_t length = received++[i];
      CheckEqual(static_cast<uint32_t>(length), MockHeap::LengthOf(array), "an array's length", i);
      Check(IsWidened(length), "a length is widened");
      CheckEqual(static_cast<uintptr_t>(received[i]),
                 array == 0 ? 0 : heap_.Address(array) + *layout_.array_elements, "its elements",
                 i);
    } else if (types_[i] == Type::kReference) {
      check_handle(received[i], static_cast<int>(sent), i);
    } else {
      const uint64_t mask = SizeOf(types_[i], kWord) == 8 ? ~uint64_t{0} : 0xffffffff;
      CheckEqual(received[i] & mask, Extend(types_[i], sent) & mask, "an argument", i);
      Check(IsFloat(types_[i]) || mask != 0xffffffff || IsWidened(received[i]),
            "an argument is widened");
    }
  }
}

// What the native and other threads do before it returns.
void MockRuntime::AfterNative() {
  errno_ = kNativeErrno;
  if (is_critical_) return;
  if (policy_.local_frames == LocalFrames::kEager) {
    CheckEqual(Word32(layout_.thread.local_cookie), kLocalTop, "the cookie in the native");
    SetWord32(layout_.thread.local_top, kLocalTop + 5);
  }
  owes_suspension_ = scenario_.suspends && Has(LayoutField::kSuspend);
  if (owes_suspension_) RequestSuspension();
  if (scenario_.hooks && policy_.hooks) Raise(kHookFlag);
  owes_leave_ = (owes_suspension_ || PolledFlags() != 0) &&
                (policy_.local_frames == LocalFrames::kLazy || policy_.hooks);
  if (!scenario_.contends_after) return;
  if (modifiers_.is_synchronized) heap_.set_lock_word(kInflated);
  if (modifiers_.kind == Kind::kNormal) Contend();
}

uintptr_t MockRuntime::Serve(LayoutField entry_point, const Machine& machine) {
  ++runtime_calls_;
  Check(++calls_[static_cast<size_t>(entry_point)] == 1, "no entry point is called twice");
  const bool takes_token =
      entry_point == LayoutField::kNativeEnd && policy_.transition == Transition::kToken;
  CheckEqual(machine.Argument(0), takes_token ? kToken : thread(), "an entry point's argument");
  const bool is_end =
      entry_point == LayoutField::kNativeEnd || entry_point == LayoutField::kFastEnd;
  const bool is_returning = entry_point == LayoutField::kSuspend && layout_.returning_state &&
                            modifiers_.kind == Kind::kNormal;
  if (!is_end)
    CheckEqual(State(), is_returning ? *layout_.returning_state : layout_.runnable_state,
               "the state in an entry point");
  Check(!owes_suspension_ || is_end || entry_point == LayoutField::kSuspend,
        "nothing comes between a suspend request and the suspension");
  const bool is_decoded =
      entry_point == LayoutField::kLeave ||
      (is_raw() && ran_native_ && entry_point != LayoutField::kDeliverException);
  Check((result_state_ == ResultState::kReference) ==
            (is_decoded && result_type_ == Type::kReference),
        "a result is a root just when it has been decoded");
  switch (entry_point) {
    case LayoutField::kSuspend: Suspend(); break;
    case LayoutField::kLeave: Leave(machine.Argument(1), machine.Argument(2)); break;
    case LayoutField::kDeliverException: Deliver(); break;
    case LayoutField::kDecodeHandle: return Decode(machine.Argument(1));
    case LayoutField::kLock: Lock(machine.Argument(1)); break;
    case LayoutField::kUnlock: Unlock(machine.Argument(1)); break;
    case LayoutField::kMethodEntry: Collect(), MayThrow(Thrower::kHook); break;
    case LayoutField::kNativeStart: return Start();
    case LayoutField::kFastStart: Collect(); break;
    case LayoutField::kNativeEnd:
    case LayoutField::kFastEnd: return End();
    default: Check(false, "only entry points are served");
  }
  return random_.Bits();
}

void MockRuntime::Suspend() {
  const Type type = result_type_;
  const ResultState expected = type == Type::kVoid        ? ResultState::kNone
                               : type != Type::kReference ? ResultState::kPrimitive
                               : is_raw()                 ? ResultState::kReference
                                                          : ResultState::kHandle;
  Check(result_state_ == expected, "the record says what the result is at a suspension");
  Collect(expected == ResultState::kReference);
  Lower(kSuspendFlag);
  QuietPolls();
  owes_suspension_ = false;
  MayThrow(Thrower::kSuspend);
}

void MockRuntime::CheckResultAt(uintptr_t address) {
  CheckEqual(address, TopFrame() + frame_->result_offset, "the result's address");
  if (threw_) return;
  CheckEqual(Extend(result_type_, Peek(address, SizeOf(result_type_, layout_.reference_size))),
             ExpectedResult(), "the result that an exit hook sees");
}

void MockRuntime::Leave(uintptr_t result, uint32_t state) {
  CheckEqual(state, static_cast<uint32_t>(result_state_), "what `leave` is told of the result");
  Check((result == 0) == (result_type_ == Type::kVoid), "`leave` gets the result's address");
  if (result != 0) CheckResultAt(result);
  Check(!ran_native_ || heap_.lock_word() == 0, "the monitor is free before `leave`");
  local_reference_ = 0;
  Collect(result_type_ == Type::kReference);
  owes_leave_ = false;
  MayThrow(Thrower::kLeave);
}

// This may unwind, so everything must have been undone.
void MockRuntime::Deliver() {
  Check(threw_ && !owes_leave_, "an exception is delivered last, and only if there is one");
  Check(!ran_native_ || heap_.lock_word() == 0, "the monitor is free before a delivery");
  if (layout_.thread.local_cookie) {
    CheckEqual(Word32(layout_.thread.local_cookie), kCookie, "the cookie at a delivery");
  }
  Collect();
}

uintptr_t MockRuntime::Decode(uintptr_t handle) {
  Check(result_type_ == Type::kReference, "only a reference is decoded");
  Check(!threw_, "no result is decoded while an exception is pending");
  CheckEqual(handle, NativeResult(), "the handle to decode");
  return Peek(handle & ~uintptr_t{layout_.handle_tag_mask}, layout_.reference_size);
}

void MockRuntime::Lock(uintptr_t handle) {
  Check(modifiers_.is_synchronized, "only a synchronized method locks");
  Collect();
  CheckEqual(Peek(handle, layout_.reference_size), heap_.Address(monitor_), "the object to lock");
  MayThrow(Thrower::kLock);
  if (!threw_) heap_.set_lock_word(kLockId);
}

void MockRuntime::Unlock(uintptr_t handle) {
  Collect();
  CheckEqual(Peek(handle, layout_.reference_size), heap_.Address(monitor_), "the object to unlock");
  Check(heap_.lock_word() == kLockId || heap_.lock_word() == kInflated, "the monitor is held");
  heap_.set_lock_word(0);
  MayThrow(Thrower::kUnlock);
}

void MockRuntime::ReadBarrier(const Machine& machine) {
  Check(std::exchange(owes_barrier_, false), "only a static method's class has a barrier, once");
  CheckEqual(machine.Argument(0), thread(), "the barrier's thread");
  const int size = layout_.reference_size;
  CheckEqual(Peek(machine.Argument(1), size), kStaleClass, "the class that the barrier gets");
  Poke(machine.Argument(1), heap_.Address(MockHeap::kClass), size);
  Poke(method() + *layout_.method.declaring_class, heap_.Address(MockHeap::kClass), size);
}

// From here on a collector may be moving the method, if the profile says that methods move.
uintptr_t MockRuntime::Start() {
  Collect();
  SetState(layout_.native_state);
  if (policy_.class_root) Poke(method() + *layout_.method.native, AddressOf(Trap::kStub));
  return kToken;
}

uint32_t MockRuntime::End() {
  Collect();
  SetState(layout_.runnable_state);
  return PolledFlags();
}

}  // namespace gangway::test
