// libffi has no unions, bit fields or packing. Clients describe those as a structure with its size
// already set, whose members do not add up to that. Such a type is served if its registers are the
// same wherever the members lie.
#include "types.h"

#include <algorithm>
#include <vector>

#include "machine.h"

namespace gangway::ffi {
namespace {

using MaybeType = std::optional<CType>;

MaybeType IfValid(Result<CType> type) { return type ? MaybeType(*std::move(type)) : std::nullopt; }

bool HasExtentOf(const ffi_type& described, const MaybeType& type) {
  return type && type->SizeOn(kHostTarget) == described.size &&
         type->AlignmentOn(kHostTarget) == described.alignment;
}

MaybeType ScalarOf(unsigned code, bool floats_as_integers) {
  if (code == FFI_TYPE_LONGDOUBLE && code != FFI_TYPE_DOUBLE) return CScalar::kLongDouble;
  switch (code) {
    case FFI_TYPE_UINT8: return CScalar::kU8;
    case FFI_TYPE_SINT8: return CScalar::kI8;
    case FFI_TYPE_UINT16: return CScalar::kU16;
    case FFI_TYPE_SINT16: return CScalar::kI16;
    case FFI_TYPE_UINT32: return CScalar::kU32;
    case FFI_TYPE_INT:
    case FFI_TYPE_SINT32: return CScalar::kI32;
    case FFI_TYPE_UINT64: return CScalar::kU64;
    case FFI_TYPE_SINT64: return CScalar::kI64;
    case FFI_TYPE_POINTER: return CScalar::kPtr;
    case FFI_TYPE_FLOAT: return floats_as_integers ? CScalar::kU32 : CScalar::kF32;
    case FFI_TYPE_DOUBLE: return floats_as_integers ? CScalar::kU64 : CScalar::kF64;
    default: return std::nullopt;
  }
}

// The sorts of scalar in some types, at any depth.
struct Contents {
  void Add(std::span<const CType> types) {
    for (const CType& type : types) {
      if (type.is_aggregate()) {
        Add(type.members());
        continue;
      }
      alignment = std::max(alignment, type.AlignmentOn(kHostTarget));
      if (type != CScalar::kF32 && type != CScalar::kF64 && type != CScalar::kLongDouble) {
        has_integers = true;
      } else if (std::ranges::count(floats, type) == 0) {
        floats.push_back(type);
      }
    }
  }

  std::vector<CType> floats;
  bool has_integers = false;
  size_t alignment = 0;
};

MaybeType FilledWith(const CType& unit, const ffi_type& described) {
  const MaybeType array = IfValid(CType::Array(unit, described.size / unit.SizeOn(kHostTarget)));
  if (!array) return std::nullopt;
  const MaybeType type = IfValid(CType::Struct({*array}));
  return HasExtentOf(described, type) ? type : std::nullopt;
}

// Only a long double is aligned to 16, and the byte beside it keeps it out of float registers.
MaybeType AsPlainBytes(const ffi_type& described) {
  switch (described.alignment) {
    case 1: return FilledWith(CScalar::kU8, described);
    case 2: return FilledWith(CScalar::kU16, described);
    case 4: return FilledWith(CScalar::kU32, described);
    case 8: return FilledWith(CScalar::kU64, described);
    case 16: return FilledWith(*CType::Union({CScalar::kLongDouble, CScalar::kU8}), described);
    default: return std::nullopt;
  }
}

MaybeType WithUnknownOffsets(const ffi_type& described, std::span<const CType> members,
                             bool is_member) {
  Contents contents;
  contents.Add(members);
  const bool by_offset = described.size <= kMachine.largest_classified_by_offset;
  if (!contents.has_integers && contents.floats.size() == 1) {
    const CType& unit = contents.floats[0];
    if (MaybeType floats = FilledWith(unit, described)) return floats;
    // Padding or packing has changed an alignment, and only they would decide.
    if (described.size <= 4 * unit.SizeOn(kHostTarget)) return std::nullopt;
  }
  if (!by_offset) return AsPlainBytes(described);
  if (described.alignment != contents.alignment || described.alignment > 8) return std::nullopt;
  if (!contents.has_integers) return FilledWith(CScalar::kF64, described);
  // An integer claims the register of any float that shares its eight bytes.
  const bool has_one_register = described.size <= (is_member ? described.alignment : 8U);
  return contents.floats.empty() || has_one_register ? AsPlainBytes(described) : std::nullopt;
}

class Lowering {
 public:
  explicit Lowering(ffi_abi abi) : floats_as_integers_(abi != FFI_DEFAULT_ABI) {}

  MaybeType OfValue(const ffi_type& described, bool is_member) const {
    if (described.type == FFI_TYPE_STRUCT) return OfStruct(described, is_member);
    if (described.type == FFI_TYPE_COMPLEX) return OfComplex(described);
    const MaybeType scalar = ScalarOf(described.type, floats_as_integers_);
    return scalar && scalar->SizeOn(kHostTarget) == described.size ? scalar : std::nullopt;
  }

  MaybeType OfResult(const ffi_type& described) const {
    if (described.type == FFI_TYPE_VOID) return CType();
    MaybeType type = OfValue(described, false);
    if (!type || described.type != FFI_TYPE_COMPLEX) return type;
    const CType& part = type->members()[0];
    using enum ComplexResult;
    if (kMachine.complex_result == kFloatsInCoreRegisters && part == CScalar::kF32) {
      return CScalar::kU64;
    }
    if (kMachine.complex_result == kLongDoublesOnX87 && part == CScalar::kLongDouble) return {};
    return type;
  }

 private:
  MaybeType OfComplex(const ffi_type& described) const {
    const auto parts = ElementsOf(described);
    if (parts.empty() || described.size != 2 * parts[0]->size) return std::nullopt;
    const unsigned code = parts[0]->type;
    if (code < FFI_TYPE_FLOAT || code > FFI_TYPE_LONGDOUBLE) return std::nullopt;
    const MaybeType part = OfValue(*parts[0], true);
    return part ? IfValid(CType::Struct({*part, *part})) : std::nullopt;
  }

  MaybeType OfStruct(const ffi_type& described, bool is_member) const {
    if (described.size > kLargestInRegisters) return AsPlainBytes(described);
    std::vector<CType> members;
    std::vector<size_t> offsets;
    size_t end = 0;
    for (const ffi_type* element : ElementsOf(described)) {
      if (element->size == 0) continue;
      MaybeType member = OfValue(*element, true);
      // In a structure that goes to memory, only its not being floats of one kind matters.
      if (!member && element->type == FFI_TYPE_STRUCT &&
          kMachine.largest_classified_by_offset != 0 &&
          described.size > kMachine.largest_classified_by_offset) {
        return AsPlainBytes(described);
      }
      if (!member) return std::nullopt;
      members.push_back(*std::move(member));
      offsets.push_back(AlignUp(end, element->alignment));
      end = offsets.back() + element->size;
    }
    MaybeType type = IfValid(CType::Struct(members));
    if (HasExtentOf(described, type) && type->OffsetsOn(kHostTarget) == offsets) return type;
    type = IfValid(CType::Struct(members, {.is_packed = true}));
    if (HasExtentOf(described, type)) return type;
    return WithUnknownOffsets(described, members, is_member);
  }

  const bool floats_as_integers_;
};

}  // namespace

std::optional<CSignature> Lower(const ffi_cif& cif) {
  const Lowering lowering(cif.abi);
  const MaybeType result = lowering.OfResult(*cif.rtype);
  if (!result) return std::nullopt;
  std::span<ffi_type* const> arguments(cif.arg_types, cif.nargs);
  // Some clients describe `f(void)` with one argument.
  while (!arguments.empty() && arguments.back()->type == FFI_TYPE_VOID) {
    arguments = arguments.first(arguments.size() - 1);
  }
  CSignature signature{*result};
  for (const ffi_type* argument : arguments) {
    MaybeType type = lowering.OfValue(*argument, false);
    if (!type) return std::nullopt;
    signature.arguments.push_back(*std::move(type));
  }
  return signature;
}

}  // namespace gangway::ffi
