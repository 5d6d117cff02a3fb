#include "objects.h"

#include <algorithm>

#include "call_values.h"
#include "text.h"

namespace gangway {
namespace {

// How much of an object is shown. An array may hold itself.
struct Detail {
  int array_depth;
  bool has_fields;
  bool elements_have_fields;
  bool is_element;
};

Result<std::string> DetailedText(Objects& objects, const Datum& datum, Detail detail);

bool ShowsAsItsText(Objects& objects, jobject object) {
  constexpr std::string_view kBoxes[] = {"Boolean", "Byte", "Character", "Short",
                                         "Integer", "Long", "Float",     "Double"};
  const std::string_view name = objects.ClassOf(object).name;
  return name.starts_with("java/lang/") &&
         std::ranges::count(kBoxes, name.substr(name.rfind('/') + 1)) != 0;
}

Result<std::string> ElementsText(Objects& objects, jobject array, Detail detail) {
  host::Thread& thread = objects.thread();
  const Detail inner = {detail.array_depth - 1, detail.elements_have_fields,
                        detail.elements_have_fields, true};
  std::string text = "[";
  for (int32_t i = 0; i < thread.runtime().heap().Length(thread.Decode(array)); ++i) {
    const host::Frame frame(thread, nullptr);  // For the element's local references.
    const Result<Datum> element = objects.GetElement(array, i);
    Result<std::string> shown = element ? DetailedText(objects, *element, inner) : element.error();
    if (!shown) return shown;
    text.append(i == 0 ? "" : ", ").append(*shown);
  }
  return text + "]";
}

std::string BytesText(std::span<const std::byte> bytes) {
  std::string text = "[";
  for (const std::byte byte : bytes) {
    text.append(text.size() == 1 ? "" : ", ").append(std::to_string(static_cast<int8_t>(byte)));
  }
  return text + "]";
}

Result<std::string> FieldsText(Objects& objects, const Datum& datum, Detail detail) {
  const Result<std::vector<Objects::Field>> fields =
      objects.FieldsOf(objects.ClassOf(datum.value.l));
  if (!fields) return fields.error();
  if (fields->empty() && detail.is_element) return BriefText(objects, datum);
  std::string text = BriefText(objects, datum) + "{";
  for (const Objects::Field& field : *fields) {
    const Result<Datum> value = objects.GetField(datum.value.l, field);
    Result<std::string> shown =
        value ? DetailedText(objects, *value, {.array_depth = 1}) : value.error();
    if (!shown) return shown;
    text += (text.ends_with('{') ? "" : ", ") + field.name + "=" + *shown;
  }
  return text + "}";
}

Result<std::string> DetailedText(Objects& objects, const Datum& datum, Detail detail) {
  jobject object = datum.type == Type::kReference ? datum.value.l : nullptr;
  if (!object || objects.IsInstance(object, "java/lang/String")) return BriefText(objects, datum);
  if (const bool is_enum = objects.IsInstance(object, "java/lang/Enum");
      is_enum || ShowsAsItsText(objects, object)) {
    const Result<jobject> text =
        objects.Ask(object, is_enum ? "name" : "toString", "()Ljava/lang/String;");
    if (!text) return text.error();
    return BriefText(objects, {.value = {.l = *text}});
  }
  const std::string& name = objects.ClassOf(object).name;
  if (name.starts_with('[') || name == "java/util/ArrayList") {
    if (detail.array_depth == 0) return BriefText(objects, datum);
    const Result<jobject> array =
        name.starts_with('[') ? object : objects.Ask(object, "toArray", "()[Ljava/lang/Object;");
    return array ? ElementsText(objects, *array, detail) : array.error();
  }
  if (!detail.has_fields) return BriefText(objects, datum);
  if (const auto bytes = objects.BytesOf(object)) return BytesText(*bytes);
  return FieldsText(objects, datum, detail);
}

}  // namespace

std::string BriefText(Objects& objects, const Datum& datum) {
  if (datum.type != Type::kReference) return ScalarText(CTypeOf(datum.type).scalar(), &datum.value);
  return objects.thread().runtime().Text(objects.thread().Decode(datum.value.l));
}

Result<std::string> ResultText(Objects& objects, const Datum& datum) {
  return DetailedText(objects, datum, {.array_depth = 1, .elements_have_fields = true});
}

Result<std::string> FullText(Objects& objects, const Datum& datum) {
  return DetailedText(objects, datum,
                      {.array_depth = 3, .has_fields = true, .elements_have_fields = true});
}

Result<std::string> SavedBytes(Objects& objects, const Datum& datum) {
  if (jobject object = datum.type == Type::kReference ? datum.value.l : nullptr) {
    if (const auto bytes = objects.BytesOf(object)) {
      return std::string(reinterpret_cast<const char*>(bytes->data()), bytes->size());
    }
    if (objects.ClassOf(object).name == "java/lang/String") return BriefText(objects, datum);
  }
  return Error{Quoted(BriefText(objects, datum)) +
               " has no bytes to save: it is no array of primitives, direct buffer or string"};
}

}  // namespace gangway
