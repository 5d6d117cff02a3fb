#include "stub_calls.h"

#include <alloca.h>

#include <cstring>

#include <gangway/host_target.h>

#include "host_thread.h"
#include "linking/c_functions.h"

namespace gangway::host {
namespace {

bool ReturnsByAddress(const HostMethod& method) {
  return method.c_function && GoesByAddress(method.c_function->signature().result);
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
    const bool is_address =
        method.c_function && GoesByAddress(method.c_function->signature().parameters[i]);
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

Value CallCFunction(Thread& thread, HostMethod& method, std::span<Value> arguments) {
  const CSignature& signature = method.c_function->signature();
  if (method.stub_entry == Entry::kC) {
    for (size_t i = 0; i < arguments.size(); ++i) {
      arguments[i] = Normalized(signature.parameters[i], arguments[i]);
    }
  }
  const Value result = CallThroughEntry(thread, method, arguments);
  if (!ReturnsByAddress(method)) return result;
  // A critical stub does not look for the exception of a function that is missing.
  if (thread.exception()) std::memset(arguments.front().p, 0, signature.result.SizeOn(kHostTarget));
  return {};
}

}  // namespace

size_t CountOfArguments(const HostMethod& method) {
  if (method.c_function) {
    return method.c_function->signature().parameters.size() + (ReturnsByAddress(method) ? 1 : 0);
  }
  const Shape& shape = method.call_shape;
  return shape.signature().parameters().size() + (shape.modifiers().is_static ? 0 : 1);
}

bool CanCallStub(const HostMethod& method) {
  if (!method.stub_code || method.stub_entry == Entry::kRegisters) return false;
  return method.stub_entry != Entry::kC || method.has_true_shape;
}

Value CallStub(Thread& thread, HostMethod& method, std::span<Value> arguments) {
  return method.c_function ? CallCFunction(thread, method, arguments)
                           : CallThroughEntry(thread, method, arguments);
}

Value ResultAt(const HostMethod& method, void* bytes) {
  Value result;
  if (ReturnsByAddress(method)) {
    std::memcpy(&result.bits, &bytes, sizeof bytes);
  } else {
    std::memcpy(&result.bits, bytes,
                method.c_function ? method.c_function->signature().result.SizeOn(kHostTarget)
                                  : SizeOf(method.call_shape.signature().result()));
  }
  return NormalizedResult(method, result);
}

Value NormalizedResult(const HostMethod& method, Value result) {
  return method.c_function ? Normalized(method.c_function->signature().result, result)
                           : Normalized(method.call_shape.signature().result(), result);
}

}  // namespace gangway::host
