// Builds C types, and holds them to the limits.
#include <bit>

#include "c_type_node.h"

namespace gangway {
namespace {

using TypeForm = CType::Form;

bool IsAlignment(size_t bytes) { return std::has_single_bit(bytes) && bytes <= kMaxCAlignment; }

Error BadAlignment() {
  return {"an alignment is a power of two up to " + std::to_string(kMaxCAlignment)};
}

// In 64 bits, since a type that is far past the limit must not wrap round to one within it.
uint64_t LeastSize(TypeForm form, const CTypeNode& node) {
  uint64_t size = 0;
  for (const CType& member : node.members) {
    const uint64_t bytes = CTypeNode::WeightOf(member).bytes;
    size = form == TypeForm::kUnion ? std::max(size, bytes) : size + bytes;
  }
  return form == TypeForm::kArray ? size * std::min(node.count, kMaxCBytes + 1) : size;
}

void LayOut(TypeForm form, CTypeNode& node) {
  node.weight.bytes = 0;
  for (const Target target : kTargets) {
    MemberPlacer placer(form, node.attributes, target);
    for (const CType& member : node.members) placer.Place(member);
    Extent& extent = node.extents[static_cast<size_t>(target)] = placer.extent();
    if (form >= TypeForm::kArray) extent.size *= node.count;
    if (form == TypeForm::kVector) {
      extent.alignment = extent.natural_alignment =
          std::min<size_t>(extent.size, AbiOf(target).data_model.most_vector_alignment);
    }
    node.weight.bytes = std::max<size_t>(node.weight.bytes, extent.size);
  }
}

Result<CType> Record(TypeForm form, std::vector<CType> members, const CAttributes& attributes) {
  for (const size_t bytes : {attributes.pack, attributes.alignment}) {
    if (bytes != 0 && !IsAlignment(bytes)) return BadAlignment();
  }
  const size_t count = members.size();
  return CTypeNode::Make(form, {std::move(members), count, attributes});
}

}  // namespace

std::optional<std::string> PastLimit(const Weight& weight) {
  const auto more_than = [](size_t limit, const char* what) {
    return "more than " + std::to_string(limit) + what;
  };
  if (weight.bytes > kMaxCBytes) return more_than(kMaxCBytes, " bytes");
  if (weight.members > kMaxCMembers) return more_than(kMaxCMembers, " members");
  if (weight.nesting > kMaxCNesting) return more_than(kMaxCNesting, " levels");
  return std::nullopt;
}

Weight CTypeNode::WeightOf(const CType& type) {
  if (type.node_) return type.node_->weight;
  const ScalarRow::Size size = RowOf(type.scalar()).size;
  const size_t most = size <= ScalarRow::k16 ? size : size == ScalarRow::kLongDouble ? 16 : 8;
  return {type.is_void() ? 0 : most};
}

bool CTypeNode::HasData(const CType& type) {
  return type.node_ ? type.node_->has_data : !type.is_void() && !type.is_unnamed();
}

Result<CType> CTypeNode::Make(TypeForm form, CTypeNode node) {
  for (const CType& member : node.members) {
    if (member.is_void()) return Error{"a member cannot be void"};
    if (member.is_reference()) return Error{"a member cannot be a reference"};
    const Weight weight = WeightOf(member);
    node.weight.members = std::min(node.weight.members + weight.members, kMaxCMembers) + 1;
    node.weight.nesting = std::max(node.weight.nesting, weight.nesting + 1);
    node.has_data |= node.count != 0 && HasData(member);
  }
  node.weight.bytes = std::min<uint64_t>(LeastSize(form, node), kMaxCBytes + 1);
  if (node.count > kMaxCBytes) node.weight.bytes = node.count;  // Even if they have no size.
  if (!PastLimit(node.weight)) LayOut(form, node);
  if (const auto excess = PastLimit(node.weight)) return Error{"the type has " + *excess};
  CType type;
  type.form_ = form;
  type.node_ = std::make_shared<const CTypeNode>(std::move(node));
  return type;
}

Result<CType> CType::Struct(std::vector<CType> members, CAttributes attributes) {
  return Record(Form::kStruct, std::move(members), attributes);
}

Result<CType> CType::Union(std::vector<CType> members, CAttributes attributes) {
  return Record(Form::kUnion, std::move(members), attributes);
}

Result<CType> CType::Complex(CScalar part) {
  if (!IsFloat(part)) return Error{"a complex number is of f16, f32, f64, f128 or longdouble"};
  return CTypeNode::Make(Form::kComplex, {{part}, 2});
}

Result<CType> CType::Vector(CScalar element, size_t count) {
  const size_t size = RowOf(element).size;
  if (element == CScalar::kBool || size > ScalarRow::k8) {
    return Error{"a vector is of f16, f32, f64, or one of i8 to u64"};
  }
  if (count != 8 / size && count != 16 / size) return Error{"a vector has 8 or 16 bytes"};
  return CTypeNode::Make(Form::kVector, {{element}, count});
}

// The alignment of the elements becomes the array's.
Result<CType> CType::Array(CType element, size_t count) {
  if (element.is_bit_field()) return Error{"an array cannot be of bit-fields"};
  const AsMember member = std::exchange(element.member_, {});
  Result<CType> array = CTypeNode::Make(Form::kArray, {{std::move(element)}, count});
  if (array) array->member_ = member;
  return array;
}

Result<CType> CType::BitField(CScalar integer, size_t width, bool is_named) {
  if (!RowOf(integer).is_integer()) return Error{"a bit-field is of an integer or bool"};
  CType field = integer;
  if (width > (integer == CScalar::kBool ? 1 : 8 * CTypeNode::WeightOf(field).bytes)) {
    return Error{"a bit-field cannot be wider than its type"};
  }
  field.member_ = {true, !is_named || width == 0, static_cast<uint8_t>(width)};
  return field;
}

Result<CType> CType::Aligned(CType type, size_t alignment) {
  if (type.is_bit_field()) return Error{"a bit-field cannot be given an alignment"};
  if (!IsAlignment(alignment)) return BadAlignment();
  type.member_.alignment = static_cast<uint8_t>(alignment);
  return type;
}

std::span<const CType> CType::members() const {
  return node_ ? std::span<const CType>(node_->members) : std::span<const CType>();
}

size_t CType::count() const { return node_ ? node_->count : 0; }
CAttributes CType::attributes() const { return node_ ? node_->attributes : CAttributes(); }

bool operator==(const CType& a, const CType& b) {
  if (a.form_ != b.form_ || a.scalar_ != b.scalar_ || a.member_ != b.member_) return false;
  return a.node_ == b.node_ || (a.count() == b.count() && a.attributes() == b.attributes() &&
                                std::ranges::equal(a.members(), b.members()));
}

}  // namespace gangway
