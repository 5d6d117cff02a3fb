// The shapes of methods. c_shape.cc has those of C functions and upcalls.
#include "descriptor.h"
#include "scalars.h"

namespace gangway {
namespace {

const char* BrokenMethodRule(const Modifiers& modifiers, const CSignature& signature) {
  if (modifiers.kind > Kind::kCritical) return "a method is normal, fast or critical";
  if (modifiers.is_upcall) return "only a C function can be an upcall";
  if (modifiers.convention != CConvention::kDefault) return "only a C function has a convention";
  if (modifiers.kind != Kind::kCritical) return nullptr;
  if (!modifiers.is_static) return "a critical method must be static";
  if (modifiers.is_synchronized) return "a critical method cannot be synchronized";
  if (!signature.result.is_reference()) return nullptr;
  return "a critical method cannot return a reference or an array";
}

std::string Letters(const CSignature& signature, bool has_receiver) {
  const auto parameters = std::span(signature.arguments).subspan(has_receiver ? 1 : 0);
  std::string letters(parameters.empty() ? 1 : 2 + parameters.size(), '_');
  letters[0] = static_cast<char>(JavaType(signature.result));
  for (size_t i = 0; i < parameters.size(); ++i)
    letters[2 + i] = RowOf(parameters[i].scalar()).letter;
  return letters;
}

constexpr char kToLowerCase = 'a' - 'A';

// Gives each array its element's letter, in lower case. False if there is another reference. The
// descriptor is well formed, and of a static method.
bool MarkArrays(std::string_view descriptor, std::string& letters) {
  for (size_t at = 1, parameter = 2; descriptor[at] != ')'; ++at, ++parameter) {
    const bool is_array = descriptor[at] == '[';
    if (is_array) ++at;
    if (descriptor[at] == 'L' || descriptor[at] == '[') return false;
    if (is_array) letters[parameter] = static_cast<char>(descriptor[at] + kToLowerCase);
  }
  return true;
}

}  // namespace

Shape::Shape(Form form, Modifiers modifiers, CSignature&& signature, std::string&& words)
    : modifiers_(modifiers), form_(form) {
  uint32_t hash = 0;
  for (const char letter : words) hash = (hash ^ static_cast<uint8_t>(letter)) * 16777619;
  const bool has_vectors = !is_method() && HasVectors(signature);
  types_ = std::make_shared<Types>(std::move(signature), std::move(words), hash, has_vectors);
}

Result<Shape> Shape::Of(std::string_view descriptor, Modifiers modifiers) {
  Result<CSignature> signature = ParseDescriptor(descriptor, !modifiers.is_static);
  if (!signature) return signature.error();
  if (const char* rule = BrokenMethodRule(modifiers, *signature)) return Error{rule};
  std::string letters = Letters(*signature, !modifiers.is_static);
  if (modifiers.kind == Kind::kCritical && !MarkArrays(descriptor, letters)) {
    return Error{"a critical method cannot take a reference, other than an array of primitives"};
  }
  return Shape(Form::kMethod, modifiers, std::move(*signature), std::move(letters));
}

int Shape::root_count() const {
  if (is_critical()) return 0;
  return static_cast<int>(std::ranges::count_if(arguments(), &CType::is_reference));
}

Type Shape::element_type(size_t parameter) const {
  if (!is_critical() || !parameters()[parameter].is_reference()) return Type::kVoid;
  return static_cast<Type>(type_words()[2 + parameter] - kToLowerCase);
}

int Shape::widest_element() const {
  int widest = 0;
  for (size_t i = 0; is_method() && i < parameters().size(); ++i) {
    const Type element = element_type(i);
    if (element != Type::kVoid)
      widest = std::max<int>(widest, RowOf(CTypeOf(element).scalar()).size);
  }
  return widest;
}

}  // namespace gangway
