// Shapes and C types, which C gives and gets as text.
#include <string>

#include "c_objects.h"
#include "placement.h"

namespace gangway {
namespace {

class TypeLayoutForC : public gangway_type_layout {
 public:
  TypeLayoutForC(const CType& type, Target target)
      : gangway_type_layout(),
        offsets_(type.OffsetsOn(target)),
        bit_offsets_(type.BitOffsetsOn(target)) {
    for (const CType& member : type.members()) {
      names_.push_back(ToString(member));
      bit_widths_.push_back(member.bit_width());
    }
    for (const std::string& name : names_) pointers_.push_back(name.c_str());
    size = type.SizeOn(target);
    alignment = type.AlignmentOn(target);
    goes_by_address = GoesByAddress(type);
    array_length = type.has_elements() ? type.count() : 0;
    member_count = names_.size();
    member_offsets = offsets_.data();
    member_types = pointers_.data();
    member_bit_offsets = bit_offsets_.data();
    member_bit_widths = bit_widths_.data();
  }
  TypeLayoutForC(const TypeLayoutForC&) = delete;

 private:
  std::vector<size_t> offsets_;
  std::vector<size_t> bit_offsets_;
  std::vector<size_t> bit_widths_;
  std::vector<std::string> names_;
  std::vector<const char*> pointers_;
};

}  // namespace

}  // namespace gangway

using namespace gangway;

gangway_shape* gangway_shape_new(const char* text) {
  return CallFromC([&] { return new gangway_shape{*Shape::Parse(Given(text))}; });
}

void gangway_shape_free(gangway_shape* shape) { delete shape; }

char* gangway_shape_name(const gangway_shape* shape) {
  return CallFromC([&] { return NewText(Name(Given(shape)->value)); });
}

size_t gangway_shape_argument_count(const gangway_shape* shape) {
  return shape ? shape->value.arguments().size() : 0;
}

char* gangway_shape_argument_type(const gangway_shape* shape, size_t index) {
  return CallFromC([&] {
    const std::span<const CType> types = Given(shape)->value.arguments();
    if (index >= types.size()) Fail({"there is no argument " + std::to_string(index)});
    return NewText(Spelling(shape->value, types[index]));
  });
}

char* gangway_shape_result_type(const gangway_shape* shape) {
  return CallFromC([&] {
    const Shape& call = Given(shape)->value;
    return NewText(Spelling(call, call.result()));
  });
}

char* gangway_shape_describe_placement(const gangway_generator* generator,
                                       const gangway_shape* shape) {
  return CallFromC(
      [&] { return NewText(*Given(generator)->value.DescribePlacement(Given(shape)->value)); });
}

const gangway_type_layout* gangway_type_layout_new(const gangway_generator* generator,
                                                   const char* type) {
  return CallFromC([&] {
    const CType parsed = *CType::Parse(Given(type));
    const Target target = Given(generator)->value.target();
    if (const Status known = parsed.CheckOn(target); !known) Fail(known.error());
    return new TypeLayoutForC(parsed, target);
  });
}

void gangway_type_layout_free(const gangway_type_layout* layout) {
  delete static_cast<const TypeLayoutForC*>(layout);
}
