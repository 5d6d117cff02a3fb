// The objects that `gangway call` makes and looks into.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <gangway/host/class_path.h>
#include <gangway/host/runtime.h>

namespace gangway {

// A primitive, or a local reference that lasts as long as the thread is attached.
struct Datum {
  Type type = Type::kReference;
  jvalue value = {.j = 0};
};

// The Type of a field descriptor.
inline Type TypeOf(std::string_view descriptor) {
  return descriptor.front() == '[' ? Type::kReference : static_cast<Type>(descriptor.front());
}

// For a runnable thread. What makes an object is a safepoint.
class Objects {
 public:
  struct Field {
    const host::Class* owner;
    std::string name;
    std::string descriptor;
  };

  Objects(host::Thread& thread, host::ClassPath& path)
      : thread_(thread), heap_(thread.runtime().heap()), path_(path) {}

  host::Thread& thread() const { return thread_; }
  const host::Class& ClassOf(jobject object) const { return heap_.ClassOf(thread_.Decode(object)); }

  // The class that a reference's descriptor names. One that is unknown is made blank.
  Result<const host::Class*> ClassFor(std::string_view descriptor);

  Result<jobject> NewBlank(const host::Class& type);  // Even of an abstract class.
  Result<jobject> NewString(std::string_view text);
  Result<jobject> NewArray(std::string_view descriptor, int32_t length);
  Result<jobject> NewDirectBuffer(std::span<const std::byte> bytes);
  Result<jobject> Mirror(const host::Class& type) { return Keep(thread_.Mirror(type)); }

  // Of an array of primitives, until the next safepoint, or of a direct buffer.
  std::optional<std::span<std::byte>> BytesOf(jobject object);
  void SetElement(jobject array, int32_t index, jvalue value);

  // The instance fields that the class path gives a class, its own first.
  Result<std::vector<Field>> FieldsOf(const host::Class& type);
  Result<Field> FindField(const host::Class& type, std::string_view name);
  Result<Datum> GetField(jobject object, const Field& field);
  Status SetField(jobject object, const Field& field, jvalue value);

  // The pending exception, which is cleared, as an error.
  Status TakeException();
  Result<jobject> Keep(host::Object* object);

 private:
  Result<jfieldID> IdOf(const Field& field);

  host::Thread& thread_;
  host::Heap& heap_;
  host::ClassPath& path_;
};

// Values as `gangway call` prints and saves them.

// A number, a string's text, an array's elements, or else the name of the class. Not for void.
std::string ResultText(Objects& objects, const Datum& datum);

// The same, but with an object's fields, a direct buffer's bytes, and the arrays inside an array.
Result<std::string> FullText(Objects& objects, const Datum& datum);

// The contents of an array of primitives or a direct buffer, or a string as UTF-8.
Result<std::string> SavedBytes(Objects& objects, const Datum& datum);

}  // namespace gangway
