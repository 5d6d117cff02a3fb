// The frame checks and the collector. mock_entry_points.cc has what stubs call.
#include "mock_runtime.h"

#include <algorithm>
#include <utility>

#include "mock_values.h"
#include "other_systems.h"

namespace gangway::test {
namespace {

// A signature lies above the 48 bits of an address.
void CheckReturnAddress(uintptr_t slot, const Policy& policy) {
  const bool is_signed = policy.sign_returns && kHostTarget == Target::kArm64;
  CheckEqual(Peek(slot, is_signed ? 6 : kWord), AddressOf(Trap::kReturn), "the return address");
}

Type ResultType(const Shape& shape) {
  if (shape.is_method()) return JavaType(shape.result());
  return shape.result().is_void() ? Type::kVoid : Type::kLong;
}

}  // namespace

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

void InstallTraps(const MockThread& thread) {
  const Layout& layout = thread.layout();
  MockThread::SetPointer(layout.entry_points.read_barrier, AddressOf(Trap::kReadBarrier));
  MockThread::SetPointer(layout.entry_points.exception_exit, AddressOf(Trap::kExceptionExit));
  MockThread::SetPointer(layout.entry_points.critical_detour, AddressOf(Trap::kDetour));
  MockThread::SetPointer(layout.entry_points.errno_location, AddressOf(Trap::kErrnoLocation));
  for (size_t i = 0; i < kEntryPointCount; ++i) {
    const FieldPath& entry_point = layout.Find(static_cast<LayoutField>(i));
    if (entry_point) MockThread::SetPointer(entry_point.first, AddressOf(static_cast<Trap>(i)));
  }
}

Trap ServeCalls(Machine& machine, uintptr_t pc, const std::function<void(Trap, uintptr_t)>& serve) {
  for (;;) {
    const Trap trap = machine.Run(pc);
    if (trap >= Trap::kReturn && trap <= Trap::kDetour) return trap;
    pc = machine.PopReturnAddress();
    CheckEqual(machine.sp % kStackAlignment, 0, "the stack's misalignment at a call");
    CheckEqual(machine.X87Depth(), 0, "the x87 stack's depth at a call");
    serve(trap, pc);
  }
}

void ReturnFromC(Machine& machine, int arguments, uintptr_t result, int size, Random& random) {
  // A callee owns its stack arguments too.
  for (int i = 0; i < arguments; ++i) machine.SetArgument(i, ~i);
  machine.TrashShadowSpace();
  machine.Trash(CallerSaved(), random);
  machine.Set(CoreResult(0), result, size);
}

void CheckFrameRecord(const Machine& machine, const Machine& caller, const Policy& policy) {
  const uintptr_t record = machine.Get(kFramePointer, kWord) - kFramePointerBias;
  CheckEqual(record + 2 * kWord, caller.sp, "the end of the frame record");
  CheckEqual(Peek(record), caller.Get(kFramePointer, kWord), "the frame record's link");
  CheckReturnAddress(record + kWord, policy);
}

MockRuntime::MockRuntime(const Generator& generator, const Shape& shape, CallValues values,
                         const Scenario& scenario, const Natives& natives, Random& random)
    : MockThread(generator),
      target_(generator.target()),
      shape_(shape),
      modifiers_(shape.modifiers()),
      is_critical_(modifiers_.kind == Kind::kCritical),
      types_(shape.is_method() ? AllArguments(shape) : std::vector<Type>()),
      result_type_(ResultType(shape)),
      values_(std::move(values)),
      scenario_(scenario),
      natives_(natives),
      random_(random),
      monitor_(shape.has_receiver() ? static_cast<int>(values_.arguments[0]) : MockHeap::kClass),
      heap_(layout_, monitor_) {
  InstallTraps(*this);
  SetPointer(layout_.thread.errno_address, AddressOf(&errno_));
  SetUpSteps();
  const MethodLayout& fields = layout_.method;
  Poke(method() + *fields.declaring_class, heap_.Address(MockHeap::kClass), layout_.reference_size);
  Poke(method() + *fields.native,
       scenario.binds_lazily ? natives.binder : AddressOf(Trap::kNative));
  Poke(method() + *fields.resolve, AddressOf(Trap::kResolve));
  for (size_t i = 0; is_critical_ && i < types_.size(); ++i) {
    const auto array = static_cast<int>(values_.arguments[i]);
    if (types_[i] != Type::kReference || array == 0) continue;
    Poke(heap_.Address(array) + *layout_.array_length, MockHeap::LengthOf(array), 4);
  }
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
  if (modifiers_.kind == Kind::kNormal) Contend();
}

void MockRuntime::AddCode(CodeRecords records, const gangway_prepared* prepared) {
  code_.push_back(std::move(records));
  if (prepared) Poke(method() + *layout_.method.prepared, AddressOf(prepared));
}

void MockRuntime::AddFragment(const Fragment& fragment, uintptr_t main, uintptr_t slow) {
  for (const Fragment::Part part : {Fragment::Part::kMain, Fragment::Part::kSlow}) {
    CodeRecords records{part == Fragment::Part::kMain ? main : slow, {}, fragment.frame};
    for (const Fragment::Call& call : fragment.calls) {
      if (call.part == part) records.safepoints.push_back(call.safepoint);
    }
    AddCode(std::move(records));
  }
}

bool MockRuntime::AskForDetour() {
  if (!is_critical_ || !layout_.entry_points.critical_detour || !scenario_.suspends) return false;
  Raise(kSuspendFlag);
  return true;
}

uint64_t MockRuntime::Argument(size_t index) const {
  const uint64_t value = values_.arguments[index];
  if (types_[index] != Type::kReference) return value;
  return heap_.Address(static_cast<int>(value)) | (layout_.reference_size == 4 ? kUpperNoise : 0);
}

Trap MockRuntime::Serve(Machine& machine, uintptr_t pc, Machine& preserved) {
  preserved_ = &preserved;
  caller_sp_ = preserved.sp;
  return ServeCalls(machine, pc, [&](Trap trap, uintptr_t return_address) {
    CheckCall(machine, trap, return_address);
    trap == Trap::kNative ? Native(machine) : ServeCall(machine, trap);
  });
}

void MockRuntime::ServeCall(Machine& machine, Trap trap) {
  using enum LayoutField;
  auto is = [&](LayoutField entry_point) { return trap == static_cast<Trap>(entry_point); };
  uintptr_t result = AddressOf(Trap::kNative);
  if (trap == Trap::kResolve) {
    CheckEqual(machine.Argument(0), method(), "the binder's method");
    if (!is_critical_) CheckEqual(Peek(TopFrame()), method(), "the frame's method in a binder");
  } else if (trap == Trap::kErrnoLocation) {
    result = AddressOf(&errno_);
  } else if (trap == Trap::kReadBarrier) {
    ReadBarrier(machine);
  } else {
    result = Serve(static_cast<LayoutField>(trap), machine);
  }
  const bool takes_handle =
      is(kLock) || is(kUnlock) || is(kDecodeHandle) || trap == Trap::kReadBarrier;
  const bool gives_word = trap == Trap::kResolve || trap == Trap::kErrnoLocation ||
                          is(kNativeStart) || (is(kDecodeHandle) && layout_.reference_size != 4);
  ReturnFromC(machine, is(kLeave) ? 3 : 1 + takes_handle, result, gives_word ? kWord : 4, random_);
  errno_ = 0;
}

void MockRuntime::CheckCall(const Machine& machine, Trap trap, uintptr_t return_address) {
  if (is_critical_) CheckEqual(Pointer(layout_.thread.top_frame), 0, "a critical call's top frame");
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
  // A fragment has two parts.
  const bool is_stub = is_called_by_test_ && code_.size() == 1;
  if (is_stub && HasFrameRecords(policy_, target_)) CheckFrameRecord(machine, *preserved_, policy_);
  if (is_critical_) return;
  CheckEnterSteps(machine, code);
  const uintptr_t top = TopFrame();
  Check(top != 0, "the frame is published");
  CheckEqual(Peek(top), method(), "the frame's method");
  const auto at_home = std::ranges::count_if(homes_, [](uintptr_t home) { return home != 0; });
  CheckEqual(frame_->root_count, shape_.root_count() + roots_class() - at_home, "the root count");
  if (frame_->caller_offset == 0) return;
  if (is_called_by_test_) CheckReturnAddress(top + frame_->return_offset, policy_);
  CheckEqual(top + frame_->caller_offset, caller_sp_,
             "the caller's stack pointer by the frame map");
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
  const Type type = result_type_;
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
  } else if (modifiers_.captures_errno && !threw_) {
    CheckEqual(errno_, kNativeErrno, "errno after the call");
  }
  const bool must_call =
      policy_.polls == Polls::kCall || threw_ ||
      (policy_.transition == Transition::kToken && modifiers_.kind == Kind::kNormal) ||
      (modifiers_.is_synchronized && !layout_.lock_word);
  if (!must_call && !scenario_.is_slow()) CheckEqual(runtime_calls_, 0, "calls on the fast path");
  return threw_ ? 0 : ExpectedResult();
}

}  // namespace gangway::test
