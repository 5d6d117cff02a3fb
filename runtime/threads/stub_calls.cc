#include "stub_calls.h"

#include <alloca.h>

#include <cstring>

#include <gangway/host_target.h>

#include "host_thread.h"
#include "scalars.h"

namespace gangway::host {
namespace {

bool ReturnsByAddress(const HostMethod& method) {
  return GoesByAddress(method.call_shape.result());
}

Value CallPointersStub(Thread& thread, HostMethod& method, std::span<Value> arguments) {
  Value result;
  void* result_address = &result;
  if (ReturnsByAddress(method)) {
    result_address = arguments.front().p;
    arguments = arguments.subspan(1);
  }
  // Exactly as much stack as the arguments need, since calls recurse.
  auto** const pointers = static_cast<void**>(alloca((arguments.size() + 1) * sizeof(void*)));
  for (size_t i = 0; i < arguments.size(); ++i) {
    const bool is_address = GoesByAddress(method.call_shape.arguments()[i]);
    pointers[i] = is_address ? arguments[i].p : &arguments[i];
  }
  using PointersStub = void(Thread*, MethodRecord*, void*, void* const*);
  reinterpret_cast<PointersStub*>(method.stub_code)(&thread, &method, result_address, pointers);
  return result;
}

Value CallThroughEntry(Thread& thread, HostMethod& method, std::span<Value> arguments) {
  if (method.stub_entry == Entry::kC) return CallCStub(thread, method, arguments);
  if (method.stub_entry == Entry::kPointers) return CallPointersStub(thread, method, arguments);
  using ArrayStub = uint64_t(Thread*, MethodRecord*, const Value*);
  return {reinterpret_cast<ArrayStub*>(method.stub_code)(&thread, &method, arguments.data())};
}

}  // namespace

size_t CountOfArguments(const HostMethod& method) {
  return method.call_shape.arguments().size() + (ReturnsByAddress(method) ? 1 : 0);
}

bool CanCallStub(const HostMethod& method) {
  if (!method.stub_code || method.stub_entry == Entry::kRegisters) return false;
  return method.stub_entry != Entry::kC || !method.c_plan.moves.empty();
}

Value CallStub(Thread& thread, HostMethod& method, std::span<Value> arguments) {
  const Value result = CallThroughEntry(thread, method, arguments);
  if (!ReturnsByAddress(method)) return result;
  // A critical stub does not look for the exception of a function that is missing.
  const size_t size = method.call_shape.result().SizeOn(kHostTarget);
  if (thread.exception()) std::memset(arguments.front().p, 0, size);
  return {};
}

Value ResultAt(const HostMethod& method, void* bytes) {
  Value result;
  if (ReturnsByAddress(method)) {
    std::memcpy(&result.bits, &bytes, sizeof bytes);
  } else {
    std::memcpy(&result.bits, bytes, method.call_shape.result().SizeOn(kHostTarget));
  }
  return Normalized(method.call_shape.result(), result);
}

Value Normalized(const CType& type, Value value) {
  if (type.is_void()) return {};
  if (GoesByAddress(type)) return value;
  if (type.scalar() == CScalar::kBool) return {value.z != 0 ? 1U : 0U};
  const size_t unused = 64 - 8 * type.SizeOn(kHostTarget);
  const uint64_t high = value.bits << unused;
  if (IsSigned(type)) return {.j = static_cast<int64_t>(high) >> unused};
  return {high >> unused};
}

}  // namespace gangway::host
