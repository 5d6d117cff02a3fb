// The rules that a C signature and its modifiers must keep.
#include <gangway/method.h>

#include "c_type_node.h"

namespace gangway {
namespace {

const char* BrokenFunctionRule(const Modifiers& modifiers) {
  if (modifiers.kind > Kind::kCritical) return "a C function is normal, fast or critical";
  if (modifiers.convention > CConvention::kAapcs) return "there is no such convention";
  if (modifiers.is_synchronized) return "a C function cannot be synchronized";
  if (!modifiers.is_upcall) return nullptr;
  if (modifiers.kind == Kind::kFast) {
    return "an upcall cannot be fast: a normal one finds out whether its thread is runnable";
  }
  return modifiers.captures_errno ? "an upcall cannot capture errno" : nullptr;
}

const char* BrokenParameterRule(const CType& type, bool is_variadic) {
  if (type.is_void()) return "is void, which only the result can be";
  if (type.form() == CType::Form::kArray)
    return "is an array: C passes a ptr, or an array in a structure";
  if (type.is_reference()) return "is a reference, which only a method takes";
  if (IsOnlyMember(type)) return "has a width or an alignment, which only a member can have";
  if (is_variadic && type == CScalar::kF32) return "is variadic, so C promotes its f32: write f64";
  return nullptr;
}

Status CheckSignature(const CSignature& signature) {
  const size_t count = signature.arguments.size();
  if (count > kMaxCParameters) {
    return Error{"a C function takes at most " + std::to_string(kMaxCParameters) + " arguments"};
  }
  const size_t fixed = signature.fixed_count.value_or(count);
  if (fixed > count) return Error{"a variadic call has fewer arguments than its fixed parameters"};
  if (signature.thread_position > fixed) return Error{"the thread must be a fixed parameter"};
  if (signature.result.form() == CType::Form::kArray) {
    return Error{"the result is an array: C returns one only in a structure"};
  }
  if (signature.result.is_reference()) return Error{"only a method returns a reference"};
  if (IsOnlyMember(signature.result)) return Error{"only a member has a width or an alignment"};
  Weight total = CTypeNode::WeightOf(signature.result);
  for (size_t i = 0; i < count; ++i) {
    if (const char* rule = BrokenParameterRule(signature.arguments[i], i >= fixed)) {
      return Error{"argument " + std::to_string(i) + ' ' + rule};
    }
    const Weight weight = CTypeNode::WeightOf(signature.arguments[i]);
    total.bytes += weight.bytes;
    total.members += weight.members;
  }
  if (const auto excess = PastLimit(total)) return Error{"the call passes " + *excess};
  return {};
}

}  // namespace

bool Shape::HasVectors(const CSignature& signature) {
  const auto has_one = [](const CType& type) {
    return HasPart(type, [](const CType& part) {
      return part.form() == CType::Form::kVector || part.scalar() == CScalar::kF128;
    });
  };
  return has_one(signature.result) || std::ranges::any_of(signature.arguments, has_one);
}

Result<Shape> Shape::Of(CSignature signature, Modifiers modifiers) {
  if (const char* rule = BrokenFunctionRule(modifiers)) return Error{rule};
  if (modifiers.is_upcall && signature.thread_position) {
    return Error{"an upcall cannot take `thread`: its handler gets that anyway"};
  }
  if (const Status sound = CheckSignature(signature); !sound) return sound.error();
  modifiers.is_static = false;
  std::string words = TypeWords(signature);
  return Shape(modifiers.is_upcall ? Form::kUpcall : Form::kFunction, modifiers,
               std::move(signature), std::move(words));
}

Result<Shape> Shape::Of(const Method& method) {
  if (method.form() == Form::kMethod) return Of(method.descriptor, method.modifiers);
  Result<CSignature> signature = CSignature::Parse(method.descriptor);
  if (!signature) return signature.error();
  return Of(*std::move(signature), method.modifiers);
}

}  // namespace gangway
