// Objects, classes and methods, as the host runtime sees them. Text is UTF-8.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include <gangway/layout.h>
#include <gangway/method.h>
#include <gangway/method_table.h>

namespace gangway::host {

class Thread;
struct MethodCode;

// The start of every object. What follows is the heap's business. An Object* is good only while
// its thread is runnable and until the next safepoint, unless it is kept in a root.
struct Object {
  std::atomic<uint32_t> lock_word;
};

// A jvalue whose reference is an object and not a handle, as the `array` entry takes it.
union Value {
  uint64_t bits = 0;
  uint8_t z;
  int8_t b;
  uint16_t c;
  int16_t s;
  int32_t i;
  int64_t j;
  float f;
  double d;
  Object* l;
  void* p;  // For C: a `ptr`, or the address of a type that goes by address.
};

struct FieldDescription {
  std::string name;
  std::string descriptor;
  bool is_static = false;
  std::optional<uint32_t> offset;  // From Heap::Data. Without it, the next free one.

  // What a static field starts as: zero, a primitive's value, or a String's text.
  std::variant<std::monostate, Value, std::string> constant;
  bool is_set_by_bytecode =
      false;  // The class's `<clinit>` may write it, and then has to run first.
  bool is_final = false;
};

struct MethodDescription {
  std::string name;
  std::string descriptor;
  bool is_static = false;
  bool is_synchronized = false;
  bool is_native = false;
  bool is_private = false;    // A private method is never overridden.
  Kind kind = Kind::kNormal;  // Of a native whose stub comes from a ClassSource.
  bool is_package_private = false;
  std::shared_ptr<const MethodCode> code;  // Its bytecode, which only a ClassPath can give.
};

// What a class file says of a class. Names have slashes.
struct ClassDescription {
  std::string name;
  std::string super_class;  // Empty for java/lang/Object.
  std::vector<std::string> interfaces;
  std::vector<FieldDescription> fields;
  std::vector<MethodDescription> methods;
  bool is_interface = false;
  bool is_abstract = false;
  void* user_data = nullptr;
};

// A loaded class. It never moves or dies before its runtime, so its address is its identity.
struct Class {
  std::string name;  // java/lang/String, [I or [Ljava/lang/String;
  const Class* super_class = nullptr;
  std::vector<const Class*> interfaces;  // Inherited ones included.
  bool is_interface = false;
  bool is_abstract = false;

  // Arrays and strings have elements, a string's being chars. Other classes have fields.
  Type element_type = Type::kVoid;
  uint32_t element_size = 0;
  const Class* element_class = nullptr;     // Of an array of references.
  uint32_t fields_size = 0;                 // Inherited fields included.
  std::vector<uint32_t> reference_offsets;  // Of the fields that hold references.

  void* user_data = nullptr;

  bool IsSubtypeOf(const Class& other) const;
};

// The body of a managed method. The receiver is the first argument, and the references among the
// arguments are roots for as long as the call lasts.
using ManagedFunction = std::function<Value(Thread& thread, std::span<Value> arguments)>;

// A method. Its address is what stubs take as `method`. A native has a record for each time it
// was linked or declared, and they are all bound, rebound and hooked together.
class MethodRecord {
 public:
  const Method& method() const;
  const Shape& shape() const;
  const Class& owner() const;  // Of a C function or an upcall, java/lang/Object.

  // The stub that it was linked or declared with, and how to call that. If it was given none, this
  // is a generic stub until the method gets a compiled one.
  gangway_code stub() const;
  Entry entry() const;

  // This record if it is linked, or else the method's first that is. Null if there is none, as for
  // a managed method. What Runtime::FindMethod returns has no stub or native of its own.
  const MethodRecord* callable() const;

  // What a stub would call now: the binder while the method is unbound or hooks are on. Nothing
  // else changes when it is rebound, so a guard on this word is all that a JIT needs.
  gangway_code native() const { return native_.load(std::memory_order_acquire); }
  gangway_code binder() const;

 private:
  friend class HostMethod;
  MethodRecord() = default;

 protected:
  // Stubs read these.
  Object* declaring_class_ = nullptr;
  std::atomic<gangway_code> native_ = nullptr;
  gangway_code (*resolve_)(MethodRecord*) = nullptr;
  const void* prepared_ = nullptr;
};

}  // namespace gangway::host
