// Shapes and C types, which C gives and gets as text.
#include <algorithm>
#include <string>

#include "c_errors.h"
#include "c_objects.h"
#include "text.h"

namespace gangway {
namespace {

struct ShapeWords {
  Status Add(std::string_view word) {
    if (word == "c") {
      is_c = true;
    } else if (word == "upcall") {
      is_c = modifiers.is_upcall = true;
    } else if (word == "static") {
      modifiers.is_static = true;
    } else if (word == "synchronized") {
      modifiers.is_synchronized = true;
    } else if (word == "errno") {
      modifiers.captures_errno = true;
    } else if (word == "fast" || word == "critical") {
      if (modifiers.kind != Kind::kNormal) return Error{"give one of fast and critical, once"};
      modifiers.kind = word == "fast" ? Kind::kFast : Kind::kCritical;
    } else {
      return Error{Quoted(word) +
                   " is not one of c, upcall, static, synchronized, fast, critical, errno"};
    }
    return {};
  }

  bool is_c = false;
  Modifiers modifiers;
};

template <typename T>
Result<AnyShape> AsAnyShape(Result<T> shape) {
  if (!shape) return shape.error();
  return AnyShape(*std::move(shape));
}

Result<AnyShape> ParseShape(std::string_view text) {
  const size_t start = text.find('(');
  if (start == text.npos) return Error{"a shape needs a descriptor or a signature, such as (I)V"};
  ShapeWords words;
  for (const std::string_view word : WordsOf(text.substr(0, start))) {
    if (const Status added = words.Add(word); !added) return added.error();
  }
  text = text.substr(start, text.find_last_not_of(" \t\r\n") + 1 - start);
  if (!words.is_c) return AsAnyShape(Shape::Of(text, words.modifiers));
  Result<CSignature> signature = CSignature::Parse(text, start + 1);
  if (!signature) return signature.error();
  return AsAnyShape(CShape::Of(*std::move(signature), words.modifiers));
}

size_t ArgumentCount(const AnyShape& any) {
  if (const auto* shape = std::get_if<CShape>(&any)) return shape->signature().parameters.size();
  const auto& shape = std::get<Shape>(any);
  return shape.signature().parameters().size() + (shape.modifiers().is_static ? 0 : 1);
}

std::string ArgumentType(const AnyShape& any, size_t index) {
  if (const auto* shape = std::get_if<CShape>(&any)) {
    return ToString(shape->signature().parameters[index]);
  }
  const auto& shape = std::get<Shape>(any);
  if (!shape.modifiers().is_static && index-- == 0) return "L";
  return {static_cast<char>(shape.signature().parameters()[index])};
}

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
using gangway::CShape;
using gangway::NewText;
using gangway::NullArgumentError;
using gangway::Result;

gangway_shape* gangway_shape_new(const char* text) {
  return CallFromC<gangway_shape*>([&]() -> Result<gangway_shape*> {
    if (!text) return NullArgumentError();
    return gangway::NewHandle<gangway_shape>(gangway::ParseShape(text));
  });
}

void gangway_shape_free(gangway_shape* shape) { delete shape; }

char* gangway_shape_name(const gangway_shape* shape) {
  return CallFromC<char*>([&]() -> Result<char*> {
    if (!shape) return NullArgumentError();
    return NewText(std::visit([](const auto& value) { return Name(value); }, shape->value));
  });
}

size_t gangway_shape_argument_count(const gangway_shape* shape) {
  return shape ? gangway::ArgumentCount(shape->value) : 0;
}

char* gangway_shape_argument_type(const gangway_shape* shape, size_t index) {
  return CallFromC<char*>([&]() -> Result<char*> {
    if (!shape) return NullArgumentError();
    if (index >= gangway::ArgumentCount(shape->value)) {
      return gangway::Error{"there is no argument " + std::to_string(index)};
    }
    return NewText(gangway::ArgumentType(shape->value, index));
  });
}

char* gangway_shape_result_type(const gangway_shape* shape) {
  return CallFromC<char*>([&]() -> Result<char*> {
    if (!shape) return NullArgumentError();
    if (const auto* c = std::get_if<CShape>(&shape->value)) {
      return NewText(ToString(c->signature().result));
    }
    const char letter = static_cast<char>(std::get<0>(shape->value).signature().result());
    return NewText({&letter, 1});
  });
}

char* gangway_shape_describe_placement(const gangway_generator* generator,
                                       const gangway_shape* shape) {
  return CallFromC<char*>([&]() -> Result<char*> {
    if (!generator || !shape) return NullArgumentError();
    const auto* c = std::get_if<CShape>(&shape->value);
    const Result<std::string> table =
        c ? generator->value.DescribeCPlacement(*c)
          : generator->value.DescribePlacement(std::get<0>(shape->value));
    if (!table) return table.error();
    return NewText(*table);
  });
}

const gangway_compiled* gangway_shape_generate(const gangway_generator* generator,
                                               const gangway_shape* shape) {
  return CallFromC<const gangway_compiled*>([&]() -> Result<const gangway_compiled*> {
    if (!generator || !shape) return NullArgumentError();
    return gangway::GenerateBytes(generator->value, shape->value);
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
