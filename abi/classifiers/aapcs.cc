// "Parameter Passing" and "Result Return" in the Procedure Call Standards for 32-bit and 64-bit
// Arm, Apple's "Writing ARM64 code for Apple platforms", and Microsoft's "Overview of ARM64 ABI
// conventions".
#include "c_type_node.h"
#include "classifier.h"

namespace gangway {
namespace {

// The floats, or the vectors, of one size that a homogeneous aggregate is made of.
struct Homogeneous {
  // How many the type has, or -1 if it has anything else, or padding. Empty structures and
  // bit-fields of no width do not count, but an array of no elements does.
  int Count(const CType& type) {
    if (type.is_bit_field()) return type.bit_width() == 0 ? 0 : -1;
    const auto bytes = static_cast<int>(type.SizeOn(target));
    const bool is_a_vector = type.form() == CType::Form::kVector;
    if (IsFloat(type) || is_a_vector) {
      if (size == 0) *this = {target, skips_hollow_records, bytes, is_a_vector};
      return size == bytes && is_vector == is_a_vector ? 1 : -1;
    }
    if (!type.is_aggregate() || (type.has_elements() && type.count() == 0)) return -1;
    if (skips_hollow_records && bytes == 0) return 0;
    int count = 0;
    for (const CType& member : type.members()) {
      const int more = Count(member);
      if (more < 0) return -1;
      count = type.form() == CType::Form::kUnion ? std::max(count, more) : count + more;
    }
    if (type.has_elements()) count *= static_cast<int>(type.count());
    return count * size == bytes ? count : -1;
  }

  bool Holds(const CType& type) {
    const int count = Count(type);
    return count >= 1 && count <= 4;
  }

  Target target;
  bool skips_hollow_records = false;  // Those of nothing but arrays with no elements.
  int size = 0;
  bool is_vector = false;
};

// clang looks past a hollow record and gcc does not, and the standards do not say.
bool IsClearlyHomogeneousOrNot(const CType& type, Target target) {
  return Homogeneous{target}.Holds(type) == Homogeneous{target, true}.Holds(type);
}

// What both standards ask of a type.
struct ArmType {
  ArmType(const Classifier& classifier, const CType& type)
      : size(static_cast<int>(type.SizeOn(classifier.target()))),
        words(AlignUp(size, classifier.word()) / classifier.word()) {
    const Extent extent = CTypeNode::ExtentOf(type, classifier.target());
    const bool is_apple = classifier.convention().stack_slot_size == 1;
    const bool is_windows = classifier.target() == Target::kArm64Windows;
    alignment = std::min<int>(is_apple || is_windows ? extent.alignment : extent.natural_alignment,
                              2 * classifier.word());
    if (classifier.convention().floats == FloatArguments::kCoreRegisters) return;
    Homogeneous parts{classifier.target()};
    if (parts.Holds(type)) float_size = parts.size;
    if (is_windows && float_size != 0) alignment = float_size;
  }

  Value InFloats(Classifier& classifier) const {
    return classifier.TakeFloats(float_size, size / float_size);
  }
  // Where the stack is packed, it lies as an array of its floats or else of words would.
  Value OnStack(Classifier& classifier) const {
    if (!classifier.packs_stack()) return Value::Block(classifier.TakeStack(size, alignment), size);
    const int element = float_size != 0 ? float_size : std::max(alignment, classifier.word());
    return Value::Block(classifier.TakeStack(AlignUp(size, element), element), size);
  }
  // As much of it as there are registers for.
  Value InCores(Classifier& classifier) const {
    Value value;
    for (int at = 0; at < size && classifier.cores_left() > 0; at += classifier.word()) {
      value.Add({Location::In(classifier.TakeCore()), at, std::min(size - at, classifier.word())});
    }
    return value;
  }
  // The same, and the rest on the stack.
  Value Split(Classifier& classifier) const {
    const int in_registers = classifier.word() * classifier.cores_left();
    Value value = InCores(classifier);
    const int rest = size - in_registers;
    value.Add({classifier.TakeStack(rest, classifier.word()), in_registers, rest, Extension::kNone,
               Binding::Op::kCopy});
    return value;
  }

  const int size;
  const int words;
  // The standards count the members', but not one on the whole. Apple and Windows do.
  int alignment = 0;
  // Of a float or a vector, or of each of the one to four in a homogeneous aggregate.
  int float_size = 0;
};

// Once such an aggregate does not fit, no later float gets a register.
Value PlaceHomogeneous(Classifier& classifier, const ArmType& type) {
  const Value value = type.InFloats(classifier);
  return value.empty() ? type.OnStack(classifier) : value;
}

// Rules C.3 to C.8. Only the first argument to reach the stack may be split.
Value PlaceAapcs32Argument(Classifier& classifier, const CType& c_type) {
  const ArmType type(classifier, c_type);
  if (type.float_size != 0) return PlaceHomogeneous(classifier, type);
  if (type.alignment == 8) classifier.SkipOddCore();
  const int in_registers = 4 * classifier.cores_left();
  if (type.size <= in_registers) return type.InCores(classifier);
  if (in_registers == 0 || classifier.stack().size != 0) {
    classifier.ExhaustCores();
    return type.OnStack(classifier);
  }
  return type.Split(classifier);
}

Value PlaceAapcs32Result(Classifier& classifier, const CType& c_type) {
  const ArmType type(classifier, c_type);
  const bool is_composite = c_type.is_aggregate() && c_type.form() != CType::Form::kVector;
  if (is_composite && type.float_size == 0 && type.size > 4) {
    return classifier.PlaceResultAddress();
  }
  Classifier first(classifier.convention(), classifier.word());
  return PlaceAapcs32Argument(first, c_type);
}

// Halves make a homogeneous aggregate, but clang passes it in core registers, and gcc returns all
// of them in one float register.
bool PassesOnAapcs32(const CType& type, Target target) {
  if (AbiOf(target).c.floats == FloatArguments::kCoreRegisters) return true;
  Homogeneous parts{target};
  const bool is_of_halves = type.is_aggregate() && parts.Holds(type) && parts.size == 2;
  return !is_of_halves && IsClearlyHomogeneousOrNot(type, target);
}

bool GoesByCopy(const ArmType& type) { return type.float_size == 0 && type.size > 16; }

// Rules B.4 and C.1 to C.15.
Value PlaceAapcs64Argument(Classifier& classifier, const CType& c_type) {
  const ArmType type(classifier, c_type);
  if (type.float_size != 0) return PlaceHomogeneous(classifier, type);
  if (GoesByCopy(type)) return Value::Address(classifier.PlacePointer(), classifier.word());
  const bool has_even_pairs = classifier.convention().order == RegisterOrder::kEvenPairs;
  if (type.alignment == 16 && has_even_pairs) classifier.SkipOddCore();
  if (type.words <= classifier.cores_left()) return type.InCores(classifier);
  // A variadic function of Windows sees the registers as the start of the stack.
  const bool may_split = classifier.convention().floats == FloatArguments::kCoreRegisters;
  if (may_split && classifier.cores_left() > 0) return type.Split(classifier);
  classifier.ExhaustCores();
  return type.OnStack(classifier);
}

// A result is in the registers that it would have as the first argument of a function that is not
// variadic.
Value PlaceAapcs64Result(Classifier& classifier, const CType& c_type) {
  Classifier first(AbiOf(classifier.target()).c, classifier.word());
  if (GoesByCopy(ArmType(first, c_type))) return classifier.PlaceResultAddress();
  return PlaceAapcs64Argument(first, c_type);
}

}  // namespace

const AbiFamily kAapcs32Family = {PlaceAapcs32Argument, PlaceAapcs32Result, PassesOnAapcs32};
const AbiFamily kAapcs64Family = {PlaceAapcs64Argument, PlaceAapcs64Result,
                                  IsClearlyHomogeneousOrNot};

}  // namespace gangway
