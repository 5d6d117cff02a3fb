// Lays C types out as each target's compilers do.
#include "c_type_node.h"

namespace gangway {
namespace {

Extent AlignedTo(size_t size, size_t alignment) {
  const auto narrow = static_cast<uint8_t>(alignment);
  return {static_cast<uint32_t>(size), narrow, narrow};
}

Extent ScalarExtent(CScalar scalar, Target target) {
  const DataModel& model = AbiOf(target).data_model;
  switch (const ScalarRow::Size size = RowOf(scalar).size) {
    case ScalarRow::k8: return AlignedTo(size, model.doubleword_alignment);
    case ScalarRow::kLong: return AlignedTo(model.long_size, model.long_size);
    case ScalarRow::kLongDouble:
      return AlignedTo(model.long_double_size, model.long_double_alignment);
    case ScalarRow::kWord: return AlignedTo(PointerSize(target), PointerSize(target));
    default: return AlignedTo(size, size);
  }
}

}  // namespace

Extent CTypeNode::ExtentOf(const CType& type, Target target) {
  if (type.node_) return type.node_->extents[static_cast<size_t>(target)];
  return type.is_void() ? Extent() : ScalarExtent(type.scalar(), target);
}

size_t MemberPlacer::PackedAlignment(const CType& type) const {
  const size_t own = attributes_.is_packed ? 1 : type.AlignmentOn(target_);
  const size_t wanted = type.given_alignment() != 0 ? type.given_alignment() : own;
  return attributes_.pack != 0 ? std::min(wanted, attributes_.pack) : wanted;
}

size_t MemberPlacer::Take(size_t bits, size_t bit_alignment) {
  const size_t offset = is_union_ ? 0 : AlignUp(end_, bit_alignment);
  end_ = std::max(end_, offset + bits);
  return offset;
}

Member MemberPlacer::Place(const CType& type) {
  const BitFields rules = AbiOf(target_).data_model.bit_fields;
  if (type.is_bit_field()) {
    return {type, rules == BitFields::kMicrosoft ? PlaceMicrosoftBits(type)
                                                 : PlaceBits(type, rules == BitFields::kArm)};
  }
  const size_t alignment = PackedAlignment(type);
  alignment_ = std::max(alignment_, alignment);
  unit_size_ = 0;
  return {type, Take(8 * type.SizeOn(target_), 8 * alignment)};
}

// A field starts at the next bit, unless it would then not fit an aligned integer of its type.
// Packing lifts that rule, but does nothing to a field of no width.
size_t MemberPlacer::PlaceBits(const CType& field, bool follows_rules_of_arm) {
  const size_t width = field.bit_width();
  const size_t own = field.AlignmentOn(target_);
  const size_t pack = attributes_.pack != 0 ? attributes_.pack : attributes_.is_packed ? 1 : 0;
  const bool is_packed = pack != 0 && width != 0;
  if (!field.is_unnamed() || follows_rules_of_arm) {
    alignment_ = std::max(alignment_, is_packed ? std::min(own, pack) : own);
  }
  const bool fits = width != 0 && end_ % (8 * own) + width <= 8 * field.SizeOn(target_);
  return Take(width, fits || is_packed ? 1 : 8 * own);
}

// Only neighbours whose types have one size share an integer, and they take all of it. A field of
// no width counts only just after another, and none aligns a union.
size_t MemberPlacer::PlaceMicrosoftBits(const CType& field) {
  const size_t width = field.bit_width();
  const size_t size = field.SizeOn(target_);
  if (width == 0 && unit_size_ == 0) return Take(0, 1);
  if (width == 0 || is_union_ || unit_size_ != size || unit_bits_left_ < width) {
    const size_t alignment = PackedAlignment(field);
    if (!is_union_) alignment_ = std::max(alignment_, alignment);
    unit_size_ = width == 0 ? 0 : size;
    unit_bits_left_ = 8 * size - width;
    return Take(8 * (is_union_ ? size : unit_size_), 8 * alignment);
  }
  unit_bits_left_ -= width;
  return end_ - unit_bits_left_ - width;
}

Extent MemberPlacer::extent() const {
  const size_t alignment = std::max(alignment_, attributes_.alignment);
  return {static_cast<uint32_t>(AlignUp((end_ + 7) / 8, alignment)),
          static_cast<uint8_t>(alignment), static_cast<uint8_t>(alignment_)};
}

size_t CType::SizeOn(Target target) const { return CTypeNode::ExtentOf(*this, target).size; }

size_t CType::AlignmentOn(Target target) const {
  return CTypeNode::ExtentOf(*this, target).alignment;
}

std::vector<size_t> CType::BitOffsetsOn(Target target) const {
  MemberPlacer placer(*this, target);
  std::vector<size_t> offsets;
  offsets.reserve(members().size());
  for (const CType& member : members()) offsets.push_back(placer.Place(member).bit_offset);
  return offsets;
}

std::vector<size_t> CType::OffsetsOn(Target target) const {
  std::vector<size_t> offsets = BitOffsetsOn(target);
  for (size_t& offset : offsets) offset /= 8;
  return offsets;
}

}  // namespace gangway
