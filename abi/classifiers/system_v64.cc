// The x86-64 System V psABI, section 3.2.3, "Parameter Passing". Apple's compiler keeps three
// rules of its own, and there they are the standard.
#include "c_type_node.h"
#include "classifier.h"

namespace gangway {
namespace {

enum class Eightbyte : uint8_t { kNone, kInteger, kSse, kSseUp, kX87, kX87Up, kMemory };
using Eightbytes = std::array<Eightbyte, 2>;

constexpr Eightbytes kInMemory = {Eightbyte::kMemory, Eightbyte::kMemory};

// Rules 4(a) to 4(f), in their order.
Eightbyte Merge(Eightbyte a, Eightbyte b) {
  using enum Eightbyte;
  if (a == b || b == kNone) return a;
  if (a == kNone) return b;
  if (a == kMemory || b == kMemory) return kMemory;
  if (a == kInteger || b == kInteger) return kInteger;
  return a >= kX87 || b >= kX87 ? kMemory : kSse;
}

bool IsApple(Target target) { return target == Target::kX86_64Apple; }

bool IsExtended(const CType& type, Target target) {
  return type.scalar() == CScalar::kLongDouble && AbiOf(target).data_model.has_x87_long_double;
}

// Of a scalar or a vector. A bit-field is an integer wherever it has a bit. For clang one with
// no name is padding, and for Apple a vector of one integer is that integer.
Eightbytes LeafClasses(const Member& leaf, Target target) {
  using enum Eightbyte;
  const CType& type = leaf.type;
  const size_t offset = leaf.offset();
  if (IsExtended(type, target)) return {kX87, kX87Up};
  const bool is_sse = type.is_aggregate() ? type.count() > 1 || !IsApple(target) : IsFloat(type);
  const size_t size = leaf.SizeOn(target);
  Eightbytes classes = {kNone, kNone};
  if (type.is_unnamed() && (type.bit_width() == 0 || AbiOf(target).c.follows_clang)) return classes;
  classes[(offset + size - 1) / 8] = is_sse ? kSseUp : kInteger;
  classes[offset / 8] = is_sse ? kSse : kInteger;
  return classes;
}

// The classes that a member adds to a value of at most 16 bytes. Its offset is from the value's.
Eightbytes ClassesAt(const Member& at, Target target) {
  using enum Eightbyte;
  const bool is_unaligned = at.offset() % at.type.AlignmentOn(target) != 0;
  if (is_unaligned && !at.type.is_bit_field()) return kInMemory;  // Rule 1.
  if (!at.type.is_aggregate() || at.type.form() == CType::Form::kVector) {
    return LeafClasses(at, target);
  }
  Eightbytes classes = {kNone, kNone};
  ForEachMember(at.type, target, [&](const Member& member) {
    const Eightbytes added = ClassesAt({member.type, at.bit_offset + member.bit_offset}, target);
    classes = {Merge(classes[0], added[0]), Merge(classes[1], added[1])};
  });
  if (classes[1] == kSseUp && classes[0] != kSse) classes[1] = kSse;  // Rule 5.
  const bool has_stray_x87 = classes[1] == kX87Up && classes[0] != kX87 && !IsApple(target);
  return classes[0] == kMemory || classes[1] == kMemory || has_stray_x87 ? kInMemory : classes;
}

// Only for Apple is the upper half of a long double left without its lower one.
Eightbytes ClassesOf(const CType& type, Target target) {
  using enum Eightbyte;
  Eightbytes classes = type.SizeOn(target) > 16 ? kInMemory : ClassesAt({type, 0}, target);
  if (classes[1] == kX87Up && classes[0] != kX87) classes[1] = kSse;
  return classes;
}

Value TakeEightbytes(Classifier& classifier, const Eightbytes& classes, int size) {
  if (classes[1] == Eightbyte::kSseUp) return classifier.TakeFloats(16, 1);
  Value value;
  for (int offset = 0; offset < size; offset += 8) {
    if (classes[offset / 8] == Eightbyte::kNone) continue;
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
  if (type.form() == CType::Form::kComplex && IsExtended(type.members()[0], classifier.target())) {
    return {Value::X87Extended().front(), {{Location::Kind::kX87, {}, 1}, 16, Value::kX87Size}};
  }
  const Eightbytes classes = ClassesOf(type, classifier.target());
  if (classes[0] == Eightbyte::kMemory) return classifier.PlaceResultAddress();
  if (classes[0] == Eightbyte::kX87) return Value::X87Extended();
  Convention results = classifier.convention();
  results.core_arguments = results.core_results;
  Classifier registers(results, classifier.word());
  return TakeEightbytes(registers, classes, static_cast<int>(type.SizeOn(classifier.target())));
}

// The psABI has no vector of one double, and compilers return one in different places.
bool PassesOnSystemV(const CType& type, Target /*target*/) {
  return !HasPart(type, [](const CType& part) {
    return part.form() == CType::Form::kVector && part.count() == 1 && IsFloat(part.members()[0]);
  });
}

}  // namespace

const AbiFamily kSystemV64Family = {PlaceSystemVArgument, PlaceSystemVResult, PassesOnSystemV};

}  // namespace gangway
