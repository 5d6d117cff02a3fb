// The x86-64 System V psABI, section 3.2.3, "Parameter Passing".
#include "c_type_node.h"
#include "classifier.h"

namespace gangway {
namespace {

enum class Eightbyte : uint8_t { kNone, kInteger, kSse, kX87, kX87Up, kMemory };
using Eightbytes = std::array<Eightbyte, 2>;

constexpr Eightbytes kInMemory = {Eightbyte::kMemory, Eightbyte::kMemory};

// Rules 4(a) to 4(f), in their order.
Eightbyte Merge(Eightbyte a, Eightbyte b) {
  using enum Eightbyte;
  if (a == b || b == kNone) return a;
  if (a == kNone) return b;
  if (a == kMemory || b == kMemory) return kMemory;
  return a == kInteger || b == kInteger ? kInteger : kMemory;
}

// The classes that a type adds when it lies `offset` bytes into a value of at most 16.
Eightbytes ClassesAt(const CType& type, size_t offset, Target target) {
  using enum Eightbyte;
  Eightbytes classes = {kNone, kNone};
  if (!type.is_aggregate()) {
    if (offset % type.AlignmentOn(target) != 0) return kInMemory;  // Rule 1.
    if (type.scalar() == CScalar::kLongDouble) return {kX87, kX87Up};
    classes[offset / 8] = IsFloat(type) ? kSse : kInteger;
    return classes;
  }
  ForEachMember(type, target, [&](const Member& member) {
    const Eightbytes added = ClassesAt(member.type, offset + member.offset, target);
    classes = {Merge(classes[0], added[0]), Merge(classes[1], added[1])};
  });
  const bool has_stray_x87 = classes[1] == kX87Up && classes[0] != kX87;
  return classes[0] == kMemory || classes[1] == kMemory || has_stray_x87 ? kInMemory : classes;
}

Eightbytes ClassesOf(const CType& type, Target target) {
  return type.SizeOn(target) > 16 ? kInMemory : ClassesAt(type, 0, target);
}

Value TakeEightbytes(Classifier& classifier, const Eightbytes& classes, int size) {
  Value value;
  for (int offset = 0; offset < size; offset += 8) {
    const Location location = classes[offset / 8] == Eightbyte::kInteger
                                  ? Location::In(classifier.TakeCore())
                                  : classifier.TakeFloats(8, 1).location();
    value.Add({location, offset, std::min(size - offset, 8)});
  }
  return value;
}

// If any eightbyte finds no register, the whole goes to the stack and takes none.
Value PlaceSystemVArgument(Classifier& classifier, const CType& type) {
  using enum Eightbyte;
  const Target target = classifier.target();
  const auto size = static_cast<int>(type.SizeOn(target));
  const Eightbytes classes = ClassesOf(type, target);
  if (classes[0] != kMemory && classes[0] != kX87 &&
      std::ranges::count(classes, kInteger) <= classifier.cores_left() &&
      std::ranges::count(classes, kSse) <= classifier.floats_left()) {
    return TakeEightbytes(classifier, classes, size);
  }
  return Value::Block(classifier.TakeStack(size, static_cast<int>(type.AlignmentOn(target))), size);
}

Value PlaceSystemVResult(Classifier& classifier, const CType& type) {
  const Eightbytes classes = ClassesOf(type, classifier.target());
  if (classes[0] == Eightbyte::kMemory) return classifier.PlaceResultAddress();
  if (classes[0] == Eightbyte::kX87) return Value::X87Extended();
  Convention results = classifier.convention();
  results.core_arguments = results.core_results;
  Classifier registers(results, classifier.word());
  return TakeEightbytes(registers, classes, static_cast<int>(type.SizeOn(classifier.target())));
}

}  // namespace

const AbiFamily kSystemV64Family = {PlaceSystemVArgument, PlaceSystemVResult};

}  // namespace gangway
