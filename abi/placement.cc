#include "placement.h"

namespace gangway {
namespace {

void MakeHandle(Value& value) { value.bindings()[0].op = Binding::Op::kHandle; }

[[gnu::cold]] Value PlaceArray(Classifier& classifier) {
  Binding length = classifier.Place(CScalar::kI32).front();
  length.op = Binding::Op::kLength;
  return {length, Binding(classifier.PlacePointer(), 0, classifier.word(), Extension::kNone,
                          Binding::Op::kElements)};
}

std::vector<FloatCopy> FloatCopiesOf(const Placement& placement) {
  std::vector<FloatCopy> copies;
  for (const Value& value : placement.parameters) {
    if (!value.location().is_float_register()) continue;
    copies.push_back(
        {placement.convention->core_arguments[value.location().reg.number()], value.front()});
  }
  return copies;
}

}  // namespace

Placement Placement::Of(const Shape& call, Target target) {
  const Convention& usual = AbiOf(target).Named(call.modifiers().convention);
  const Convention& convention =
      call.signature().fixed_count && usual.variadic ? *usual.variadic : usual;
  Classifier classifier(convention, PointerSize(target));
  Placement placement{&convention, classifier.PlaceResult(call.result())};
  if (call.result().is_reference()) MakeHandle(placement.result);
  if (call.passes_env()) {
    placement.env = classifier.PlacePointer();
    placement.object = classifier.PlacePointer();
  }
  placement.parameters.reserve(call.parameters().size());
  const std::span<const CType> types = call.parameters();
  const size_t thread = call.signature().thread_position.value_or(SIZE_MAX);
  const size_t dots = call.signature().fixed_count.value_or(SIZE_MAX);
  for (size_t i = 0; i < types.size(); ++i) {
    if (i == thread) placement.env = classifier.PlacePointer();
    if (i == dots) classifier.BeginVariadic();
    if (!types[i].is_reference()) {
      placement.parameters.push_back(classifier.Place(types[i]));
    } else if (call.is_critical()) {
      placement.parameters.push_back(PlaceArray(classifier));
    } else {
      MakeHandle(placement.parameters.emplace_back(classifier.Place(types[i])));
    }
  }
  if (thread == types.size()) placement.env = classifier.PlacePointer();
  placement.stack = classifier.stack();
  if (call.signature().fixed_count && convention.vector_count)
    placement.vector_count = classifier.floats_used();
  if (call.signature().fixed_count &&
      convention.variadic_arguments == VariadicArguments::kFloatsInBoth)
    placement.float_copies = FloatCopiesOf(placement);
  return placement;
}

std::string ParameterSpelling(const Shape& call, size_t index) {
  const Type element = call.element_type(index);
  if (element == Type::kVoid) return Spelling(call, call.parameters()[index]);
  return {'[', static_cast<char>(element)};
}

std::string Spelling(const Shape& call, const CType& type) {
  return call.is_method() ? std::string{static_cast<char>(JavaType(type))} : ToString(type);
}

}  // namespace gangway
