#include "c_case.h"

#include <utility>

#include "unwind_watch.h"

namespace gangway::test {

namespace {

bool ReturnsInMemoryOnX86(const CType& result) {
  const bool is_small_complex = result.form() == CType::Form::kComplex && SizeOf(result) <= 8;
  return result == CScalar::kF128 ||
         (result.is_aggregate() && !is_small_complex && result.form() != CType::Form::kVector);
}

}  // namespace

void EnterStub(Machine& machine, RegisterSet preserved, int popped,
               const std::function<Trap(Machine&)>& serve) {
  Machine expected = machine;
  machine.PushReturnAddress(AddressOf(Trap::kReturn));
  const UnwindWatch watch(expected, preserved);
  const Trap trap = serve(expected);
  watch.Check();
  Check(trap == Trap::kReturn, "the stub returns");
  expected.sp += popped;
  CheckPreserved(machine, expected, preserved);
}

void RunCaller(const CCase& call, uintptr_t caller, CConvention convention, Random& random,
               const std::function<Bytes(Machine&, int)>& enter) {
  Machine machine(random);
  machine.SetArgument(0, AddressOf(Trap::kStub));
  machine.PushReturnAddress(AddressOf(Trap::kReturn));
  Check(machine.Run(caller) == Trap::kStub, "the caller calls");
  const uintptr_t return_address = machine.PopReturnAddress();
  const Machine calling = machine;
  const CType& result = call.signature().result;
  const bool is_popped = kHostTarget == Target::kX86 && ReturnsInMemoryOnX86(result);
  const bool comes_back =
      is_popped || ((kHostTarget == Target::kX86_64 || kIsWindows) && SizeOf(result) > 16 &&
                    ToString(result) != "complex longdouble");
  const uintptr_t result_address =
      convention == CConvention::kMsAbi     ? machine.Get(Register::Core(1), 8)
      : convention == CConvention::kSysvAbi ? machine.Get(Register::Core(7), 8)
                                            : machine.Argument(0);
  machine.is_microsoft_caller |= convention == CConvention::kMsAbi;
  machine.Trash(CalleeSaved(convention), random);
  const Bytes expected = enter(machine, is_popped ? 4 : 0);
  Check(!IsNarrowInteger(result) || IsWidened(machine.Get(CoreResult(0), kWord)),
        "the result is widened");
  Check(!comes_back || machine.Get(CoreResult(0), kWord) == result_address,
        "the result's address comes back");
  machine.Restore(CalleeSaved(convention), calling);
  Check(machine.Run(return_address) == Trap::kReturn, "the caller returns");
  Check(machine.X87Depth() == 0, "the x87 stack is empty after the call");
  CheckValue(result, AddressOf(call.exchange().returned.data()), expected, kTheResult, 4);
}

void RunCompiled(const CCase& call, Machine& machine, uintptr_t function) {
  machine.PushReturnAddress(AddressOf(Trap::kReturn));
  Check(machine.Run(function) == Trap::kReturn, "the callee returns");
  call.exchange().CheckReceived(call.signature(), call.values);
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

uint64_t ResultBits(const Machine& machine, bool in_float, int size) {
  if (in_float) return machine.Get(kFloatResult, size);
  const uint64_t low = machine.Get(CoreResult(0), kWord);
  return size > kWord ? low | machine.Get(CoreResult(1), 4) << 32 : low;
}

}  // namespace gangway::test
