// The rules that a C function's signature and modifiers must keep, and the name of its shape.
#include "c_type_node.h"

namespace gangway {
namespace {

using Form = CType::Form;

const char* BrokenModifierRule(const Modifiers& modifiers, const CSignature& signature) {
  if (modifiers.kind > Kind::kCritical) return "a C function is normal, fast or critical";
  if (modifiers.is_synchronized) return "a C function cannot be synchronized";
  if (!modifiers.is_upcall) return nullptr;
  if (modifiers.kind == Kind::kFast) {
    return "an upcall cannot be fast: a normal one finds out whether its thread is runnable";
  }
  if (modifiers.captures_errno) return "an upcall cannot capture errno";
  return signature.fixed_count ? "an upcall cannot be variadic" : nullptr;
}

const char* BrokenParameterRule(const CType& type, bool is_variadic) {
  if (type.is_void()) return "is void, which only the result can be";
  if (type.form() == Form::kArray) return "is an array: C passes a ptr, or an array in a structure";
  if (is_variadic && type == CScalar::kF32) return "is variadic, so C promotes its f32: write f64";
  return nullptr;
}

Status CheckSignature(const CSignature& signature) {
  const size_t count = signature.parameters.size();
  if (count > kMaxCParameters) {
    return Error{"a C function takes at most " + std::to_string(kMaxCParameters) + " arguments"};
  }
  const size_t fixed = signature.fixed_count.value_or(count);
  if (fixed > count) return Error{"a variadic call has fewer arguments than its fixed parameters"};
  if (signature.result.form() == Form::kArray) {
    return Error{"the result is an array: C returns one only in a structure"};
  }
  Weight total = CTypeNode::WeightOf(signature.result);
  for (size_t i = 0; i < count; ++i) {
    if (const char* rule = BrokenParameterRule(signature.parameters[i], i >= fixed)) {
      return Error{"argument " + std::to_string(i) + ' ' + rule};
    }
    const Weight weight = CTypeNode::WeightOf(signature.parameters[i]);
    total.bytes += weight.bytes;
    total.members += weight.members;
  }
  if (const auto excess = PastLimit(total)) return Error{"the call passes " + *excess};
  return {};
}

size_t HashOf(const CSignature& signature, const Modifiers& modifiers) {
  size_t hash = static_cast<size_t>(modifiers.kind) << 2 | size_t{modifiers.captures_errno} << 1 |
                size_t{modifiers.is_upcall};
  hash = MixHash(hash << 12, signature.fixed_count.value_or(kMaxCParameters + 1));
  hash = MixHash(hash, CTypeNode::HashOf(signature.result));
  for (const CType& type : signature.parameters) hash = MixHash(hash, CTypeNode::HashOf(type));
  return hash;
}

// Each aggregate starts with its count, so the words need no brackets to be read back.
void AppendWords(const CType& type, std::string& name) {
  name += '_';
  switch (type.form()) {
    case Form::kVoid: name += "void"; return;
    case Form::kScalar: name += Name(type.scalar()); return;
    case Form::kStruct: name += "struct"; break;
    case Form::kPacked: name += "packed"; break;
    case Form::kUnion: name += "union"; break;
    case Form::kArray: name += "array"; break;
  }
  name += std::to_string(type.count());
  for (const CType& member : type.members()) AppendWords(member, name);
}

}  // namespace

// A JVM descriptor ends in a capital or a semicolon, and a C signature never does.
bool IsCFunction(const Method& method) {
  const char last = method.descriptor.empty() ? ';' : method.descriptor.back();
  return method.class_name.empty() && last != ';' && (last < 'A' || last > 'Z');
}

Result<CShape> CShape::Of(CSignature signature, Modifiers modifiers) {
  if (const char* rule = BrokenModifierRule(modifiers, signature)) return Error{rule};
  if (const Status sound = CheckSignature(signature); !sound) return sound.error();
  modifiers.is_static = false;
  const size_t hash = HashOf(signature, modifiers);
  return CShape(std::make_shared<const Data>(Data{std::move(signature), modifiers, hash}));
}

Result<CShape> CShape::Parse(std::string_view signature, Modifiers modifiers) {
  Result<CSignature> parsed = CSignature::Parse(signature);
  if (!parsed) return parsed.error();
  return Of(*std::move(parsed), modifiers);
}

std::string Name(const CShape& shape) {
  const Modifiers& modifiers = shape.modifiers();
  const CSignature& signature = shape.signature();
  std::string name = modifiers.is_upcall ? "upcall" : "c";
  if (modifiers.kind != Kind::kNormal) name.append("_").append(Name(modifiers.kind));
  if (modifiers.captures_errno) name += "_errno";
  AppendWords(signature.result, name);
  for (size_t i = 0; i <= signature.parameters.size(); ++i) {
    if (i == signature.fixed_count) name += "_dots";
    if (i < signature.parameters.size()) AppendWords(signature.parameters[i], name);
  }
  return name;
}

}  // namespace gangway
