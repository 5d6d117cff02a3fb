// Where everything is on both sides of a call, before any frame exists.
#pragma once

#include <vector>

#include <gangway/fragment.h>

#include "placement.h"
#include "stub_context.h"

namespace gangway {

// The caller of a downcall, or the handler of an upcall. Stack locations count from the stack
// pointer before the call in question.
struct RuntimeSide {
  // The caller's slot that is an argument's root, or none if the root is in the frame.
  Location home(size_t argument) const { return homes.empty() ? Location() : homes[argument]; }

  Location thread;           // The thread as an argument, if it is one.
  Location thread_base;      // The thread's first byte, once the stub is under way.
  Location method;           // Or an upcall's data.
  Location array;            // The array of the `array` and `pointers` entries...
  Register array_register;   // ...and the register that a downcall reads it through.
  int32_t array_lowest = 0;  // The bytes that its elements take, from its address.
  int32_t array_size = 0;
  std::vector<Value> arguments;  // The receiver comes first.
  std::vector<Location> homes;   // If roots stay with the caller: each argument's slot, if any.
  uint64_t loaded_method = 0;    // If not 0, the first instruction puts it in its register.
  Value result;
  bool is_c = false;  // Aggregates go by value, so their memory is padded and the callee's.
  bool widens_result = false;  // The result has 8 bytes whatever its type.
  bool has_result_in_array = false;
  StackArguments stack;
  RegisterSet preserved;
};

struct NativeSide : Placement {
  // Holds the method at the call: the argument that doubles as the jclass, or a spare register.
  Register method;
  uint64_t address = 0;  // Of the native, if the stub is bound to it.
};

// What a stub has in its code, and does not get from its caller or its method. Either may be 0.
struct Bound {
  uint64_t method = 0;
  uint64_t native = 0;
};

struct CallSides {
  const Value& runtime_parameter(size_t index) const {
    return runtime.arguments[size_t{call.has_receiver()} + index];
  }

  const Shape& call;
  RuntimeSide runtime;
  NativeSide native;
};

CallSides LayOutStub(const StubContext& context, const Shape& call, const Bound* bound = nullptr);
NativeSide LayOutNative(const StubContext& context, const Shape& call);
RuntimeSide LayOutCEntry(const StubContext& context, const Shape& call,
                         const Bound* bound = nullptr);

// A scalar as the runtime holds it.
Scalar RuntimeScalar(const StubContext& context, const CType& parameter);
Location ThreadBase(const std::variant<Register, Segment>& thread);

// Checks a JIT's call site, and turns it into the caller's side of a call.
// Slots are rebased so that the CFA is the top of the fragment's `frame_size` bytes.
Result<RuntimeSide> LayOutSite(const StubContext& context, const Shape& call, const CallSite& site,
                               int32_t frame_size);

// A constant, cut to its type and extended as the type says.
Value ConstantOf(const StubContext& context, const CType& type, int64_t bits);

}  // namespace gangway
