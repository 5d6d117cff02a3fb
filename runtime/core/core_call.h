// What the bodies of the core classes are written with.
#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core_class.h"
#include "host_runtime.h"
#include "threads/host_thread.h"

namespace gangway::host {

// One call of a core method. A function that fails leaves its exception pending and does not
// return, so a body tests nothing. Natives may pass anything, and a program may have described any
// core class otherwise, so arguments are checked and fields are found by name.
//
// Those that make or call something are safepoints, after which only roots are good.
class CoreCall {
 public:
  explicit CoreCall(HostThread& caller, std::span<Value> values = {},
                    const HostClass* declaring_class = nullptr, const Selector* selector = nullptr)
      : thread(caller),
        host(caller.host()),
        heap(caller.heap()),
        arguments(values),
        holder(declaring_class),
        member(selector) {}

  // Zero if it fails.
  template <typename Body>
  auto Run(Body body) -> decltype(body(*this)) {
    try {
      return body(*this);
    } catch (const Pending&) {
      return {};
    }
  }

  // Class names are as the tables have them.
  [[noreturn]] void Throw(std::string_view class_name, std::string_view message);
  [[noreturn]] void Refuse(std::string_view cause);  // For what only a JVM could do.
  // For what a JVM may have done. A native gets the exception, and bytecode a refusal.
  [[noreturn]] void ThrowAtLimit(std::string_view class_name, std::string_view message);
  void CheckRange(int64_t start, int64_t count, int64_t size, std::string_view error_class);

  Object* self() const { return arguments[0].l; }
  Object* object(size_t index) { return NotNull(arguments[index].l); }
  Object* NotNull(Object* object);
  std::u16string_view Chars(Object* string);
  std::string Text(Object* string);
  const Class& ClassIn(Object* mirror);
  std::span<std::byte> Elements(Object* array, Type element);
  // The first parameter's elements: all of them, or those that the next two choose.
  std::span<std::byte> ChosenElements(Type element, std::string_view error_class);

  const Class& Find(std::string_view class_name);
  const Class& ClassOfDescriptor(std::string_view descriptor);
  Object* New(const Class& type);
  Object* NewArray(const Class& array_type, size_t length);
  Object* NewArray(Type element, std::span<const std::byte> bytes);  // Not bytes of the heap.
  Value String(std::string_view text);
  Value String(const std::u16string& chars);
  Value Interned(const std::u16string& chars);
  Value Mirror(const Class* type);  // Null gives null.

  const Field& FieldOf(Object* object, std::string_view name, std::string_view descriptor);
  Value Get(Object* object, std::string_view name, std::string_view descriptor);
  void Set(Object* object, std::string_view name, std::string_view descriptor, Value value);
  Value GetStatic(const Class& type, std::string_view name, std::string_view descriptor);
  void Prepare(Field& field);  // Gives a static field its first object, if that is still to do.

  Value Call(HostMethod& method, std::initializer_list<Value> values);
  // Of the first argument's class.
  Value CallVirtual(std::string_view name, std::string_view descriptor,
                    std::initializer_list<Value> values);

  HostThread& thread;
  HostRuntime& host;
  Heap& heap;
  const std::span<Value> arguments;  // Roots, with any receiver first.
  const HostClass* const holder;
  const Selector* const member;

 private:
  struct Pending {};

  static Object* Made(Object* object);
};

inline Value EmptyBody(CoreCall&) { return {}; }
inline Value Boolean(bool value) { return {.z = value}; }

inline constexpr std::string_view kStringType = "Ljava/lang/String;";

// In boxes.cc. As String.valueOf gives it, so a safepoint for an object.
std::u16string TextOf(CoreCall& c, Type type, Value value);

// In system.cc.
void CopyReferences(CoreCall& c, Object* from, size_t start, Object* to, size_t at, size_t count);

// In properties.cc.
std::optional<std::string> PropertyNamed(CoreCall& c, const std::string& name);

// In throwables.cc. The body of any of Throwable's constructors.
Value ConstructThrowable(CoreCall& c);
// A line for each.
std::string DescribeWithCauses(const HostRuntime& host, Object* throwable);

// In reflection.cc. An ID is a HostMethod or a Field.
Object* Reflect(CoreCall& call, HostMethod& method);
Object* Reflect(CoreCall& call, Field& field);
void* ReflectedId(CoreCall& call, Object* reflected, std::string_view class_name);
Value FindReflectedMethod(CoreCall& call);
Value FindReflectedField(CoreCall& call);

}  // namespace gangway::host
