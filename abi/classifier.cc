// Scalars, which differ between conventions only by data, and the registers and stack in use.
#include "classifier.h"

#include <bit>

#include "c_type_node.h"

namespace gangway {
namespace {

Binding Whole(Location location, Scalar scalar) {
  Binding binding(location, 0, scalar.size, scalar.extension);
  binding.is_widened = scalar.is_widened;
  return binding;
}

size_t RegistersFor(int float_size, Target target) {
  return IsaOf(target).has_paired_floats ? std::max(float_size / 4, 1) : 1;
}

}  // namespace

Scalar Scalar::Of(const CType& type, Target target, int reference_size) {
  if (type.form() != CType::Form::kScalar) return {static_cast<int>(type.SizeOn(target))};
  if (type.is_reference()) return {reference_size};
  const ScalarRow& row = RowOf(type.scalar());
  const int size = row.size <= ScalarRow::k8 ? row.size : static_cast<int>(type.SizeOn(target));
  if (size >= 4) return {size, row.of_class == ScalarRow::kFloat};
  return {size, false, row.of_class == ScalarRow::kSigned ? Extension::kSign : Extension::kZero};
}

Scalar Classifier::ScalarOf(const CType& parameter) const {
  Scalar scalar = Scalar::Of(parameter, target(), reference_size_);
  scalar.is_widened = convention_.widens_integers && scalar.size <= 4 && !scalar.is_float;
  return scalar;
}

Value Classifier::PlaceResult(const CType& result) {
  if (GoesByAddress(result)) return convention_.family->place_result(*this, result);
  return gangway::PlaceResult(convention_, ScalarOf(result));
}

// Most of the time that is spent here goes in calls between its small parts.
[[gnu::flatten]] Value Classifier::Place(const CType& argument) {
  if (GoesByAddress(argument)) return convention_.family->place_argument(*this, argument);
  return Place(ScalarOf(argument));
}

Value Classifier::Place(Scalar scalar) {
  const bool in_core = !scalar.is_float || convention_.floats == FloatArguments::kCoreRegisters ||
                       (convention_.floats == FloatArguments::kFloatThenCore && floats_left() == 0);
  const Register* first = in_core ? TakeCoreRun(scalar.size) : TakeFloatRun(scalar.size, 1);
  if (!first) return PlaceOnStack(scalar);
  if (convention_.slot_for_each_argument) TakeStack(scalar);
  if (convention_.order == RegisterOrder::kByPosition) SkipOtherClass(in_core);
  if (!in_core || scalar.size <= word()) return Whole(Location::In(*first), scalar);
  return Value::Pair(Location::In(first[0]), Location::In(first[1]));
}

[[gnu::noinline]] Value Classifier::PlaceOnStack(Scalar scalar) {
  if (packs_stack()) scalar.extension = Extension::kNone;  // Its neighbour is too near.
  return PlaceInMemory(target(), TakeStack(scalar), scalar);
}

[[gnu::noinline]] void Classifier::SkipOtherClass(bool took_core) {
  if (took_core) {
    TakeFloatRun(word(), 1);
  } else {
    TakeCore();
  }
}

[[gnu::flatten]] Location Classifier::PlacePointer() { return Place(Scalar{word()}).location(); }

void Classifier::BeginVariadic() {
  is_variadic_ = true;
  if (convention_.variadic_arguments == VariadicArguments::kInCore) used_floats_ = ~uint64_t{0};
  if (convention_.variadic_arguments != VariadicArguments::kOnStack) return;
  ExhaustCores();
  used_floats_ = ~uint64_t{0};
  slot_size_ = word();
  stack_.size = AlignUp(stack_.size, slot_size_);
}

Value Classifier::PlaceResultAddress() {
  const std::optional<Register>& own = convention_.result_address;
  if (convention_.result_address_use == ResultAddressUse::kReturnsAndPops) stack_.popped = word();
  return Value::Address(own ? Location::In(*own) : PlacePointer(), word());
}

int Classifier::cores_left() const {
  return static_cast<int>(convention_.core_arguments.size() - next_core_);
}

int Classifier::floats_used() const {
  return std::min<int>(std::bit_width(used_floats_), convention_.float_arguments.size());
}

int Classifier::floats_left() const {
  return static_cast<int>(convention_.float_arguments.size()) - floats_used();
}

void Classifier::SkipOddCore() {
  while (cores_left() > 0 && convention_.core_arguments[next_core_].number() % 2 != 0) ++next_core_;
}

// AAPCS32 rules C.3 to C.6: a doubleword takes an even pair, and once one has gone to the stack no
// core register is used.
const Register* Classifier::TakeCoreRun(int size) {
  const int count = size <= word() ? 1 : 2;
  if (count == 2 && convention_.order == RegisterOrder::kEvenPairs) SkipOddCore();
  if (cores_left() >= count)
    return &convention_.core_arguments[std::exchange(next_core_, next_core_ + count)];
  ExhaustCores();
  return nullptr;
}

// AAPCS32 rules C.1.vfp and C.2.vfp: take the lowest free registers, so that a float fills the gap
// that aligning a double left, but only until one value has gone to the stack.
const Register* Classifier::TakeFloatRun(int size, int count) {
  const std::span<const Register> floats = convention_.float_arguments;
  const size_t each = RegistersFor(size, target());
  for (size_t first = 0; first + each * count <= floats.size(); first += each) {
    const uint64_t wanted = ((uint64_t{1} << (each * count)) - 1) << first;
    if ((used_floats_ & wanted) != 0) continue;
    used_floats_ |= wanted;
    return &floats[first];
  }
  used_floats_ = ~uint64_t{0};
  return nullptr;
}

Value Classifier::TakeFloats(int size, int count) {
  Value value;
  const Register* first = TakeFloatRun(size, count);
  for (int i = 0; first && i < count; ++i) {
    value.Add({Location::In(first[i * RegistersFor(size, target())]), i * size, size});
  }
  return value;
}

std::optional<Register> Classifier::TakeVector() {
  if (next_vector_ == convention_.vector_arguments.size()) return std::nullopt;
  return convention_.vector_arguments[next_vector_++];
}

Location Classifier::TakeStack(Scalar scalar) {
  return TakeStack(scalar.size, convention_.natural_stack_alignment ? scalar.size : 1);
}

Location Classifier::TakeStack(int size, int alignment) {
  stack_.size = AlignUp(stack_.size, alignment);
  stack_.alignment = std::max(stack_.alignment, alignment);
  const Location slot = Location::Stack(convention_.stack_offset + stack_.size);
  stack_.size += AlignUp(size, slot_size_);
  return slot;
}

// A long is copied in words and a double whole, as compilers write and read them. A load that
// spans two recent stores would stall.
Value PlaceInMemory(Target target, Location location, Scalar scalar) {
  if (scalar.size == 0) return {};
  if (scalar.is_float || scalar.size <= PointerSize(target)) return Whole(location, scalar);
  return Value::Pair(location.Half(0), location.Half(1));
}

Value PlaceResult(const Convention& convention, Scalar scalar) {
  if (scalar.size == 0) return {};
  if (scalar.is_float && convention.float_result == FloatResult::kRegister) {
    return Whole(Location::In(convention.float_result_register), scalar);
  }
  if (scalar.is_float && convention.float_result == FloatResult::kX87) {
    return Whole({Location::Kind::kX87}, scalar);
  }
  const Location low = Location::In(convention.core_results[0]);
  if (scalar.size <= PointerSize(convention.target)) return Whole(low, scalar);
  return Value::Pair(low, Location::In(convention.core_results[1]));
}

}  // namespace gangway
