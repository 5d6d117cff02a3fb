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

std::string BindingsLine(Target target, const std::string& what, const Value& value) {
  std::string line = "  " + what + ':';
  const char* separator = " ";
  for (const Binding& binding : value.bindings()) {
    line.append(std::exchange(separator, ", ")).append(ToString(target, binding));
  }
  return value.empty() ? "" : line + '\n';
}

}  // namespace

Placement Placement::Of(const Shape& call, Target target) {
  const Convention& usual = AbiOf(target).c;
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
  for (const CType& parameter : call.parameters()) {
    if (placement.parameters.size() == call.signature().fixed_count) classifier.BeginVariadic();
    placement.parameters.push_back(classifier.Place(parameter));
    if (parameter.is_reference()) MakeHandle(placement.parameters.back());
  }
  placement.stack_size = classifier.stack_size();
  placement.popped_size = classifier.popped_size();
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

std::string ToString(const Shape& call, const Placement& placement) {
  const Target target = placement.convention->target;
  const int word = PointerSize(target);
  std::string text;
  if (call.passes_env()) {
    text += BindingsLine(target, "JNIEnv", {Binding(placement.env, 0, word)});
    text +=
        BindingsLine(target, call.has_receiver() ? "this" : "class",
                     Binding(placement.object, 0, word, Extension::kNone, Binding::Op::kHandle));
  }
  for (size_t i = 0; i < placement.parameters.size(); ++i) {
    text += BindingsLine(target, Spelling(call, call.parameters()[i]), placement.parameters[i]);
  }
  text += BindingsLine(target, "result", placement.result);
  if (placement.vector_count) {
    text += "  vector registers: " + std::to_string(*placement.vector_count) + '\n';
  }
  for (const auto& [core, original] : placement.float_copies) {
    text += "  " + Name(target, core) + " copies " + Name(target, original.location.reg) + '\n';
  }
  if (placement.stack_size != 0) text += "  stack: " + std::to_string(placement.stack_size) + '\n';
  if (placement.popped_size != 0) {
    text += "  the callee pops: " + std::to_string(placement.popped_size) + '\n';
  }
  return text;
}

}  // namespace gangway
