#include "runtime_calls.h"

#include <algorithm>
#include <utility>

#include "blocks.h"

namespace gangway {
namespace {

constexpr int kMostRuntimeArguments = 3;

template <typename Visit>
void ForEachArgumentRegister(const Placement& native, Visit visit) {
  for (const Value& value : native.parameters) {
    for (const Binding& binding : value.bindings()) {
      if (binding.location.is_register()) visit(binding);
    }
  }
  if (native.result.is_address() && native.result.location().is_register()) {
    visit(native.result.front());
  }
}

}  // namespace

int32_t RuntimeArgumentsSize(const NativeAbi& abi) {
  return abi.c.core_arguments.empty() ? kMostRuntimeArguments * abi.word() : abi.c.shadow_space;
}

Location RuntimeArgument(const NativeAbi& abi, int32_t frame_size, int index) {
  const std::span<const Register> registers = abi.c.core_arguments;
  return registers.empty() ? Location::Stack(index * abi.word() - frame_size)
                           : Location::In(registers[index]);
}

RegisterSet ArgumentRegisters(const Placement& native) {
  RegisterSet registers;
  ForEachArgumentRegister(native, [&](const Binding& binding) {
    registers = registers | RegistersOf(native.convention->target, binding.location, binding.size);
  });
  return registers;
}

int32_t SavedArgumentsSize(const Placement& native) {
  int32_t size = 0;
  ForEachArgumentRegister(
      native, [&](const Binding& binding) { size += std::max(PaddedSize(binding), 8); });
  return size;
}

Location AppendArgumentSaves(const Placement& native, Location slot, std::vector<Move>& moves) {
  const int word = PointerSize(native.convention->target);
  ForEachArgumentRegister(native, [&](const Binding& binding) {
    const int size = binding.location.reg.is_float() ? std::max(PaddedSize(binding), 4) : word;
    moves.push_back(Move::Copy(slot, binding.location, size));
    slot = slot.Plus(std::max(size, word));
  });
  return slot;
}

void Reverse(std::vector<Move>& moves) {
  for (Move& move : moves) std::swap(move.to, move.from);
}

}  // namespace gangway
