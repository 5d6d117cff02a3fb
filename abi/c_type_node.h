// The inside of a CType, and the walks over one that classifiers need.
#pragma once

#include <algorithm>
#include <array>

#include <gangway/c_function.h>

namespace gangway {

struct Extent {
  size_t size = 0;
  size_t alignment = 1;
};

// How near a type is to the limits. They hold on every target, so that a type is good on all.
struct Weight {
  size_t bytes = 0;
  size_t members = 0;
  size_t nesting = 0;
};

// Everything is worked out when a type is built, so nothing later walks more of it than it needs.
struct CTypeNode {
  static Result<CType> Make(CType::Form form, std::vector<CType> members, size_t count);
  static Weight WeightOf(const CType& type);
  static size_t HashOf(const CType& type);

  std::vector<CType> members;
  size_t count = 0;
  std::array<Extent, kTargets.size()> extents;
  Weight weight;
  size_t hash = 0;
};

// What went past a limit, or nothing.
std::optional<std::string> PastLimit(const Weight& weight);

constexpr size_t MixHash(size_t hash, size_t word) {
  return (hash ^ word) * 0x01000193 + (hash >> 7);
}

constexpr bool IsFloat(CScalar scalar) {
  return scalar == CScalar::kF32 || scalar == CScalar::kF64 || scalar == CScalar::kLongDouble;
}

// Calls visit(member, offset) for each member of an aggregate, or each element of an array.
template <typename Visit>
void ForEachMember(const CType& type, Target target, Visit visit) {
  if (type.form() == CType::Form::kArray) {
    const CType& element = type.members()[0];
    for (size_t i = 0; i < type.count(); ++i) visit(element, i * element.SizeOn(target));
    return;
  }
  const std::vector<size_t> offsets = type.OffsetsOn(target);
  for (size_t i = 0; i < offsets.size(); ++i) visit(type.members()[i], offsets[i]);
}

}  // namespace gangway
