// The objects that `gangway call` makes and looks into.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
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

// While one lives, the JNI calls of its thread are the command's own, and no library's.
class OwnJniCalls {
 public:
  explicit OwnJniCalls(bool are_own = true) : before_(std::exchange(are_own_, are_own)) {}
  OwnJniCalls(OwnJniCalls&&) = delete;
  ~OwnJniCalls() { are_own_ = before_; }

  static bool AreUnderWay() { return are_own_; }

 private:
  static inline thread_local bool are_own_ = false;
  const bool before_;
};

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
  // The descriptors of the constructors that the class path gives a class.
  Result<std::vector<std::string>> ConstructorsOf(const host::Class& type);
  Result<jobject> Construct(const host::Class& type, const std::string& descriptor,
                            std::span<const jvalue> arguments);
  bool HasPlainConstructor(const host::Class& type) const;  // It has a constructor of no arguments.
  Result<jobject> NewReceiver(const host::Class& type);     // For a call that names none.
  Result<jobject> GetConstant(const host::Class& enum_type, const std::string& name);
  Result<jobject> NewString(std::string_view text);
  Result<jobject> NewArray(std::string_view descriptor, int32_t length);
  Result<jobject> NewDirectBuffer(std::span<const std::byte> bytes);
  Result<jobject> Mirror(const host::Class& type) { return Keep(thread_.Mirror(type)); }

  // Of an array of primitives, until the next safepoint, or of a direct buffer.
  std::optional<std::span<std::byte>> BytesOf(jobject object);
  void SetElement(jobject array, int32_t index, jvalue value);
  Result<Datum> GetElement(jobject array, int32_t index);  // Of any array, and checked.

  // Calls a method of no parameters that returns an object.
  Result<jobject> Ask(jobject object, std::string_view name, std::string_view descriptor);
  bool IsInstance(jobject object, std::string_view class_name);

  // The instance fields that the class path gives a class, its own first.
  Result<std::vector<Field>> FieldsOf(const host::Class& type);
  Result<Field> FindField(const host::Class& type, std::string_view name);
  Result<Datum> GetField(jobject object, const Field& field);
  Status SetField(jobject object, const Field& field, jvalue value);

  // The pending exception, which is cleared, as an error.
  Status TakeException();
  Result<jobject> Keep(host::Object* object);

 private:
  std::string ExceptionText(const host::Rooted& exception);
  Result<jfieldID> IdOf(const Field& field);

  host::Thread& thread_;
  host::Heap& heap_;
  host::ClassPath& path_;
  std::map<const host::Class*, std::vector<Field>> fields_;
};

// Values as `gangway call` prints and saves them.

// A number, a string's text, what a box or an enum's constant holds, the elements of an array or a
// list with their fields, or else the name of the class. Not for void.
Result<std::string> ResultText(Objects& objects, const Datum& datum);

// The same, but with an object's fields, a direct buffer's bytes, and the arrays inside an array.
Result<std::string> FullText(Objects& objects, const Datum& datum);

// A number, a string's text, or else the name of the class.
std::string BriefText(Objects& objects, const Datum& datum);

// The contents of an array of primitives or a direct buffer, or a string as UTF-8.
Result<std::string> SavedBytes(Objects& objects, const Datum& datum);

}  // namespace gangway
