#include "c_runtime.h"

#include <utility>

#include "../support/segment_base.h"
#include "apple.h"
#include "unwind_watch.h"

namespace gangway::test {
namespace {

// Fields lie on both sides of the middle.
alignas(16) std::array<uint8_t, 256 * 1024> c_thread_record;
alignas(16) std::array<uint8_t, 16 * 1024> c_method_record;

}  // namespace

CScenario CScenario::Draw(Random& random) {
  auto coin = [&] { return random.OneIn(2); };
  return {coin(), coin(),          coin(),          coin(),
          coin(), random.OneIn(4), random.OneIn(3), random.OneIn(8)};
}

std::string CScenario::ToString() const {
  std::string text = "scenario ";
  for (const bool is_on :
       {suspends, hooks, contends, is_new, throws, fails_early, is_runnable, is_pending}) {
    text += is_on ? '1' : '0';
  }
  return text;
}

uintptr_t CRuntime::thread() { return AddressOf(&c_thread_record[c_thread_record.size() / 2]); }
uintptr_t CRuntime::method() { return AddressOf(&c_method_record[c_method_record.size() / 2]); }

CRuntime::CRuntime(const CCase& call, Random& random)
    : call_(call),
      layout_(MockPaths(thread(), method()).Flatten(call.generator.layout())),
      policy_(call.profile().policy),
      is_critical_(call.shape.modifiers().kind == Kind::kCritical),
      random_(random) {
  const ThreadLayout& t = layout_.thread;
  Set(t.flags, 0, 4);
  Set(t.state, layout_.runnable_state, 4);
  Set(t.exception, 0);
  Set(t.top_frame, 0);
  Set(t.self, thread());
  for (size_t i = 0; i < kEntryPointCount; ++i) {
    const FieldPath& entry_point = layout_.Find(static_cast<LayoutField>(i));
    if (entry_point) Set(entry_point.first, AddressOf(static_cast<Trap>(i)));
  }
  call.exchange().Send(call.values);
}

void CRuntime::Set(const Offset& field, uint64_t value, int size) {
  if (field) Poke(thread() + *field, value, size);
}

uint32_t CRuntime::State() const {
  const bool shared = layout_.thread.flags == layout_.thread.state;
  return Get(layout_.thread.state, 4) & ~(shared ? layout_.poll_mask : 0) & ~kStateNoise;
}

void CRuntime::SetState(uint32_t state) {
  Set(layout_.thread.state, state | (Get(layout_.thread.state, 4) & ~kStateNoise & ~State()), 4);
}

void CRuntime::Contend() {
  if (!call_.scenario.contends || policy_.transition != Transition::kCas) return;
  Set(layout_.thread.state, Get(layout_.thread.state, 4) | kStateNoise, 4);
}

void CRuntime::Throw() {
  // Its low half is zero, so a 32-bit poll on a 64-bit target would miss it.
  Set(layout_.thread.exception, uintptr_t{1} << (8 * kWord - 8));
  threw_ = true;
}

Trap CRuntime::Serve(Machine& machine, uintptr_t pc) {
  for (;;) {
    const Trap trap = machine.Run(pc);
    if (trap == Trap::kReturn || trap == Trap::kExceptionExit) return trap;
    pc = machine.PopReturnAddress();
    Check(machine.sp % kStackAlignment == 0, "the stack is aligned at a call");
    Check(machine.X87Depth() == 0, "the x87 stack is empty at a call");
    if (trap == Trap::kNative) {
      CheckFrameRecord(machine, pc);
      RunCallee(machine);
      continue;
    }
    const uintptr_t result = RunEntryPoint(trap, machine);
    machine.SetArgument(0, ~uintptr_t{0});  // A callee owns its stack arguments too.
    machine.TrashShadowSpace();
    machine.Trash(CallerSaved(), random_);
    machine.Set(CoreResult(0), result, kWord);
  }
}

// A stub that jumps to its native has no frame.
void CRuntime::CheckFrameRecord(const Machine& machine, uintptr_t return_address) const {
  if (!HasFrameRecords(call_.generator) || !entered_with_ ||
      return_address == AddressOf(Trap::kReturn))
    return;
  const uintptr_t record = machine.Get(kFramePointer, kWord) - kFramePointerBias;
  Check(record + 2 * kWord == entered_with_->sp, "the frame pointer is at the top of the frame");
  Check(Peek(record) == entered_with_->Get(kFramePointer, kWord),
        "a frame record links its caller's");
  Check(Peek(record + kWord, 4) == static_cast<uint32_t>(AddressOf(Trap::kReturn)),
        "a frame record has the return address");
}

uintptr_t CRuntime::RunEntryPoint(Trap trap, const Machine& machine) {
  ++runtime_calls_;
  if (trap >= Trap::kNative) return RunOther(trap, machine);
  Check(machine.Argument(0) == thread(), "an entry point gets the thread");
  const auto entry_point = static_cast<LayoutField>(trap);
  if (entry_point == LayoutField::kNativeEnd || entry_point == LayoutField::kFastEnd) {
    SetState(layout_.runnable_state);
    return Get(layout_.thread.flags, 4) & layout_.poll_mask;
  }
  Check(State() == layout_.runnable_state, "the thread is runnable in an entry point");
  if (entry_point == LayoutField::kSuspend) {
    Set(layout_.thread.flags, Get(layout_.thread.flags, 4) & ~kSuspendFlag, 4);
    owes_suspension_ = false;
    return 0;
  }
  Check(!owes_suspension_, "nothing comes between a suspend request and the suspension");
  if (entry_point == LayoutField::kNativeStart) SetState(layout_.native_state);
  if (entry_point == LayoutField::kNativeStart || entry_point == LayoutField::kFastStart) return 0;
  return RunOther(trap, machine);
}

void CRuntime::Enter(Machine& machine, uintptr_t stub, RegisterSet preserved, int popped) {
  const Machine before = machine;
  entered_with_ = &before;
  machine.PushReturnAddress(AddressOf(Trap::kReturn));
  const UnwindWatch watch(before, preserved);
  const Trap trap = Serve(machine, stub);
  watch.Check();
  entered_with_ = nullptr;
  Check(trap == Trap::kReturn, "the stub returns");
  Check(machine.sp == before.sp + popped, "the stub leaves the stack pointer where it should");
  CheckPreserved(machine, before, preserved);
}

void CRuntime::RunCaller(uintptr_t caller, const std::function<void(Machine&, int)>& enter) {
  Machine machine(random_);
  machine.SetArgument(0, AddressOf(Trap::kStub));
  machine.PushReturnAddress(AddressOf(Trap::kReturn));
  Check(machine.Run(caller) == Trap::kStub, "the caller calls");
  const uintptr_t return_address = machine.PopReturnAddress();
  const Machine calling = machine;
  const CType& result = call_.signature().result;
  const bool is_popped = kHostTarget == Target::kX86 && result.is_aggregate();
  const bool comes_back =
      is_popped || ((kHostTarget == Target::kX86_64 || kIsWindows) && SizeOf(result) > 16);
  const uintptr_t result_address = machine.Argument(0);
  machine.Trash(CalleeSaved(), random_);
  enter(machine, is_popped ? 4 : 0);
  Check(!IsNarrowInteger(result) || IsWidened(machine.Get(CoreResult(0), kWord)),
        "the result is widened");
  Check(!comes_back || machine.Get(CoreResult(0), kWord) == result_address,
        "the result's address comes back");
  for (const Register reg : CalleeSaved()) {
    machine.Set(reg, calling.Get(reg, Machine::WidthOf(reg)), Machine::WidthOf(reg));
  }
  Check(machine.Run(return_address) == Trap::kReturn, "the caller returns");
  Check(machine.X87Depth() == 0, "the x87 stack is empty after the call");
  CheckValue(result, AddressOf(call_.exchange().returned.data()), ExpectedResult(), kTheResult, 4);
}

void CRuntime::RunCompiled(Machine& machine, uintptr_t function) {
  machine.PushReturnAddress(AddressOf(Trap::kReturn));
  Check(machine.Run(function) == Trap::kReturn, "the callee returns");
  machine.TrashShadowSpace();
  call_.exchange().CheckReceived(call_.signature(), call_.values);
}

std::vector<Register> RegisterPlaces::NextRegisters(int size, bool is_float) {
  if (is_float) {
    const size_t span = IsThumb(kHostTarget) && size == 8 ? 2 : 1;
    for (size_t i = 0; i < taken_.size(); i += span) {
      if (taken_[i] || taken_[i + span - 1]) continue;
      taken_[i] = taken_[i + span - 1] = true;
      return {convention_.float_arguments[i]};
    }
    taken_.assign(taken_.size(), true);
    return {};
  }
  const std::vector<Register>& core = convention_.core_arguments;
  const size_t words = size > kWord ? 2 : 1;
  while (words == 2 && convention_.even_register_pairs && next_ < core.size() &&
         core[next_].number() % 2 == 1) {
    ++next_;
  }
  next_ += words;
  if (next_ > core.size()) return {};
  return {core.begin() + (next_ - words), core.begin() + next_};
}

std::pair<std::vector<Register>, uintptr_t> RegisterPlaces::Next(int size, bool is_float) {
  const std::vector<Register> registers = NextRegisters(size, is_float);
  const uintptr_t slot = machine_.sp + convention_.stack_offset + stack_;
  if (registers.empty() || convention_.slot_for_each_argument) {
    stack_ += std::max(size, convention_.stack_slot_size);
  }
  return {registers, slot};
}

void RegisterPlaces::Put(const CType& type, uint64_t bits) {
  const int size = std::max(SizeOf(type), 4);
  const auto [registers, slot] = Next(size, IsFloat(type));
  if (registers.empty()) return Poke(slot, bits, size);
  machine_.Set(registers[0], bits, IsFloat(type) ? size : kWord);
  if (registers.size() == 2) machine_.Set(registers[1], bits >> 32, 4);
}

uint64_t RegisterPlaces::Get(const CType& type) {
  const int size = std::max(SizeOf(type), 4);
  const auto [registers, slot] = Next(size, IsFloat(type));
  if (registers.empty()) return Peek(slot, size);
  if (registers.size() == 1) return machine_.Get(registers[0], size);
  return machine_.Get(registers[0], 4) | machine_.Get(registers[1], 4) << 32;
}

void PinThread(Machine& machine, const std::variant<Register, Segment>& where, uintptr_t thread) {
  if (const Register* reg = std::get_if<Register>(&where)) return machine.Set(*reg, thread, kWord);
  SetSegmentBase(std::get<Segment>(where), thread);
}

void CheckPreserved(const Machine& after, const Machine& before, RegisterSet registers) {
  for (const Register reg : registers) {
    if (after.Get(reg, Machine::WidthOf(reg)) == before.Get(reg, Machine::WidthOf(reg)) &&
        after.PreservedUpperHalf(reg) == before.PreservedUpperHalf(reg)) {
      continue;
    }
    throw std::runtime_error(Name(kHostTarget, reg) + " is not preserved");
  }
}

uint64_t ResultBits(const Machine& machine, bool in_float, int size) {
  if (in_float) return machine.Get(kFloatResult, size);
  const uint64_t low = machine.Get(CoreResult(0), kWord);
  return size > kWord ? low | machine.Get(CoreResult(1), 4) << 32 : low;
}

}  // namespace gangway::test
