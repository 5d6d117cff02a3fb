// The thread, the frame checks and the collector. mock_entry_points.cc has what stubs call.
#include "mock_runtime.h"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <utility>

#include "apple.h"
#include "mock_values.h"

namespace gangway::test {
namespace {

// Fields lie on both sides of the middle.
alignas(16) std::array<uint8_t, 256 * 1024> thread_record;
alignas(16) std::array<uint8_t, 16 * 1024> method_record;

// A signature lies above the 48 bits of an address.
void CheckReturnAddress(uintptr_t slot, const Policy& policy) {
  const bool is_signed = policy.sign_returns && kHostTarget == Target::kArm64;
  CheckEqual(Peek(slot, is_signed ? 6 : kWord), AddressOf(Trap::kReturn), "the return address");
}

}  // namespace

void CheckEqual(uint64_t actual, uint64_t expected, const char* what, size_t index) {
  if (actual == expected) return;
  std::array<char, 200> text{};
  std::snprintf(text.data(), text.size(), "%s (%zu) is %#" PRIx64 ", not %#" PRIx64, what, index,
                actual, expected);
  throw std::runtime_error(text.data());
}

uint64_t Extend(Type type, uint64_t bits) {
  switch (type) {
    case Type::kVoid: return 0;
    case Type::kBoolean: return bits & 0xff;
    case Type::kByte: return static_cast<int8_t>(bits);
    case Type::kChar: return bits & 0xffff;
    case Type::kShort: return static_cast<int16_t>(bits);
    case Type::kInt: return static_cast<int32_t>(bits);
    case Type::kFloat: return static_cast<uint32_t>(bits);
    default: return bits;
  }
}

Scenario Scenario::Draw(Random& random) {
  auto coin = [&] { return random.OneIn(2); };
  const auto thrower = coin() ? static_cast<Thrower>(random.Below(7)) : Thrower::kNative;
  return {coin(), coin(), coin(), coin(),
          coin(), coin(), true,   coin() ? thrower : Thrower::kNobody};
}

std::string Scenario::ToString() const {
  std::string text = "thrower " + std::to_string(static_cast<int>(thrower));
  for (const auto& [is_on, name] : {std::pair{suspends, "suspends"},
                                    {hooks, "hooks"},
                                    {contends_before, "contends_before"},
                                    {contends_after, "contends_after"},
                                    {tags_result, "tags_result"},
                                    {binds_lazily, "binds_lazily"},
                                    {collects, "collects"}}) {
    if (is_on) text.append(" ").append(name);
  }
  return text;
}

MockRuntime::MockRuntime(const Generator& generator, const Shape& shape, const CallValues& values,
                         const Scenario& scenario, const Natives& natives, Random& random)
    : given_(generator.layout()),
      policy_(generator.profile().policy),
      target_(generator.target()),
      shape_(shape),
      modifiers_(shape.modifiers()),
      is_critical_(modifiers_.kind == Kind::kCritical),
      types_(AllArguments(shape)),
      values_(values),
      scenario_(scenario),
      natives_(natives),
      random_(random),
      monitor_(modifiers_.is_static ? MockHeap::kClass : static_cast<int>(values.arguments[0])),
      heap_(layout_, monitor_) {
  SetUpThread();
  SetUpSteps();
  const MethodLayout& fields = layout_.method;
  Poke(method() + *fields.declaring_class, heap_.Address(MockHeap::kClass), layout_.reference_size);
  Poke(method() + *fields.native,
       scenario.binds_lazily ? natives.binder : AddressOf(Trap::kNative));
  Poke(method() + *fields.resolve, AddressOf(Trap::kResolve));
  if (is_critical_) return;
  if (scenario.hooks && policy_.hooks) Raise(kHookFlag);
  if (!scenario.contends_before) return;
  if (layout_.entry_points.read_barrier) {
    SetWord32(layout_.thread.barrier_flag, 0x10000);
    owes_barrier_ = modifiers_.is_static;
    if (owes_barrier_)
      Poke(method() + *fields.declaring_class, kStaleClass, layout_.reference_size);
  }
  if (modifiers_.is_synchronized) heap_.set_lock_word(kOtherOwner);
  if (modifiers_.kind == Kind::kNormal && policy_.transition == Transition::kCas) {
    SetWord32(layout_.thread.state, Word32(layout_.thread.state) | kStateNoise);
  }
}

uintptr_t MockRuntime::thread() { return AddressOf(&thread_record[thread_record.size() / 2]); }
uintptr_t MockRuntime::method() { return AddressOf(&method_record[method_record.size() / 2]); }

// The mock keeps its own account of what the profile leaves out.
Layout MockRuntime::Complete() {
  Layout layout = paths_.Flatten(given_);
  ThreadLayout& t = layout.thread;
  for (ThreadField* field : {&t.flags, &t.state, &t.exception, &t.top_frame}) {
    if (!*field) *field = paths_.SpareField();
  }
  return layout;
}

bool MockRuntime::AskForDetour() {
  if (!is_critical_ || !layout_.entry_points.critical_detour || !scenario_.suspends) return false;
  Raise(kSuspendFlag);
  return true;
}

void MockRuntime::SetUpThread() {
  const ThreadLayout& t = layout_.thread;
  auto set = [&](const Offset& field, uint64_t value, int size) {
    if (field) Poke(Field(field), value, size);
  };
  // Flags outside the mask are the runtime's own business, and must not slow a call.
  set(t.flags, ~layout_.poll_mask & ~layout_.hook_mask & 0x40, 4);
  set(t.state, layout_.runnable_state, 4);
  set(t.exception, 0, kWord);
  set(t.top_frame, 0, kWord);
  set(t.jni_env, kSeparateJniEnv, kWord);
  set(t.self, thread(), kWord);
  set(t.lock_id, kLockId, 4);
  set(t.errno_address, AddressOf(&errno_), kWord);
  set(t.saved_errno, 0, 4);
  set(t.local_cookie, kCookie, 4);
  set(t.local_top, kLocalTop, 4);
  set(t.barrier_flag, 0, 4);
  set(layout_.entry_points.read_barrier, AddressOf(Trap::kReadBarrier), kWord);
  set(layout_.entry_points.exception_exit, AddressOf(Trap::kExceptionExit), kWord);
  set(layout_.entry_points.critical_detour, AddressOf(Trap::kDetour), kWord);
  for (size_t i = 0; i < kEntryPointCount; ++i) {
    const FieldPath& entry_point = layout_.Find(static_cast<LayoutField>(i));
    if (entry_point) set(entry_point.first, AddressOf(static_cast<Trap>(i)), kWord);
  }
}

uint32_t MockRuntime::State() const {
  const bool shared = layout_.thread.flags == layout_.thread.state;
  return Word32(layout_.thread.state) & ~(shared ? layout_.poll_mask : 0) & ~kStateNoise;
}

void MockRuntime::SetState(uint32_t state) {
  const uint32_t flags = Word32(layout_.thread.state) & ~kStateNoise & ~State();
  SetWord32(layout_.thread.state, state | flags);
}

uint64_t MockRuntime::Argument(size_t index) const {
  const uint64_t value = values_.arguments[index];
  if (types_[index] != Type::kReference) return value;
  return heap_.Address(static_cast<int>(value)) | (layout_.reference_size == 4 ? kUpperNoise : 0);
}

Trap MockRuntime::Serve(Machine& machine, uintptr_t pc, Machine& preserved) {
  preserved_ = &preserved;
  caller_sp_ = preserved.sp;
  for (;;) {
    const Trap trap = machine.Run(pc);
    if (trap >= Trap::kReturn) return trap;
    pc = machine.PopReturnAddress();
    CheckCall(machine, trap, pc);
    if (trap == Trap::kNative) {
      Native(machine);
      continue;
    }
    uintptr_t result = AddressOf(Trap::kNative);
    if (trap == Trap::kResolve) {
      CheckEqual(machine.Argument(0), method(), "the binder's method");
    } else if (trap == Trap::kReadBarrier) {
      ReadBarrier(machine);
    } else {
      result = Serve(static_cast<LayoutField>(trap), machine);
    }
    // A callee owns its stack arguments too.
    const int arguments = trap == static_cast<Trap>(LayoutField::kLeave) ? 3 : 2;
    for (int i = 0; i < (trap == Trap::kResolve ? 1 : arguments); ++i) machine.SetArgument(i, ~i);
    machine.TrashShadowSpace();
    machine.Trash(CallerSaved(), random_);
    const bool is_narrow =
        trap != Trap::kResolve && trap != static_cast<Trap>(LayoutField::kNativeStart) &&
        (trap != static_cast<Trap>(LayoutField::kDecodeHandle) || layout_.reference_size == 4);
    machine.Set(CoreResult(0), result, is_narrow ? 4 : kWord);
    errno_ = 0;
  }
}

void MockRuntime::CheckCall(const Machine& machine, Trap trap, uintptr_t return_address) {
  CheckEqual(machine.sp % kStackAlignment, 0, "the stack's misalignment at a call");
  CheckEqual(machine.X87Depth(), 0, "the x87 stack's depth at a call");
  // A critical stub may jump to its native, which then returns straight to the stub's caller.
  const bool may_be_tail_call = is_critical_ && code_.size() == 1 && code_[0].safepoints.empty();
  if (trap == Trap::kResolve || may_be_tail_call) return;
  for (const CodeRecords& code : code_) {
    for (const Safepoint& safepoint : code.safepoints) {
      if (code.start + safepoint.return_offset + kThumbBit != return_address) continue;
      frame_ = &code.frame;
      result_state_ = safepoint.result;
      return CheckFrame(machine, code);
    }
  }
  Check(false, "every call has a safepoint record");
}

void MockRuntime::CheckFrame(const Machine& machine, const CodeRecords& code) {
  if (is_critical_) {
    return CheckEqual(Peek(Field(layout_.thread.top_frame)), 0, "a critical call's top frame");
  }
  CheckEnterSteps(machine, code);
  const uintptr_t top = TopFrame();
  Check(top != 0, "the frame is published");
  CheckEqual(Peek(top), method(), "the frame's method");
  const auto at_home = std::ranges::count_if(homes_, [](uintptr_t home) { return home != 0; });
  CheckEqual(frame_->root_count, shape_.root_count() + roots_class() - at_home, "the root count");
  if (frame_->caller_offset == 0) return;
  if (is_called_by_test_) {
    CheckReturnAddress(top + frame_->return_offset, policy_);
    if (HasFrameRecords(policy_, target_)) CheckFrameRecord(machine);
  }
  CheckEqual(top + frame_->caller_offset, caller_sp_,
             "the caller's stack pointer by the frame map");
}

void MockRuntime::CheckFrameRecord(const Machine& machine) const {
  const uintptr_t record = machine.Get(kFramePointer, kWord) - kFramePointerBias;
  CheckEqual(record + 2 * kWord, caller_sp_, "the end of the frame record");
  CheckEqual(Peek(record), preserved_->Get(kFramePointer, kWord), "the frame record's link");
  CheckReturnAddress(record + kWord, policy_);
}

// Checks a root before the move, and updates it after.
void MockRuntime::Relocate(uintptr_t slot, int object, const char* what, bool after) {
  if (after) return Poke(slot, heap_.Address(object), layout_.reference_size);
  CheckEqual(Peek(slot, layout_.reference_size), heap_.Address(object), what, object);
}

void MockRuntime::Collect(bool result_is_root) {
  if (!scenario_.collects) return;
  Check(!owes_barrier_, "the read barrier comes before any safepoint");
  const uintptr_t top = TopFrame();
  const int result = threw_ ? 0 : static_cast<int>(values_.result);
  for (const bool after : {false, true}) {
    if (after && !is_raw()) heap_.MoveEverything();
    Relocate(method() + *layout_.method.declaring_class, MockHeap::kClass, "the class", after);
    uintptr_t root = top;
    auto next_root = [&] { return root -= layout_.reference_size; };
    if (roots_class()) Relocate(next_root(), MockHeap::kClass, "the class's root", after);
    for (size_t i = 0; i < types_.size(); ++i) {
      if (types_[i] != Type::kReference) continue;
      Relocate(homes_.empty() || homes_[i] == 0 ? next_root() : homes_[i],
               static_cast<int>(values_.arguments[i]), "a root", after);
    }
    if (local_reference_ != 0) {
      Relocate(AddressOf(&local_reference_), MockHeap::kResult, "the local reference", after);
    }
    if (result_is_root && !(is_raw() && threw_))
      Relocate(top + frame_->result_offset, result, "the result", after);
  }
  if (!is_called_by_test_) return;
  uintptr_t spill = top + frame_->spill_offset;
  for (int number = 0; number < 32; ++number) {
    if ((frame_->spilled_registers >> number & 1) == 0) continue;
    const Register reg = Register::Core(number);
    const uintptr_t slot = std::exchange(spill, spill + kWord);
    CheckEqual(Peek(slot), preserved_->Get(reg, kWord), "a spilled register", number);
    preserved_->Set(reg, Peek(slot) + 8, kWord);
    Poke(slot, Peek(slot) + 8);
  }
}

uint64_t MockRuntime::ExpectedResult() const {
  const Type type = JavaType(shape_.result());
  if (type == Type::kReference) return heap_.Address(static_cast<int>(values_.result));
  if (type == Type::kBoolean) return (values_.result & 0xff) != 0 ? 1 : 0;
  return Extend(type, values_.result);
}

uint64_t MockRuntime::Finish() {
  const ThreadLayout& t = layout_.thread;
  auto calls = [&](LayoutField entry_point) { return calls_[static_cast<size_t>(entry_point)]; };
  Check(ran_native_ || threw_, "the native is called");
  Check(!owes_suspension_, "a suspend request is honoured");
  Check(!owes_leave_, "a raised flag leads to `leave`");
  CheckEqual(calls(LayoutField::kDeliverException), threw_ && Has(LayoutField::kDeliverException),
             "the number of deliveries");
  CheckExitSteps();
  CheckEqual(State(), layout_.runnable_state, "the state after the call");
  CheckEqual(Peek(Field(t.top_frame)), 0, "the top frame after the call");
  if (ran_native_) CheckEqual(heap_.lock_word(), 0, "the lock word after the call");
  Check(heap_.lock_word() != kLockId && heap_.lock_word() != kInflated, "the monitor is free");
  if (t.local_cookie) {
    CheckEqual(Word32(t.local_cookie), kCookie, "the cookie after the call");
    CheckEqual(Word32(t.local_top), kLocalTop, "the local top after the call");
  }
  if (t.saved_errno) {
    const bool captures = modifiers_.captures_errno && ran_native_;
    CheckEqual(Word32(t.saved_errno), captures ? kNativeErrno : 0, "the captured errno");
  }
  const bool must_call =
      policy_.polls == Polls::kCall || threw_ ||
      (policy_.transition == Transition::kToken && modifiers_.kind == Kind::kNormal) ||
      (modifiers_.is_synchronized && !layout_.lock_word);
  if (!must_call && !scenario_.collects) CheckEqual(runtime_calls_, 0, "calls on the fast path");
  return threw_ ? 0 : ExpectedResult();
}

}  // namespace gangway::test
