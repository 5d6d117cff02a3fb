// Builds C types, and lays them out as each target's compilers do.
#include "c_type_node.h"
#include "convention.h"

namespace gangway {
namespace {

using Form = CType::Form;

Extent ExtentOf(CScalar scalar, Target target) {
  const DataModel& model = AbiOf(target).data_model;
  const size_t word = IsaOf(target).word;
  switch (scalar) {
    case CScalar::kBool:
    case CScalar::kI8:
    case CScalar::kU8: return {1, 1};
    case CScalar::kI16:
    case CScalar::kU16: return {2, 2};
    case CScalar::kI32:
    case CScalar::kU32:
    case CScalar::kF32: return {4, 4};
    case CScalar::kI64:
    case CScalar::kU64:
    case CScalar::kF64: return {8, model.doubleword_alignment};
    case CScalar::kLong:
    case CScalar::kUlong: return {model.long_size, model.long_size};
    case CScalar::kLongDouble: return {model.long_double_size, model.long_double_alignment};
    case CScalar::kIsize:
    case CScalar::kUsize:
    case CScalar::kPtr: break;
  }
  return {word, word};
}

size_t AlignUp(size_t value, size_t unit) { return (value + unit - 1) / unit * unit; }

// Gives each member its offset in turn.
class MemberPlacer {
 public:
  MemberPlacer(Form form, Target target) : form_(form), target_(target) {}

  size_t Place(const CType& member) {
    const size_t alignment = form_ == Form::kPacked ? 1 : member.AlignmentOn(target_);
    const size_t offset = form_ == Form::kUnion ? 0 : AlignUp(extent_.size, alignment);
    extent_ = {std::max(extent_.size, offset + member.SizeOn(target_)),
               std::max(extent_.alignment, alignment)};
    return offset;
  }

  Extent extent() const { return {AlignUp(extent_.size, extent_.alignment), extent_.alignment}; }

 private:
  const Form form_;
  const Target target_;
  Extent extent_;
};

// In 64 bits, since a type that is far past the limit must not wrap round to one within it.
uint64_t LeastSize(Form form, const CTypeNode& node) {
  uint64_t size = 0;
  for (const CType& member : node.members) {
    const uint64_t bytes = CTypeNode::WeightOf(member).bytes;
    size = form == Form::kUnion ? std::max(size, bytes) : size + bytes;
  }
  return form == Form::kArray ? size * std::min(node.count, kMaxCBytes + 1) : size;
}

void LayOut(Form form, CTypeNode& node) {
  for (const Target target : kTargets) {
    MemberPlacer placer(form, target);
    for (const CType& member : node.members) placer.Place(member);
    Extent& extent = node.extents[static_cast<size_t>(target)] = placer.extent();
    if (form == Form::kArray) extent.size *= node.count;
    node.weight.bytes = std::max(node.weight.bytes, extent.size);
  }
}

}  // namespace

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

size_t CTypeNode::HashOf(const CType& type) {
  if (type.node_) return type.node_->hash;
  return type.is_void() ? 0 : 1 + static_cast<size_t>(type.scalar());
}

Result<CType> CTypeNode::Make(Form form, std::vector<CType> members, size_t count) {
  if (count == 0) return Error{"a structure, a union or an array cannot be empty"};
  CTypeNode node{std::move(members), count};
  node.hash = MixHash(static_cast<size_t>(form) << 8, count);
  for (const CType& member : node.members) {
    if (member.is_void()) return Error{"a member cannot be void"};
    const Weight weight = WeightOf(member);
    node.weight.members = std::min(node.weight.members + weight.members, kMaxCMembers) + 1;
    node.weight.nesting = std::max(node.weight.nesting, weight.nesting + 1);
    node.hash = MixHash(node.hash, HashOf(member));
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
  return CTypeNode::Make(Form::kStruct, std::move(members), count);
}

Result<CType> CType::Packed(std::vector<CType> members) {
  const size_t count = members.size();
  return CTypeNode::Make(Form::kPacked, std::move(members), count);
}

Result<CType> CType::Union(std::vector<CType> members) {
  const size_t count = members.size();
  return CTypeNode::Make(Form::kUnion, std::move(members), count);
}

Result<CType> CType::Array(CType element, size_t count) {
  return CTypeNode::Make(Form::kArray, {std::move(element)}, count);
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
  for (const CType& member : members()) offsets.push_back(placer.Place(member));
  return offsets;
}

bool operator==(const CType& a, const CType& b) {
  if (a.form_ != b.form_ || a.scalar_ != b.scalar_) return false;
  return a.node_ == b.node_ ||
         (a.count() == b.count() && std::ranges::equal(a.members(), b.members()));
}

}  // namespace gangway
