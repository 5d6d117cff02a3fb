#include "objects.h"

#include <cstring>

#include "call_values.h"
#include "text.h"

namespace gangway {
namespace {

constexpr int kArrayDepth = 3;  // An array may hold itself.

std::string ElementsText(std::span<const std::byte> bytes, size_t element_size, auto text_of) {
  std::string text = "[";
  for (size_t offset = 0; offset < bytes.size(); offset += element_size) {
    host::Value element;
    std::memcpy(&element.bits, &bytes[offset], element_size);
    text.append(offset == 0 ? "" : ", ").append(text_of(element));
  }
  return text + "]";
}

// Arrays show their elements to that depth.
std::string ValueText(const host::Runtime& runtime, Type type, host::Value value, int depth) {
  const host::Heap& heap = runtime.heap();
  if (type != Type::kReference) return ScalarText(CTypeOf(type).scalar(), &value);
  if (!value.l || depth == 0) return runtime.Text(value.l);
  const host::Class& array = heap.ClassOf(value.l);
  if (!array.name.starts_with('[')) return runtime.Text(value.l);
  return ElementsText({heap.Data(value.l), size_t{array.element_size} * heap.Length(value.l)},
                      array.element_size, [&](host::Value element) {
                        return ValueText(runtime, array.element_type, element, depth - 1);
                      });
}

std::string DatumText(Objects& objects, const Datum& datum, int depth) {
  host::Value value = {static_cast<uint64_t>(datum.value.j)};
  if (datum.type == Type::kReference) value.l = objects.thread().Decode(datum.value.l);
  return ValueText(objects.thread().runtime(), datum.type, value, depth);
}

}  // namespace

std::string ResultText(Objects& objects, const Datum& datum) {
  return DatumText(objects, datum, 1);
}

Result<std::string> FullText(Objects& objects, const Datum& datum) {
  jobject object = datum.type == Type::kReference ? datum.value.l : nullptr;
  if (!object || objects.ClassOf(object).element_size != 0) {
    return DatumText(objects, datum, kArrayDepth);
  }
  if (const auto bytes = objects.BytesOf(object)) {
    return ElementsText(*bytes, 1, [](host::Value byte) { return std::to_string(byte.b); });
  }
  const Result<std::vector<Objects::Field>> fields = objects.FieldsOf(objects.ClassOf(object));
  if (!fields) return fields.error();
  std::string text = ResultText(objects, datum) + "{";
  for (const Objects::Field& field : *fields) {
    const Result<Datum> value = objects.GetField(object, field);
    if (!value) return value.error();
    text += (text.ends_with('{') ? "" : ", ") + field.name + "=" + ResultText(objects, *value);
  }
  return text + "}";
}

Result<std::string> SavedBytes(Objects& objects, const Datum& datum) {
  if (jobject object = datum.type == Type::kReference ? datum.value.l : nullptr) {
    if (const auto bytes = objects.BytesOf(object)) {
      return std::string(reinterpret_cast<const char*>(bytes->data()), bytes->size());
    }
    if (objects.ClassOf(object).name == "java/lang/String") return ResultText(objects, datum);
  }
  return Error{Quoted(DatumText(objects, datum, 0)) +
               " has no bytes to save: it is no array of primitives, direct buffer or string"};
}

}  // namespace gangway
