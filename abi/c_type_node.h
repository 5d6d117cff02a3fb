// The inside of a CType, and the walks over one that classifiers need.
#pragma once

#include <algorithm>
#include <array>

#include <gangway/c_function.h>

#include "align.h"
#include "scalars.h"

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

  std::vector<CType> members;
  size_t count = 0;
  std::array<Extent, kTargets.size()> extents;
  Weight weight;
};

// What went past a limit, or nothing.
std::optional<std::string> PastLimit(const Weight& weight);

// Where a member lies on one target.
struct Member {
  const CType& type;
  size_t offset;
  size_t width;      // In bytes.
  size_t alignment;  // That which placed it, so 1 in a packed structure.
};

// Gives each member of an aggregate, or each element of an array, its place in turn.
class MemberPlacer {
 public:
  MemberPlacer(CType::Form form, Target target) : form_(form), target_(target) {}

  Member Place(const CType& type);
  Extent extent() const { return {AlignUp(extent_.size, extent_.alignment), extent_.alignment}; }

 private:
  const CType::Form form_;
  const Target target_;
  Extent extent_;
};

template <typename Visit>
void ForEachMember(const CType& type, Target target, Visit visit) {
  MemberPlacer placer(type.form(), target);
  const bool is_array = type.form() == CType::Form::kArray;
  for (size_t i = 0; i < type.count(); ++i) visit(placer.Place(type.members()[is_array ? 0 : i]));
}

}  // namespace gangway
