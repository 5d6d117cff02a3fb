#include "core_call.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "classes/java_text.h"
#include "interpreter/interpreter.h"

namespace gangway::host {

void CoreCall::Throw(std::string_view class_name, std::string_view message) {
  thread.Raise(Qualified(class_name), message);
  throw Pending();
}

void CoreCall::Refuse(std::string_view cause) {
  RaiseRefusal(thread, "AbstractMethodError",
               holder->name + "." + member->name + member->descriptor +
                   " cannot run: " + std::string(cause));
  throw Pending();
}

void CoreCall::ThrowAtLimit(std::string_view class_name, std::string_view message) {
  const HostMethod* caller = nullptr;
  thread.Walk([&](const StackFrame& frame) {
    caller = frame.method ? &HostMethod::From(*frame.method) : nullptr;
    return !caller || caller->selector == member;
  });
  if (caller && IsInterpreted(thread, *caller))
    Refuse(std::string(class_name).append(": ").append(message));
  Throw(class_name, message);
}

void CoreCall::CheckRange(int64_t start, int64_t count, int64_t size,
                          std::string_view error_class) {
  if (start >= 0 && count >= 0 && start + count <= size) return;
  Throw(error_class, "start " + std::to_string(start) + ", count " + std::to_string(count) +
                         ", length " + std::to_string(size));
}

Object* CoreCall::Made(Object* object) {
  if (!object) throw Pending();
  return object;
}

Object* CoreCall::NotNull(Object* object) {
  if (object) return object;
  Throw("NullPointerException",
        (member ? holder->name + "." + member->name : "a JNI function") + " was given null");
}

std::u16string_view CoreCall::Chars(Object* string) {
  const Class& type = heap.ClassOf(NotNull(string));
  if (&type != host.core.string) Throw("IllegalArgumentException", type.name + " is no String");
  return host.Chars(string);
}

std::string CoreCall::Text(Object* string) { return ToUtf8(Chars(string)); }

const Class& CoreCall::ClassIn(Object* mirror) {
  if (const Class* type = host.ClassOfMirror(NotNull(mirror))) return *type;
  Throw("IllegalArgumentException", heap.ClassOf(mirror).name + " is no Class");
}

std::span<std::byte> CoreCall::Elements(Object* array, Type element) {
  const Class& type = heap.ClassOf(NotNull(array));
  if (type.element_type != element || !type.name.starts_with('[')) {
    Throw("IllegalArgumentException", type.name + " is no [" + static_cast<char>(element));
  }
  return {heap.Data(array), size_t{type.element_size} * heap.Length(array)};
}

std::span<std::byte> CoreCall::ChosenElements(Type element, std::string_view error_class) {
  const std::span<std::byte> all = Elements(arguments[1].l, element);
  if (arguments.size() < 4) return all;
  const size_t size = SizeOf(element);
  CheckRange(arguments[2].i, arguments[3].i, static_cast<int64_t>(all.size() / size), error_class);
  return all.subspan(arguments[2].i * size, arguments[3].i * size);
}

const Class& CoreCall::Find(std::string_view class_name) {
  const Result<const Class*> type = host.classes.Find(Qualified(class_name));
  if (!type) Throw("NoClassDefFoundError", type.error().message);
  return **type;
}

const Class& CoreCall::ClassOfDescriptor(std::string_view descriptor) {
  if (descriptor.size() == 1) return host.classes.Primitive(static_cast<Type>(descriptor[0]));
  const Result<const Class*> type = host.classes.Find(
      descriptor.starts_with('L') ? descriptor.substr(1, descriptor.size() - 2) : descriptor);
  if (!type) Throw("NoClassDefFoundError", type.error().message);
  return **type;
}

Object* CoreCall::New(const Class& type) { return Made(thread.Allocate(type, 0)); }

Object* CoreCall::NewArray(const Class& array_type, size_t length) {
  if (length > INT32_MAX) throw std::bad_alloc();
  return Made(thread.NewArray(array_type, static_cast<int32_t>(length)));
}

Object* CoreCall::NewArray(Type element, std::span<const std::byte> bytes) {
  Object* array =
      NewArray(Find(std::string{'[', static_cast<char>(element)}), bytes.size() / SizeOf(element));
  std::ranges::copy(bytes, heap.Data(array));
  return array;
}

Value CoreCall::String(std::string_view text) { return {.l = Made(thread.NewString(text))}; }
Value CoreCall::String(const std::u16string& chars) {
  return {.l = Made(thread.NewString16(chars))};
}

Value CoreCall::Interned(const std::u16string& chars) {
  return {.l = host.side_tables.Intern(chars, String(chars).l)};
}

Value CoreCall::Mirror(const Class* type) {
  return {.l = type ? Made(thread.Mirror(*type)) : nullptr};
}

const Field& CoreCall::FieldOf(Object* object, std::string_view name, std::string_view descriptor) {
  const Class& type = heap.ClassOf(NotNull(object));
  if (const Field* field = host.classes.FindField(type, name, descriptor)) return *field;
  Throw("NoSuchFieldError", type.name + "." + std::string(name) + ":" + std::string(descriptor));
}

Value CoreCall::Get(Object* object, std::string_view name, std::string_view descriptor) {
  const Field& field = FieldOf(object, name, descriptor);
  if (field.type == Type::kReference) return {.l = heap.LoadReference(object, field.offset)};
  Value value;
  std::memcpy(&value.bits, heap.Data(object) + field.offset, SizeOf(field.type));
  return value;
}

void CoreCall::Set(Object* object, std::string_view name, std::string_view descriptor,
                   Value value) {
  const Field& field = FieldOf(object, name, descriptor);
  if (field.type == Type::kReference) return heap.StoreReference(object, field.offset, value.l);
  std::memcpy(heap.Data(object) + field.offset, &value.bits, SizeOf(field.type));
}

Value CoreCall::GetStatic(const Class& type, std::string_view name, std::string_view descriptor) {
  Field* field = host.classes.FindField(type, name, descriptor, /*is_static=*/true);
  if (!field) Throw("NoSuchFieldError", "static " + type.name + "." + std::string(name));
  Prepare(*field);
  return {.l = std::atomic_ref(field->static_value.l).load()};
}

// Threads may race to make it, and all get the same.
void CoreCall::Prepare(Field& field) {
  if (!field.awaits_object.load(std::memory_order_acquire)) return;
  CoreCall making(thread, {}, field.owner, field.selector);
  const Value made = field.make ? field.make(making) : Interned(ToUtf16(field.text));
  Object* none = nullptr;
  std::atomic_ref(field.static_value.l).compare_exchange_strong(none, made.l);
  field.awaits_object.store(false, std::memory_order_release);
}

Value CoreCall::CallVirtual(std::string_view name, std::string_view descriptor,
                            std::initializer_list<Value> values) {
  const Class& type = heap.ClassOf(NotNull(values.begin()->l));
  HostMethod* method = host.classes.FindMethod(type, name, descriptor);
  if (!method) Throw("NoSuchMethodError", type.name + "." + std::string(name));
  return Call(*method, values);
}

Value CoreCall::Call(HostMethod& method, std::initializer_list<Value> values) {
  std::vector<Value> copies = values;
  const Value result = thread.InvokeFromNative(method, copies);
  if (thread.exception()) throw Pending();
  return result;
}

}  // namespace gangway::host
