#include "placement.h"

namespace gangway {
namespace {

void MakeHandle(Value& value) { value.bindings()[0].op = Binding::Op::kHandle; }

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
    placement.parameters.push_back(classifier.Place(types[i]));
    if (types[i].is_reference()) MakeHandle(placement.parameters.back());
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

std::string Spelling(const Shape& call, const CType& type) {
  return call.is_method() ? std::string{static_cast<char>(JavaType(type))} : ToString(type);
}

}  // namespace gangway
