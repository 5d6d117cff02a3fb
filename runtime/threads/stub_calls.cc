#include "stub_calls.h"

#include <cstring>

#include <gangway/host_target.h>

#include "host_thread.h"
#include "scalars.h"

namespace gangway::host {
namespace {

bool ReturnsByAddress(const HostMethod& method) {
  return GoesByAddress(method.call_shape.result());
}

}  // namespace

Value CallStub(Thread& thread, HostMethod& method, std::span<Value> arguments) {
  using ArrayStub = uint64_t(Thread*, MethodRecord*, const Value*);
  const gangway_code stub = method.array_stub.load(std::memory_order_acquire);
  const Value result = {reinterpret_cast<ArrayStub*>(stub)(&thread, &method, arguments.data())};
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

Value Normalized(Type type, Value value) {
  switch (type) {
    case Type::kVoid: return {};
    case Type::kBoolean: return {value.z != 0 ? 1U : 0U};
    case Type::kByte: return {.j = value.b};
    case Type::kChar: return {value.c};
    case Type::kShort: return {.j = value.s};
    case Type::kInt: return {.j = value.i};
    case Type::kFloat: return {static_cast<uint32_t>(value.i)};
    case Type::kReference: return {reinterpret_cast<uintptr_t>(value.l)};
    case Type::kLong:
    case Type::kDouble: break;
  }
  return value;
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
