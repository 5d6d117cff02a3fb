// Builds C types, and lays them out as each target's compilers do.
#include "c_type_node.h"
#include "convention.h"

namespace gangway {
namespace {

Extent ExtentOf(CScalar scalar, Target target) {
  const DataModel& model = AbiOf(target).data_model;
  const size_t word = IsaOf(target).word;
  switch (const ScalarRow::Size size = RowOf(scalar).size) {
    case ScalarRow::k1:
    case ScalarRow::k2:
    case ScalarRow::k4: return {size, size};
    case ScalarRow::k8: return {size, model.doubleword_alignment};
    case ScalarRow::kLong: return {model.long_size, model.long_size};
    case ScalarRow::kLongDouble: return {model.long_double_size, model.long_double_alignment};
    case ScalarRow::kWord: break;
  }
  return {word, word};
}

// In 64 bits, since a type that is far past the limit must not wrap round to one within it.
uint64_t LeastSize(CType::Form form, const CTypeNode& node) {
  uint64_t size = 0;
  for (const CType& member : node.members) {
    const uint64_t bytes = CTypeNode::WeightOf(member).bytes;
    size = form == CType::Form::kUnion ? std::max(size, bytes) : size + bytes;
  }
  return form == CType::Form::kArray ? size * std::min(node.count, kMaxCBytes + 1) : size;
}

void LayOut(CType::Form form, CTypeNode& node) {
  for (const Target target : kTargets) {
    MemberPlacer placer(form, target);
    for (const CType& member : node.members) placer.Place(member);
    Extent& extent = node.extents[static_cast<size_t>(target)] = placer.extent();
    if (form == CType::Form::kArray) extent.size *= node.count;
    node.weight.bytes = std::max(node.weight.bytes, extent.size);
  }
}

}  // namespace

Member MemberPlacer::Place(const CType& type) {
  const size_t alignment = form_ == CType::Form::kPacked ? 1 : type.AlignmentOn(target_);
  const size_t offset = form_ == CType::Form::kUnion ? 0 : AlignUp(extent_.size, alignment);
  const Member member = {type, offset, type.SizeOn(target_), alignment};
  extent_ = {std::max(extent_.size, offset + member.width), std::max(extent_.alignment, alignment)};
  return member;
}

std::optional<std::string> PastLimit(const Weight& weight) {
  if (weight.bytes > kMaxCBytes) return "more than " + std::to_string(kMaxCBytes) + " bytes";
  if (weight.members > kMaxCMembers)
    return "more than " + std::to_string(kMaxCMembers) + " members";
  if (weight.nesting > kMaxCNesting) return "more than " + std::to_string(kMaxCNesting) + " levels";
  return std::nullopt;
}

Weight CTypeNode::WeightOf(const CType& type) {
  if (type.node_) return type.node_->weight;
  Weight weight;
  for (const Target target : kTargets) weight.bytes = std::max(weight.bytes, type.SizeOn(target));
  return weight;
}

Result<CType> CTypeNode::Make(CType::Form form, std::vector<CType> members, size_t count) {
  if (count == 0) return Error{"a structure, a union or an array cannot be empty"};
  CTypeNode node{std::move(members), count};
  for (const CType& member : node.members) {
    if (member.is_void()) return Error{"a member cannot be void"};
    if (member.is_reference()) return Error{"a member cannot be a reference"};
    const Weight weight = WeightOf(member);
    node.weight.members = std::min(node.weight.members + weight.members, kMaxCMembers) + 1;
    node.weight.nesting = std::max(node.weight.nesting, weight.nesting + 1);
  }
  node.weight.bytes = std::min<uint64_t>(LeastSize(form, node), kMaxCBytes + 1);
  if (!PastLimit(node.weight)) LayOut(form, node);
  if (const auto excess = PastLimit(node.weight)) return Error{"the type has " + *excess};
  CType type;
  type.form_ = form;
  type.node_ = std::make_shared<const CTypeNode>(std::move(node));
  return type;
}

Result<CType> CType::Struct(std::vector<CType> members) {
  const size_t count = members.size();
  return CTypeNode::Make(CType::Form::kStruct, std::move(members), count);
}

Result<CType> CType::Packed(std::vector<CType> members) {
  const size_t count = members.size();
  return CTypeNode::Make(CType::Form::kPacked, std::move(members), count);
}

Result<CType> CType::Union(std::vector<CType> members) {
  const size_t count = members.size();
  return CTypeNode::Make(CType::Form::kUnion, std::move(members), count);
}

Result<CType> CType::Array(CType element, size_t count) {
  return CTypeNode::Make(CType::Form::kArray, {std::move(element)}, count);
}

std::span<const CType> CType::members() const {
  return node_ ? std::span<const CType>(node_->members) : std::span<const CType>();
}

size_t CType::count() const { return node_ ? node_->count : 0; }

size_t CType::SizeOn(Target target) const {
  if (node_) return node_->extents[static_cast<size_t>(target)].size;
  return is_void() ? 0 : ExtentOf(scalar_, target).size;
}

size_t CType::AlignmentOn(Target target) const {
  if (node_) return node_->extents[static_cast<size_t>(target)].alignment;
  return is_void() ? 1 : ExtentOf(scalar_, target).alignment;
}

std::vector<size_t> CType::OffsetsOn(Target target) const {
  MemberPlacer placer(form_, target);
  std::vector<size_t> offsets;
  offsets.reserve(members().size());
  for (const CType& member : members()) offsets.push_back(placer.Place(member).offset);
  return offsets;
}

bool operator==(const CType& a, const CType& b) {
  if (a.form_ != b.form_ || a.scalar_ != b.scalar_) return false;
  return a.node_ == b.node_ ||
         (a.count() == b.count() && std::ranges::equal(a.members(), b.members()));
}

}  // namespace gangway
