// The rules that a signature and its modifiers must keep, and the words that tell shapes apart.
#include "c_type_node.h"
#include "descriptor.h"

namespace gangway {
namespace {

const char* BrokenMethodRule(const Modifiers& modifiers, const CSignature& signature) {
  if (modifiers.kind > Kind::kCritical) return "a method is normal, fast or critical";
  if (modifiers.is_upcall) return "only a C function can be an upcall";
  if (modifiers.kind != Kind::kCritical) return nullptr;
  if (!modifiers.is_static) return "a critical method must be static";
  if (modifiers.is_synchronized) return "a critical method cannot be synchronized";
  if (std::ranges::any_of(signature.arguments, &CType::is_reference)) {
    return "a critical method cannot take a reference or an array";
  }
  if (!signature.result.is_reference()) return nullptr;
  return "a critical method cannot return a reference or an array";
}

const char* BrokenFunctionRule(const Modifiers& modifiers, const CSignature& signature) {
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
  if (type.form() == CType::Form::kArray)
    return "is an array: C passes a ptr, or an array in a structure";
  if (type.is_reference()) return "is a reference, which only a method takes";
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
  if (signature.result.form() == CType::Form::kArray) {
    return Error{"the result is an array: C returns one only in a structure"};
  }
  if (signature.result.is_reference()) return Error{"only a method returns a reference"};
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

// Each aggregate starts with its count, so the words need no brackets to be read back.
void AppendWords(const CType& type, std::string& name) {
  if (!name.empty()) name += '_';
  switch (type.form()) {
    case CType::Form::kVoid: name += "void"; return;
    case CType::Form::kScalar: name += Name(type.scalar()); return;
    case CType::Form::kStruct: name += "struct"; break;
    case CType::Form::kPacked: name += "packed"; break;
    case CType::Form::kUnion: name += "union"; break;
    case CType::Form::kArray: name += "array"; break;
  }
  name += std::to_string(type.count());
  for (const CType& member : type.members()) AppendWords(member, name);
}

std::string Words(const CSignature& signature) {
  std::string words;
  AppendWords(signature.result, words);
  for (size_t i = 0; i <= signature.arguments.size(); ++i) {
    if (i == signature.fixed_count) words += "_dots";
    if (i < signature.arguments.size()) AppendWords(signature.arguments[i], words);
  }
  return words;
}

std::string Letters(const CSignature& signature, bool has_receiver) {
  const auto parameters = std::span(signature.arguments).subspan(has_receiver ? 1 : 0);
  std::string letters(parameters.empty() ? 1 : 2 + parameters.size(), '_');
  letters[0] = static_cast<char>(JavaType(signature.result));
  for (size_t i = 0; i < parameters.size(); ++i)
    letters[2 + i] = RowOf(parameters[i].scalar()).letter;
  return letters;
}

}  // namespace

Shape::Shape(Form form, Modifiers modifiers, CSignature&& signature)
    : modifiers_(modifiers), form_(form) {
  auto types = std::make_shared<Types>();
  types->words = is_method() ? Letters(signature, has_receiver()) : Words(signature);
  types->hash = static_cast<uint32_t>(std::hash<std::string>()(types->words));
  types->signature = std::move(signature);
  types_ = std::move(types);
}

Result<Shape> Shape::Of(std::string_view descriptor, Modifiers modifiers) {
  Result<CSignature> signature = ParseDescriptor(descriptor, !modifiers.is_static);
  if (!signature) return signature.error();
  if (const char* rule = BrokenMethodRule(modifiers, *signature)) return Error{rule};
  return Shape(Form::kMethod, modifiers, std::move(*signature));
}

Result<Shape> Shape::Of(CSignature signature, Modifiers modifiers) {
  if (const char* rule = BrokenFunctionRule(modifiers, signature)) return Error{rule};
  if (const Status sound = CheckSignature(signature); !sound) return sound.error();
  modifiers.is_static = false;
  return Shape(modifiers.is_upcall ? Form::kUpcall : Form::kFunction, modifiers,
               std::move(signature));
}

Result<Shape> Shape::Of(const Method& method) {
  if (method.form() == Form::kMethod) return Of(method.descriptor, method.modifiers);
  Result<CSignature> signature = CSignature::Parse(method.descriptor);
  if (!signature) return signature.error();
  return Of(*std::move(signature), method.modifiers);
}

int Shape::root_count() const {
  return static_cast<int>(std::ranges::count_if(arguments(), &CType::is_reference));
}

}  // namespace gangway
