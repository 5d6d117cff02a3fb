// Where everything is on both sides of a call, before any frame exists.
#pragma once

#include <string>
#include <vector>

#include <gangway/method.h>

#include "stub_context.h"

namespace gangway {

// Stack locations count from the stack pointer before the call in question.
struct CallerSide {
  Location thread;       // The thread as an argument, if it is one.
  Location thread_base;  // The thread's first byte, once the stub is under way.
  Location method;
  Location array;                // The `array` entry's pointer...
  Register array_register;       // ...and the register that it is used from.
  std::vector<Value> arguments;  // The receiver comes first.
  Value result;
  bool widens_result = false;  // The result has 8 bytes whatever its type.
  int32_t stack_size = 0;
  RegisterSet preserved;
};

struct NativeSide {
  Location env;
  Location object;                // The class or the receiver.
  std::vector<Value> parameters;  // Those of the descriptor.
  Value result;
  int32_t stack_size = 0;
  // Holds the method at the call: the argument that doubles as the jclass, or a spare register.
  Register method;
};

struct CallLayout {
  bool is_critical() const { return shape.modifiers().kind == Kind::kCritical; }
  bool is_normal() const { return shape.modifiers().kind == Kind::kNormal; }
  Type result_type() const { return shape.signature().result(); }
  size_t receiver_count() const { return shape.modifiers().is_static ? 0 : 1; }
  const Value& source_of(size_t parameter) const {
    return caller.arguments[receiver_count() + parameter];
  }

  const Shape& shape;
  CallerSide caller;
  NativeSide native;
};

CallLayout LayOutStub(const StubContext& context, const Shape& shape);
NativeSide LayOutNative(const StubContext& context, const Shape& shape);
CallerSide LayOutEntry(const StubContext& context, const Shape& shape);
CallerSide LayOutCEntry(const StubContext& context, const Shape& shape);

// The receiver and then the parameters.
std::vector<Type> ArgumentTypes(const Shape& shape);
Location ThreadBase(const std::variant<Register, Segment>& thread);

std::string ToString(const StubContext& context, const CallLayout& layout);

}  // namespace gangway
