#include "call_sides.h"

#include <utility>

#include "array_slots.h"

namespace gangway {
namespace {

constexpr int kJvalueSize = 8;

void PlaceArguments(const Shape& call, Classifier& classifier, RuntimeSide& side, RootHome roots) {
  side.arguments.reserve(call.arguments().size());
  for (const CType& argument : call.arguments()) {
    const int32_t slot = classifier.stack().size;
    side.arguments.push_back(classifier.Place(argument));
    if (roots != RootHome::kCaller) continue;
    const Location passed = side.arguments.back().location();
    const Location home = Location::Stack(classifier.convention().stack_offset + slot);
    const bool has_slot = classifier.stack().size != slot;
    side.homes.push_back(passed.is_stack() ? passed : has_slot ? home : Location());
  }
  side.stack = classifier.stack();
}

Location BoundMethod(const Bound& bound) {
  return bound.method == 0 ? Location() : Location::Constant(static_cast<int64_t>(bound.method));
}

RuntimeSide StartCSide(const StubContext& context, Classifier& classifier, const Bound* bound) {
  return {.thread = classifier.PlacePointer(),
          .thread_base = Location::At(context.abi.thread, 0),
          .method = bound ? BoundMethod(*bound) : classifier.PlacePointer(),
          .preserved = context.abi.callee_saved};
}

// Returns the array's first element.
Location PlaceArray(const StubContext& context, Classifier& classifier, RuntimeSide& side) {
  side.array = classifier.PlacePointer();
  side.array_register = side.array.is_register() ? side.array.reg : context.abi.c.core_results[0];
  side.stack = classifier.stack();
  return Location::At(side.array_register, 0);
}

RuntimeSide LayOutArrayEntry(const StubContext& context, const Shape& call, const Bound* bound) {
  const int word = context.abi.word();
  const Layout& layout = context.layout;
  Classifier classifier(context.abi.c, word);
  RuntimeSide side = StartCSide(context, classifier, bound);
  const Location first = PlaceArray(context, classifier, side);
  ArraySlots slots(context.target(), layout.reference_size, layout.array_slot_size,
                   layout.array_wide_slots);
  auto place = [&](const CType& parameter) {
    const Location element = first.Plus(slots.Take(parameter));
    if (GoesByAddress(parameter)) return Value::Address(element, word);
    return PlaceInMemory(context.target(), element, RuntimeScalar(context, parameter));
  };
  const CType& result = call.result();
  side.result = GoesByAddress(result) ? place(result) : PlaceResult(context.abi.c, {kJvalueSize});
  side.widens_result = true;
  side.has_result_in_array =
      layout.array_result_in_slots && !result.is_void() && !GoesByAddress(result);
  if (side.has_result_in_array) {
    side.result = call.is_upcall() ? Value() : Value::Address(side.array, word);
    side.widens_result = word == 8 && layout.array_slot_size == 8;
  }
  for (const CType& argument : call.arguments()) side.arguments.push_back(place(argument));
  side.array_lowest = slots.lowest();
  side.array_size = slots.size();
  return side;
}

// A downcall reads each scalar through its pointer, where an upcall must make that pointer.
RuntimeSide LayOutPointersEntry(const StubContext& context, const Shape& call, const Bound* bound) {
  const int word = context.abi.word();
  Classifier classifier(context.abi.c, word);
  RuntimeSide side = StartCSide(context, classifier, bound);
  const Value result = Value::Address(classifier.PlacePointer(), word);
  if (!call.result().is_void() || call.is_upcall()) side.result = result;
  side.widens_result = word == 8;
  Location next = PlaceArray(context, classifier, side);
  for (const CType& argument : call.arguments()) {
    const Value pointer = Value::Address(std::exchange(next, next.Plus(word)), word);
    side.arguments.push_back(
        GoesByAddress(argument) || call.is_upcall()
            ? pointer
            : PlaceInMemory(context.target(), pointer.bytes(), RuntimeScalar(context, argument)));
  }
  side.array_size = static_cast<int32_t>(next.value) + word;
  return side;
}

RuntimeSide LayOutRegistersEntry(const StubContext& context, const Shape& call,
                                 const Bound* bound) {
  const RegisterConvention& registers = *context.registers;
  Classifier classifier(context.entry, context.layout.reference_size);
  RuntimeSide side{
      .thread_base = ThreadBase(registers.thread),
      .method = bound && bound->method == 0 ? Location() : Location::In(registers.method),
      .loaded_method = bound ? bound->method : 0,
      .result = classifier.PlaceResult(call.result()),
      .widens_result = registers.stack_slot_size == 8 && context.abi.word() == 8,
      .preserved = registers.preserved};
  PlaceArguments(call, classifier, side, context.policy().roots);
  return side;
}

RuntimeSide LayOutEntry(const StubContext& context, const Shape& call, const Bound* bound) {
  switch (context.profile.entry) {
    case Entry::kRegisters: return LayOutRegistersEntry(context, call, bound);
    case Entry::kArray: return LayOutArrayEntry(context, call, bound);
    case Entry::kPointers: return LayOutPointersEntry(context, call, bound);
    case Entry::kC: break;
  }
  return LayOutCEntry(context, call, bound);
}

}  // namespace

Scalar RuntimeScalar(const StubContext& context, const CType& parameter) {
  return Scalar::Of(parameter, context.target(), context.layout.reference_size);
}

Location ThreadBase(const std::variant<Register, Segment>& thread) {
  if (const Register* reg = std::get_if<Register>(&thread)) return Location::At(*reg, 0);
  return {std::get<Segment>(thread) == Segment::kFs ? Location::Kind::kFs : Location::Kind::kGs};
}

NativeSide LayOutNative(const StubContext& context, const Shape& call) {
  NativeSide native{Placement::Of(call, context.target()), context.abi.method};
  if (context.passes_raw() && call.passes_env()) {
    for (Value& parameter : native.parameters) parameter.bindings()[0].op = Binding::Op::kMove;
    if (!native.result.empty()) native.result.bindings()[0].op = Binding::Op::kMove;
  }
  const bool class_is_method = context.layout.method.declaring_class == 0 &&
                               !context.policy().class_root && !context.passes_raw();
  if (!call.has_receiver() && class_is_method && native.object.is_register()) {
    native.method = native.object.reg;
  }
  return native;
}

// The stub of a variadic call is not variadic itself.
RuntimeSide LayOutCEntry(const StubContext& context, const Shape& call, const Bound* bound) {
  Classifier classifier(context.abi.c, context.layout.reference_size);
  const Value result = classifier.PlaceResult(call.result());
  RuntimeSide side = StartCSide(context, classifier, bound);
  side.result = result;
  side.is_c = true;
  PlaceArguments(call, classifier, side, context.policy().roots);
  return side;
}

CallSides LayOutStub(const StubContext& context, const Shape& call, const Bound* bound) {
  CallSides sides = {call, LayOutEntry(context, call, bound), LayOutNative(context, call)};
  if (bound) sides.native.address = bound->native;
  return sides;
}

}  // namespace gangway
