// Where gcc 12 or clang 16 leaves the psABI, or lacks a type. The other one judges such a call.
#include <algorithm>

#include "other_systems.h"
#include "values.h"

namespace gangway::test {
namespace {

using Form = CType::Form;
using enum CScalar;

// One argument, or the result.
class Passed {
 public:
  Passed(const CType& type, const CCall& call, bool is_variadic)
      : type_(type), call_(call), is_variadic_(is_variadic) {}

  void Weigh(Judges& judges) const {
    if (type_.is_void()) return;
    // The `c` entry follows the usual convention.
    if (tested_target == Target::kArm64Windows) return WindowsArm64(judges);
    if (kIsWindows) MicrosoftLayout(judges);
    if (kIsWindows || call_.convention == CConvention::kMsAbi) Win64(judges);
    if (kHostTarget == Target::kX86_64 || call_.convention == CConvention::kSysvAbi)
      SystemV(judges);
    if (kHostTarget == Target::kX86) I386(judges);
    if (kHasLinkRegister) kIsRiscv ? Riscv(judges) : Arm(judges);
  }

 private:
  bool Any(auto holds) const { return AnyIn(type_, holds); }
  static bool AnyIn(const CType& type, auto holds) {
    return holds(type) || std::ranges::any_of(type.members(), [&](const CType& member) {
             return AnyIn(member, holds);
           });
  }
  bool AnyAt(auto holds) const {
    bool found = false;
    ForEachPart(type_, [&](const CType& part, size_t bit) { found = found || holds(part, bit); });
    return found;
  }
  bool Has(CScalar scalar) const {
    return Any(
        [&](const CType& part) { return part.form() == Form::kScalar && part.scalar() == scalar; });
  }
  static bool IsHollowArray(const CType& part) { return part.has_elements() && SizeOf(part) == 0; }
  static bool IsVector(const CType& part) { return part.form() == Form::kVector; }
  static bool IsRecord(const CType& part) { return part.is_aggregate() && !part.has_elements(); }
  static bool IsUnion(const CType& part) { return part.form() == Form::kUnion; }
  static bool IsPadded(const CType& part) {
    int used = 0;
    ForEachPart(part, [&](const CType& leaf, size_t /*bit*/) {
      if (!leaf.is_aggregate() && !leaf.is_bit_field()) used += SizeOf(leaf);
    });
    return used < SizeOf(part);
  }
  static size_t Alignment(const CType& part) { return part.AlignmentOn(tested_target); }

  void MicrosoftLayout(Judges& judges) const {
    // In two things Gangway follows mingw: Microsoft's C has no empty structure, for which clang
    // makes up a size, and it has no vector or given alignment that packing can lower.
    const auto is_aligned = [](const CType& part) {
      return IsVector(part) || part.given_alignment() != 0 || part.attributes().alignment != 0;
    };
    if (Any([&](const CType& part) {
          const bool is_packed = part.attributes().is_packed || part.attributes().pack != 0;
          const bool packs_aligned = std::ranges::any_of(part.members(), [&](const CType& member) {
            return (is_packed || member.given_alignment() != 0) && AnyIn(member, is_aligned);
          });
          return (IsRecord(part) && SizeOf(part) == 0) || packs_aligned;
        })) {
      judges.clang = false;
    }
    // mingw's gcc lays bit-fields out as Microsoft does only in a plain structure.
    if (Any([](const CType& part) {
          const bool is_plain = part.form() == Form::kStruct && part.attributes() == CAttributes();
          return !is_plain && std::ranges::any_of(part.members(), &CType::is_bit_field);
        })) {
      judges.gcc = false;
    }
  }

  void WindowsArm64(Judges& judges) const {
    MicrosoftLayout(judges);
    // clang crashes as it optimises a variadic call with a half.
    if (call_.signature.fixed_count && type_ == kF16) judges.clang = false;
  }

  void Win64(Judges& judges) const {
    // Microsoft passes an __m64 as an integer. clang does so only with a vector of one.
    if (IsVector(type_) && SizeOf(type_) == 8 && type_.count() > 1) judges.clang = false;
  }

  void SystemV(Judges& judges) const {
    // For Windows, clang cannot define a variadic function of this convention, and gcc's va_arg
    // takes by address what Microsoft's convention would.
    if (kIsWindows && call_.signature.fixed_count) judges.clang = false;
    if (kIsWindows && is_variadic_ && GoesByAddress(type_)) judges.gcc = false;
    // clang splits an i128 between the last register and the stack, and aligns it to only 8 there.
    // Apple has no other judge, so there it is trusted with one that cannot get so far.
    const bool is_safe = type_.is_aggregate() || &type_ == &call_.signature.result ||
                         &type_ == call_.signature.arguments.data();
    if ((Has(kI128) || Has(kU128)) && !(IsApple(tested_target) && is_safe)) judges.clang = false;
    if (SizeOf(type_) > 16) return;
    // It passes an f128 in memory if that is a member, and looks for a variadic one there.
    if (Has(kF128) && (type_.is_aggregate() || is_variadic_)) judges.clang = false;
    // gcc classifies only the first element of an array, even if it has none.
    if (Any(HasMisalignedLaterElement) || Any(IsHollowArray)) judges.gcc = false;
    // It sees no misalignment in an aggregate but that of a scalar, takes a bit-field of no width
    // in a union for an integer, and lets a complex f16 spill into the next eightbyte.
    if (AnyAt([](const CType& part, size_t bit) {
          return (part.is_aggregate() && bit / 8 % Alignment(part) != 0) ||
                 IsUnionWithNoWidth(part) ||
                 (part.form() == Form::kComplex && SizeOf(part) == 4 && bit % 64 != 0);
        })) {
      judges.gcc = false;
    }
    // Where one member of a union has a float and then padding, clang passes only that float of the
    // eightbyte, and loses what the other members have there. It loses halves in more ways.
    if (Any(IsUnionWithLoneFloat)) judges.clang = false;
    if (Has(kF16) && (IsPadded(type_) || Any(IsUnion))) judges.clang = false;
    // A bit-field with no name is an integer, which clang skips. Where it is alone, so do stubs.
    if (!HasOnlyClang(tested_target) &&
        Any([](const CType& part) { return part.is_unnamed() && part.bit_width() > 0; }))
      judges.clang = false;
  }

  static bool HasMisalignedLaterElement(const CType& part) {
    return part.form() == Form::kArray && part.count() > 1 && AnyIn(part, [&](const CType& leaf) {
             return (!leaf.is_aggregate() || IsVector(leaf)) &&
                    SizeOf(part.members()[0]) % SizeOf(leaf) != 0;
           });
  }

  static bool IsUnionWithLoneFloat(const CType& part) {
    return IsUnion(part) && std::ranges::any_of(part.members(), [](const CType& member) {
             return IsPadded(member) &&
                    AnyIn(member, [](const CType& leaf) { return leaf.scalar() == kF32; });
           });
  }

  static bool IsUnionWithNoWidth(const CType& part) {
    return IsUnion(part) && std::ranges::any_of(part.members(), [](const CType& member) {
             return member.is_bit_field() && member.bit_width() == 0;
           });
  }

  void I386(Judges& judges) const {
    // gcc aligns any aggregate of 8 bytes that it could hold as one number to 4, even for a vector.
    if (Any([](const CType& part) {
          return IsRecord(part) && SizeOf(part) == 8 && AnyIn(part, IsVector);
        }))
      judges.gcc = false;
    // clang aligns the stack only for a bare vector. A later one does for a bare f128 too, and on
    // Android Gangway follows that one.
    if (IsAndroid(tested_target) ? type_ == kF128 : Alignment(type_) >= 16 && !IsVector(type_))
      judges.clang = false;
  }

  void Arm(Judges& judges) const {
    // Packing lowers the alignment of a homogeneous aggregate for the AAPCS, but not for clang.
    const bool is_wide =
        !Any([](const CType& part) { return !part.is_aggregate() && SizeOf(part) != 2 * kWord; });
    if (is_wide && Alignment(type_) < 2 * kWord && SizeOf(type_) <= 8 * kWord &&
        tested_target != Target::kArm64Apple)
      judges.clang = false;
    // If a homogeneous aggregate has an empty member, clang splits it between registers and stack.
    if (tested_target == Target::kArm && (Has(kF32) || Has(kF64) || Any(IsVector)) &&
        Any([](const CType& part) { return IsRecord(part) && SizeOf(part) == 0; }))
      judges.clang = false;
    // For gcc, a bit-field of no width spoils a homogeneous union.
    if (Any(IsUnionWithNoWidth)) judges.gcc = false;
    // gcc counts a packed bit-field's type towards the alignment of an argument, and may take a
    // structure for its one member although it has an array of no size.
    if (Any(IsHollowArray) || Any([](const CType& part) {
          const bool is_packed = part.attributes().is_packed || part.attributes().pack != 0;
          return is_packed && std::ranges::any_of(part.members(), [](const CType& member) {
                   return member.is_bit_field() && SizeOf(member) == 2 * kWord;
                 });
        })) {
      judges.gcc = false;
    }
  }

  void Riscv(Judges& judges) const {
    if (Has(kF16)) judges.gcc = false;  // It has none.
    // Only a later clang flattens a structure with one.
    if (Has(kF16) && type_.is_aggregate()) judges.clang = false;
    // clang flattens a bit-field as its whole type, which may overlap the float or the end, and
    // does not flatten two members that have a bit-field of no width beside them.
    if (SizeOf(type_) <= 16 && (Has(kF32) || Has(kF64)) &&
        Any([](const CType& part) { return part.is_bit_field(); }))
      judges.clang = false;
    // gcc does not flatten a structure with an empty union or an array of no size.
    if (Any(IsHollowArray) ||
        Any([](const CType& part) { return part.form() == Form::kUnion && SizeOf(part) == 0; }))
      judges.gcc = false;
  }

  const CType& type_;
  const CCall& call_;
  const bool is_variadic_;
};

}  // namespace

std::optional<size_t> SplitArgument(const CSignature& signature) {
  if (tested_target != Target::kArm64Windows || !signature.fixed_count) return std::nullopt;
  for (size_t i = 0, used = 0; i < signature.arguments.size(); ++i) {
    const CType& type = signature.arguments[i];
    const size_t words = SizeOf(type) > 16 ? 1 : (SizeOf(type) + 7) / 8;
    if (words == 2 && type.AlignmentOn(tested_target) == 16) used += used % 2;
    if (words == 2 && used == 7) return i;
    used += words;
  }
  return std::nullopt;
}

Judges JudgesOf(const CCall& call) {
  Judges judges = {.gcc = !HasOnlyClang(tested_target)};
  const CSignature& signature = call.signature;
  // Only clang's va_arg knows that an argument may be split.
  const std::optional<size_t> split = SplitArgument(signature);
  if (split && split < signature.fixed_count) return {false, false};
  Passed(signature.result, call, false).Weigh(judges);
  for (size_t i = 0; i < signature.arguments.size(); ++i) {
    Passed(signature.arguments[i], call, i >= signature.fixed_count.value_or(i + 1)).Weigh(judges);
  }
  return judges;
}

}  // namespace gangway::test
