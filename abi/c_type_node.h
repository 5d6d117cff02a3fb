// The inside of a CType, and the walks over one that classifiers need.
#pragma once

#include <algorithm>
#include <array>

#include <gangway/c_function.h>

#include "align.h"
#include "convention.h"
#include "scalars.h"

namespace gangway {

struct Extent {
  uint32_t size = 0;
  uint8_t alignment = 1;
  uint8_t natural_alignment = 1;  // That of its members, without any on the whole.
};

// How near a type is to the limits. They hold on every target, so that a type is good on all.
struct Weight {
  size_t bytes = 0;
  size_t members = 0;
  size_t nesting = 0;
};

// Everything is worked out when a type is built, so nothing later walks more of it than it needs.
struct CTypeNode {
  static Result<CType> Make(CType::Form form, CTypeNode node);
  static Weight WeightOf(const CType& type);
  static Extent ExtentOf(const CType& type, Target target);
  // Whether it has any byte that is not padding.
  static bool HasData(const CType& type);

  std::vector<CType> members;
  size_t count = 0;
  CAttributes attributes;
  std::array<Extent, kTargets.size()> extents;
  Weight weight;
  bool has_data = false;
};

// What went past a limit, or nothing.
std::optional<std::string> PastLimit(const Weight& weight);

inline bool IsOnlyMember(const CType& type) {
  return type.is_bit_field() || type.given_alignment() != 0;
}

// What Shape::type_words() is for a C function.
std::string TypeWords(const CSignature& signature);

// Where a member lies on one target.
struct Member {
  size_t offset() const { return bit_offset / 8; }
  // The bytes from there that hold any of it.
  size_t SizeOn(Target target) const {
    return type.is_bit_field() ? (bit_offset % 8 + type.bit_width() + 7) / 8 : type.SizeOn(target);
  }

  const CType& type;
  size_t bit_offset;
};

// Gives each member of an aggregate, or each element of an array, its place in turn.
class MemberPlacer {
 public:
  MemberPlacer(CType::Form form, const CAttributes& attributes, Target target)
      : is_union_(form == CType::Form::kUnion), attributes_(attributes), target_(target) {}
  MemberPlacer(const CType& type, Target target)
      : MemberPlacer(type.form(), type.attributes(), target) {}

  Member Place(const CType& type);
  Extent extent() const;

 private:
  size_t PackedAlignment(const CType& type) const;
  size_t PlaceBits(const CType& field, bool follows_rules_of_arm);
  size_t PlaceMicrosoftBits(const CType& field);
  size_t Take(size_t bits, size_t bit_alignment);

  const bool is_union_;
  const CAttributes attributes_;
  const Target target_;
  size_t end_ = 0;  // In bits.
  size_t alignment_ = 1;
  size_t unit_size_ = 0;  // Of the integer that Microsoft's bit-fields are filling, or 0.
  size_t unit_bits_left_ = 0;
};

// Elements of no size are all in one place, so only the first is visited.
template <typename Visit>
void ForEachMember(const CType& type, Target target, Visit visit) {
  MemberPlacer placer(type, target);
  const bool is_hollow = type.has_elements() && type.SizeOn(target) == 0;
  for (size_t i = 0; i < (is_hollow ? std::min<size_t>(type.count(), 1) : type.count()); ++i) {
    visit(placer.Place(type.members()[type.has_elements() ? 0 : i]));
  }
}

// Whether `holds` is true of the type or of any that is in it.
template <typename Predicate>
bool HasPart(const CType& type, Predicate holds) {
  return holds(type) || std::ranges::any_of(type.members(), [&](const CType& member) {
           return HasPart(member, holds);
         });
}

}  // namespace gangway
