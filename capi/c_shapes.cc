// Shapes and C types, which C gives and gets as text.
#include <algorithm>
#include <string>

#include "c_errors.h"
#include "c_objects.h"
#include "placement.h"

namespace gangway {
namespace {

class TypeLayoutForC : public gangway_type_layout {
 public:
  TypeLayoutForC(const CType& type, Target target)
      : gangway_type_layout(), offsets_(type.OffsetsOn(target)) {
    for (const CType& member : type.members()) names_.push_back(ToString(member));
    for (const std::string& name : names_) pointers_.push_back(name.c_str());
    size = type.SizeOn(target);
    alignment = type.AlignmentOn(target);
    goes_by_address = GoesByAddress(type);
    array_length = type.form() == CType::Form::kArray ? type.count() : 0;
    member_count = names_.size();
    member_offsets = offsets_.data();
    member_types = pointers_.data();
  }
  TypeLayoutForC(const TypeLayoutForC&) = delete;

 private:
  std::vector<size_t> offsets_;
  std::vector<std::string> names_;
  std::vector<const char*> pointers_;
};

}  // namespace

std::vector<std::string_view> WordsOf(std::string_view text) {
  constexpr std::string_view kSeparators = " \t\r\n,";
  std::vector<std::string_view> words;
  for (size_t end = 0, at; (at = text.find_first_not_of(kSeparators, end)) != text.npos;) {
    end = text.find_first_of(kSeparators, at);
    words.push_back(text.substr(at, end - at));
  }
  return words;
}

}  // namespace gangway

using gangway::CallFromC;
using gangway::NewText;
using gangway::NullArgumentError;
using gangway::Result;

gangway_shape* gangway_shape_new(const char* text) {
  return CallFromC<gangway_shape*>([&]() -> Result<gangway_shape*> {
    if (!text) return NullArgumentError();
    return gangway::NewHandle<gangway_shape>(gangway::Shape::Parse(text));
  });
}

void gangway_shape_free(gangway_shape* shape) { delete shape; }

char* gangway_shape_name(const gangway_shape* shape) {
  return CallFromC<char*>([&]() -> Result<char*> {
    if (!shape) return NullArgumentError();
    return NewText(Name(shape->value));
  });
}

size_t gangway_shape_argument_count(const gangway_shape* shape) {
  return shape ? shape->value.arguments().size() : 0;
}

char* gangway_shape_argument_type(const gangway_shape* shape, size_t index) {
  return CallFromC<char*>([&]() -> Result<char*> {
    if (!shape) return NullArgumentError();
    if (index >= shape->value.arguments().size()) {
      return gangway::Error{"there is no argument " + std::to_string(index)};
    }
    return NewText(Spelling(shape->value, shape->value.arguments()[index]));
  });
}

char* gangway_shape_result_type(const gangway_shape* shape) {
  return CallFromC<char*>([&]() -> Result<char*> {
    if (!shape) return NullArgumentError();
    return NewText(Spelling(shape->value, shape->value.result()));
  });
}

char* gangway_shape_describe_placement(const gangway_generator* generator,
                                       const gangway_shape* shape) {
  return CallFromC<char*>([&]() -> Result<char*> {
    if (!generator || !shape) return NullArgumentError();
    const Result<std::string> table = generator->value.DescribePlacement(shape->value);
    if (!table) return table.error();
    return NewText(*table);
  });
}

const gangway_type_layout* gangway_type_layout_new(const gangway_generator* generator,
                                                   const char* type) {
  return CallFromC<const gangway_type_layout*>([&]() -> Result<const gangway_type_layout*> {
    if (!generator || !type) return NullArgumentError();
    const Result<gangway::CType> parsed = gangway::CType::Parse(type);
    if (!parsed) return parsed.error();
    return new gangway::TypeLayoutForC(*parsed, generator->value.target());
  });
}

void gangway_type_layout_free(const gangway_type_layout* layout) {
  delete static_cast<const gangway::TypeLayoutForC*>(layout);
}
