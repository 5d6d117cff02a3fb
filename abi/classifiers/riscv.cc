// "Integer Calling Convention" and "Hardware Floating-Point Calling Convention" in the RISC-V
// psABI, for lp64d.
#include <algorithm>

#include "c_type_node.h"
#include "classifier.h"

namespace gangway {
namespace {

// The one or two scalars of a structure, with its inner structures and arrays opened out.
struct FlatFields {
  struct Field {
    int offset;
    int size;
    bool is_float;
  };

  // False if the type cannot go in float registers. A pointer does not count as an integer, and
  // what has no bits does not count at all.
  bool Add(const Member& at, Target target) {
    const CType& type = at.type;
    const auto size = static_cast<int>(at.SizeOn(target));
    if (type.is_bit_field() ? type.bit_width() == 0 : size == 0) return true;
    if (type.form() == CType::Form::kUnion || type.form() == CType::Form::kVector) return false;
    if (type.is_aggregate()) {
      bool fits = true;
      ForEachMember(type, target, [&](const Member& member) {
        fits = fits && Add({member.type, at.bit_offset + member.bit_offset}, target);
      });
      return fits;
    }
    if (count == 2 || type.scalar() == CScalar::kPtr || size > PointerSize(target)) return false;
    fields[count++] = {static_cast<int>(at.offset()), size, IsFloat(type)};
    floats += IsFloat(type) ? 1 : 0;
    return true;
  }

  std::array<Field, 2> fields{};
  int count = 0;
  int floats = 0;
};

// One float, two floats, or a float and an integer take a register each, if there is one for each.
Value PlaceFlattened(Classifier& classifier, const CType& type) {
  FlatFields flat;
  if (!flat.Add({type, 0}, classifier.target()) || flat.floats == 0 ||
      flat.floats > classifier.floats_left() ||
      flat.count - flat.floats > classifier.cores_left()) {
    return {};
  }
  Value value;
  for (const auto& [offset, size, is_float] : std::span(flat.fields).first(flat.count)) {
    const Location location =
        is_float ? classifier.TakeFloats(size, 1).location() : Location::In(classifier.TakeCore());
    value.Add({location, offset, size});
  }
  return value;
}

// With one register left, the second word goes to the stack.
Value PlaceAsIntegers(Classifier& classifier, int size, int alignment) {
  const int word = classifier.word();
  if (classifier.is_variadic() && alignment == 2 * word) classifier.SkipOddCore();
  if (classifier.cores_left() == 0)
    return Value::Block(classifier.TakeStack(size, alignment), size);
  Value value = {Binding(Location::In(classifier.TakeCore()), 0, std::min(size, word))};
  const int rest = size - word;
  if (rest <= 0) return value;
  value.Add(classifier.cores_left() > 0 ? Binding(Location::In(classifier.TakeCore()), word, rest)
                                        : Binding(classifier.TakeStack(rest, word), word, rest,
                                                  Extension::kNone, Binding::Op::kCopy));
  return value;
}

bool GoesByReference(const Classifier& classifier, const CType& type) {
  return static_cast<int>(type.SizeOn(classifier.target())) > 2 * classifier.word();
}

Value PlaceRiscvArgument(Classifier& classifier, const CType& type) {
  const Target target = classifier.target();
  const Value flattened = PlaceFlattened(classifier, type);
  if (!flattened.empty() || type.SizeOn(target) == 0) return flattened;
  if (GoesByReference(classifier, type)) {
    return Value::Address(classifier.PlacePointer(), classifier.word());
  }
  return PlaceAsIntegers(classifier, static_cast<int>(type.SizeOn(target)),
                         static_cast<int>(type.AlignmentOn(target)));
}

// A result is where it would be as a first named argument.
Value PlaceRiscvResult(Classifier& classifier, const CType& type) {
  Classifier first(classifier.convention(), classifier.word());
  const Value value = PlaceRiscvArgument(first, type);
  return value.is_address() ? classifier.PlaceResultAddress() : value;
}

}  // namespace

const AbiFamily kRiscvFamily = {PlaceRiscvArgument, PlaceRiscvResult, PassesAll};

}  // namespace gangway
