#include "call_description.h"

#include <algorithm>

namespace gangway {

Parameter Parameter::Of(Type type) {
  switch (type) {
    case Type::kBoolean: return {CScalar::kBool};
    case Type::kByte: return {CScalar::kI8};
    case Type::kChar: return {CScalar::kU16};
    case Type::kShort: return {CScalar::kI16};
    case Type::kInt: return {CScalar::kI32};
    case Type::kLong: return {CScalar::kI64};
    case Type::kFloat: return {CScalar::kF32};
    case Type::kDouble: return {CScalar::kF64};
    case Type::kReference: return {CScalar::kPtr, true};
    case Type::kVoid: break;
  }
  return {};
}

CallDescription CallDescription::Of(const Shape& shape) {
  const Modifiers& modifiers = shape.modifiers();
  CallDescription call{.references = References::kHandles,
                       .kind = modifiers.kind,
                       .has_receiver = !modifiers.is_static,
                       .is_synchronized = modifiers.is_synchronized,
                       .captures_errno = modifiers.captures_errno,
                       .result = Parameter::Of(shape.signature().result())};
  call.arguments.reserve(call.receiver_count() + shape.signature().parameters().size());
  if (call.has_receiver) call.arguments.push_back(Parameter::Of(Type::kReference));
  for (const Type type : shape.signature().parameters()) {
    call.arguments.push_back(Parameter::Of(type));
  }
  return call;
}

CallDescription CallDescription::Of(const CShape& shape) {
  const Modifiers& modifiers = shape.modifiers();
  const CSignature& signature = shape.signature();
  CallDescription call{.direction = modifiers.is_upcall ? Direction::kUp : Direction::kDown,
                       .kind = modifiers.kind,
                       .captures_errno = modifiers.captures_errno,
                       .result = {signature.result},
                       .fixed_count = signature.fixed_count};
  call.arguments.reserve(signature.parameters.size());
  for (const CType& type : signature.parameters) call.arguments.push_back({type});
  return call;
}

int CallDescription::root_count() const {
  return static_cast<int>(std::ranges::count(arguments, true, &Parameter::is_reference));
}

std::string Spelling(const CallDescription& call, const Parameter& parameter) {
  for (const char letter : std::string_view(call.is_jni() ? "VZBCSIJFDL" : "")) {
    if (Parameter::Of(static_cast<Type>(letter)).type == parameter.type) return {letter};
  }
  return ToString(parameter.type);
}

}  // namespace gangway
