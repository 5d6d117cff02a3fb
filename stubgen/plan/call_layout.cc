#include "call_layout.h"

#include <utility>

namespace gangway {
namespace {

constexpr int kJvalueSize = 8;

void PlaceArguments(const CallDescription& call, Classifier& classifier, RuntimeSide& side) {
  side.arguments.reserve(call.arguments.size());
  for (const Parameter& argument : call.arguments) {
    side.arguments.push_back(classifier.Place(argument));
  }
  side.stack_size = classifier.stack_size();
  side.popped_size = classifier.popped_size();
}

RuntimeSide StartCSide(const StubContext& context, Classifier& classifier) {
  return {.thread = classifier.PlacePointer(),
          .thread_base = Location::At(context.abi.thread, 0),
          .method = classifier.PlacePointer(),
          .preserved = context.abi.callee_saved};
}

// Returns the array's first element.
Location PlaceArray(const StubContext& context, Classifier& classifier, RuntimeSide& side) {
  side.array = classifier.PlacePointer();
  side.array_register = side.array.is_register() ? side.array.reg : context.abi.c.core_results[0];
  side.stack_size = classifier.stack_size();
  return Location::At(side.array_register, 0);
}

RuntimeSide LayOutArrayEntry(const StubContext& context, const CallDescription& call) {
  const int word = context.abi.word();
  Classifier classifier(context.abi.c, word);
  RuntimeSide side = StartCSide(context, classifier);
  Location next = PlaceArray(context, classifier, side);
  auto place = [&](const Parameter& parameter) {
    const Location element = std::exchange(next, next.Plus(kJvalueSize));
    if (parameter.goes_by_address()) return Value::Address(element, word);
    return PlaceInMemory(context.target(), element, RuntimeScalar(context, parameter));
  };
  side.result = call.result.goes_by_address() ? place(call.result)
                                              : PlaceResult(context.abi.c, {kJvalueSize});
  side.widens_result = true;
  for (const Parameter& argument : call.arguments) side.arguments.push_back(place(argument));
  return side;
}

// A downcall reads each scalar through its pointer, where an upcall must make that pointer.
RuntimeSide LayOutPointersEntry(const StubContext& context, const CallDescription& call) {
  const int word = context.abi.word();
  Classifier classifier(context.abi.c, word);
  RuntimeSide side = StartCSide(context, classifier);
  const Value result = Value::Address(classifier.PlacePointer(), word);
  if (!call.result.is_void() || call.direction == Direction::kUp) side.result = result;
  side.widens_result = word == 8;
  Location next = PlaceArray(context, classifier, side);
  for (const Parameter& argument : call.arguments) {
    const Value pointer = Value::Address(std::exchange(next, next.Plus(word)), word);
    side.arguments.push_back(
        argument.goes_by_address() || call.direction == Direction::kUp
            ? pointer
            : PlaceInMemory(context.target(), pointer.bytes(), RuntimeScalar(context, argument)));
  }
  return side;
}

RuntimeSide LayOutRegistersEntry(const StubContext& context, const CallDescription& call) {
  const RegisterConvention& registers = *context.registers;
  Classifier classifier(context.entry, context.layout.reference_size);
  RuntimeSide side{.thread_base = ThreadBase(registers.thread),
                   .method = Location::In(registers.method),
                   .result = classifier.PlaceResult(call.result),
                   .widens_result = registers.stack_slot_size == 8 && context.abi.word() == 8,
                   .preserved = registers.preserved};
  PlaceArguments(call, classifier, side);
  return side;
}

RuntimeSide LayOutEntry(const StubContext& context, const CallDescription& call) {
  switch (context.profile.entry) {
    case Entry::kRegisters: return LayOutRegistersEntry(context, call);
    case Entry::kArray: return LayOutArrayEntry(context, call);
    case Entry::kPointers: return LayOutPointersEntry(context, call);
    case Entry::kC: break;
  }
  return LayOutCEntry(context, call);
}

}  // namespace

Scalar RuntimeScalar(const StubContext& context, const Parameter& parameter) {
  return Scalar::Of(parameter, context.target(), context.layout.reference_size);
}

Location ThreadBase(const std::variant<Register, Segment>& thread) {
  if (const Register* reg = std::get_if<Register>(&thread)) return Location::At(*reg, 0);
  return {std::get<Segment>(thread) == Segment::kFs ? Location::Kind::kFs : Location::Kind::kGs};
}

NativeSide LayOutNative(const StubContext& context, const CallDescription& call) {
  NativeSide native{Placement::Of(call, context.target()), context.abi.method};
  const bool class_is_method = context.layout.method.declaring_class == 0;
  if (!call.has_receiver && class_is_method && native.object.is_register()) {
    native.method = native.object.reg;
  }
  return native;
}

// The stub of a variadic call is not variadic itself.
RuntimeSide LayOutCEntry(const StubContext& context, const CallDescription& call) {
  Classifier classifier(context.abi.c, context.layout.reference_size);
  const Value result = classifier.PlaceResult(call.result);
  RuntimeSide side = StartCSide(context, classifier);
  side.result = result;
  side.is_c = true;
  PlaceArguments(call, classifier, side);
  return side;
}

CallLayout LayOutStub(const StubContext& context, const CallDescription& call) {
  return {call, LayOutEntry(context, call), LayOutNative(context, call)};
}

}  // namespace gangway
