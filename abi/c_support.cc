// What a target's ABI lacks. Nothing is passed in a way that the ABI does not give.
#include <gangway/method.h>

#include "c_type_node.h"
#include "classifier.h"

namespace gangway {
namespace {

bool IsLacking(const CType& part, Target target) {
  if (part.form() != CType::Form::kScalar) return false;
  const DataModel& model = AbiOf(target).data_model;
  if (part.bit_width() > 8 * part.SizeOn(target)) return true;
  switch (part.scalar()) {
    case CScalar::kI128:
    case CScalar::kU128: return PointerSize(target) != 8;
    case CScalar::kF16: return !model.has_f16;
    case CScalar::kF128: return !model.has_f128;
    default: return false;
  }
}

Error Unsupported(Target target, const char* lack, std::string_view what, const char* why = "") {
  return {std::string(Name(target)).append(lack).append(what).append(why), ErrorCode::kUnsupported};
}

// An aggregate of nothing but padding is not C, and compilers go their own ways with it.
const char* WhyNotPassed(const CType& type, const Convention& convention) {
  const Extent extent = CTypeNode::ExtentOf(type, convention.target);
  if (!CTypeNode::HasData(type) && (extent.size != 0 || extent.alignment != 1)) {
    return ", which is only padding";
  }
  return convention.family->passes(type, convention.target) ? nullptr : " by value";
}

}  // namespace

Status CType::CheckOn(Target target) const {
  const CType* last = nullptr;
  const auto is_lacking = [&](const CType& part) { return IsLacking(*(last = &part), target); };
  return HasPart(*this, is_lacking) ? Unsupported(target, " has no ", ToString(*last)) : Status();
}

Status Shape::CheckOn(Target target) const {
  if (is_method()) return {};
  const NativeAbi& abi = AbiOf(target);
  const CConvention wanted = modifiers_.convention;
  const Convention& convention = abi.Named(wanted);
  if (wanted != CConvention::kDefault && convention.name != wanted) {
    return Unsupported(target, " has no convention ", Name(wanted));
  }
  for (size_t i = 0; i <= arguments().size(); ++i) {
    const CType& type = i < arguments().size() ? arguments()[i] : result();
    if (!GoesByAddress(type)) continue;
    if (Status known = type.CheckOn(target); !known) return known;
    const bool is_variadic = i < arguments().size() && i >= signature().fixed_count.value_or(i + 1);
    if (is_variadic && type == CScalar::kF16 &&
        convention.variadic_arguments == VariadicArguments::kOnStack) {
      return Unsupported(target, " promotes a variadic ", "f16", ": write f64");
    }
    // clang's callers put it in a vector register, where its own va_arg does not look.
    if (target == Target::kArm64Windows && signature().fixed_count && i < arguments().size() &&
        type.form() == CType::Form::kVector) {
      return Unsupported(target, " has no one way to pass ", ToString(type),
                         " to a variadic function");
    }
    if (const char* why = WhyNotPassed(type, convention)) {
      return Unsupported(target, " has no one way to pass ", ToString(type), why);
    }
  }
  return {};
}

}  // namespace gangway
