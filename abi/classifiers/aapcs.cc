// "Parameter Passing" and "Result Return" in the Procedure Call Standards for 32-bit and 64-bit
// Arm, and Apple's "Writing ARM64 code for Apple platforms".
#include "c_type_node.h"
#include "classifier.h"

namespace gangway {
namespace {

// The size of every scalar in the type, if they are all floats of one size, and otherwise 0.
size_t UniformFloatSize(const CType& type, Target target) {
  if (!type.is_aggregate()) return IsFloat(type) ? type.SizeOn(target) : 0;
  const size_t first = UniformFloatSize(type.members()[0], target);
  for (const CType& member : type.members().subspan(1)) {
    if (UniformFloatSize(member, target) != first) return 0;
  }
  return first;
}

// What both standards ask of a type.
struct ArmType {
  ArmType(const Classifier& classifier, const CType& type)
      : size(static_cast<int>(type.SizeOn(classifier.target()))),
        alignment(static_cast<int>(type.AlignmentOn(classifier.target()))),
        words(AlignUp(size, classifier.word()) / classifier.word()) {
    if (classifier.convention().floats == FloatArguments::kCoreRegisters) return;
    const auto each = static_cast<int>(UniformFloatSize(type, classifier.target()));
    if (size <= 4 * each) float_size = each;
  }

  Value InFloats(Classifier& classifier) const {
    return classifier.TakeFloats(float_size, size / float_size);
  }
  // Where the stack is packed, it lies as an array of its floats or else of words would.
  Value OnStack(Classifier& classifier) const {
    if (!classifier.packs_stack()) return Value::Block(classifier.TakeStack(size, alignment), size);
    const int element = float_size != 0 ? float_size : classifier.word();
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

  const int size;
  const int alignment;
  const int words;
  int float_size = 0;  // Of a float, or of each of the one to four in a homogeneous aggregate.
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
  if (in_registers == 0 || classifier.stack_size() != 0) {
    classifier.ExhaustCores();
    return type.OnStack(classifier);
  }
  Value value = type.InCores(classifier);
  const int rest = type.size - in_registers;
  value.Add(
      {classifier.TakeStack(rest, 4), in_registers, rest, Extension::kNone, Binding::Op::kCopy});
  return value;
}

Value PlaceAapcs32Result(Classifier& classifier, const CType& c_type) {
  const ArmType type(classifier, c_type);
  if (c_type.is_aggregate() && type.float_size == 0 && type.size > 4) {
    return classifier.PlaceResultAddress();
  }
  Classifier first(classifier.convention(), classifier.word());
  return PlaceAapcs32Argument(first, c_type);
}

bool GoesByCopy(const ArmType& type) { return type.float_size == 0 && type.size > 16; }

// Rules B.4 and C.1 to C.15.
Value PlaceAapcs64Argument(Classifier& classifier, const CType& c_type) {
  const ArmType type(classifier, c_type);
  if (type.float_size != 0) return PlaceHomogeneous(classifier, type);
  if (GoesByCopy(type)) return Value::Address(classifier.PlacePointer(), classifier.word());
  if (type.alignment == 16) classifier.SkipOddCore();
  if (type.words <= classifier.cores_left()) return type.InCores(classifier);
  classifier.ExhaustCores();
  return type.OnStack(classifier);
}

// A result is in the registers that it would have as a first argument.
Value PlaceAapcs64Result(Classifier& classifier, const CType& c_type) {
  if (GoesByCopy(ArmType(classifier, c_type))) return classifier.PlaceResultAddress();
  Classifier first(classifier.convention(), classifier.word());
  return PlaceAapcs64Argument(first, c_type);
}

}  // namespace

const AbiFamily kAapcs32Family = {PlaceAapcs32Argument, PlaceAapcs32Result};
const AbiFamily kAapcs64Family = {PlaceAapcs64Argument, PlaceAapcs64Result};

}  // namespace gangway
