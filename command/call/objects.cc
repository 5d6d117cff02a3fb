#include "objects.h"

#include <algorithm>
#include <cstring>

#include "text.h"

namespace gangway {
namespace {

// Calls `use` with the functions that get and set a field of this type, and its member of a jvalue.
void WithFieldAccess(Type type, auto use) {
  switch (type) {
    case Type::kBoolean: return use(&JNIEnv::GetBooleanField, &JNIEnv::SetBooleanField, &jvalue::z);
    case Type::kByte: return use(&JNIEnv::GetByteField, &JNIEnv::SetByteField, &jvalue::b);
    case Type::kChar: return use(&JNIEnv::GetCharField, &JNIEnv::SetCharField, &jvalue::c);
    case Type::kShort: return use(&JNIEnv::GetShortField, &JNIEnv::SetShortField, &jvalue::s);
    case Type::kInt: return use(&JNIEnv::GetIntField, &JNIEnv::SetIntField, &jvalue::i);
    case Type::kLong: return use(&JNIEnv::GetLongField, &JNIEnv::SetLongField, &jvalue::j);
    case Type::kFloat: return use(&JNIEnv::GetFloatField, &JNIEnv::SetFloatField, &jvalue::f);
    case Type::kDouble: return use(&JNIEnv::GetDoubleField, &JNIEnv::SetDoubleField, &jvalue::d);
    default: return use(&JNIEnv::GetObjectField, &JNIEnv::SetObjectField, &jvalue::l);
  }
}

}  // namespace

// As the exception itself has it, if its toString can run.
std::string Objects::ExceptionText(const host::Rooted& exception) {
  host::Runtime& runtime = thread_.runtime();
  const host::MethodRecord* to_string =
      runtime.FindMethod(heap_.ClassOf(exception.get()), "toString", "()Ljava/lang/String;");
  host::Object* text = to_string ? thread_.Call(*to_string, {{.l = exception.get()}}).l : nullptr;
  thread_.SetException(nullptr);
  const bool has_more =
      text && heap_.Length(text) > std::ssize(heap_.ClassOf(exception.get()).name);
  return has_more ? runtime.Text(text) : runtime.Describe(exception.get());
}

Status Objects::TakeException() {
  constexpr int kCausesToShow = 8;  // They may form a ring.
  host::Rooted exception(thread_, thread_.exception());
  if (!exception.get()) return {};
  thread_.SetException(nullptr);
  host::Runtime& runtime = thread_.runtime();
  std::string message = ExceptionText(exception);
  const Result<const host::Class*> throwable = runtime.FindClass("java/lang/Throwable");
  const host::MethodRecord* get_cause =
      throwable ? runtime.FindMethod(**throwable, "getCause", "()Ljava/lang/Throwable;") : nullptr;
  for (int i = 0; get_cause && i < kCausesToShow; ++i) {
    exception.slot() = thread_.Call(*get_cause, {{.l = exception.get()}}).l;
    if (!exception.get()) break;
    message += "; caused by " + ExceptionText(exception);
  }
  thread_.SetException(nullptr);
  return Error{message};
}

Result<jobject> Objects::Keep(host::Object* object) {
  jobject handle = thread_.NewLocal(object);
  if (Status made = TakeException(); !made) return made.error();
  return handle;
}

Result<const host::Class*> Objects::ClassFor(std::string_view descriptor) {
  host::Runtime& runtime = thread_.runtime();
  const std::string_view element = descriptor.substr(descriptor.find_first_not_of('['));
  if (element.front() == 'L') {
    const std::string name(element.substr(1, element.size() - 2));
    Result<const host::Class*> type = runtime.FindClass(name);
    if (!type && type.error().code == ErrorCode::kNotFound && runtime.AddClass({.name = name})) {
      type = runtime.FindClass(name);
    }
    if (!type || element == descriptor) return type;
  }
  return runtime.FindClass(descriptor);
}

Result<jobject> Objects::NewBlank(const host::Class& type) {
  host::Object* const object = heap_.Allocate(thread_, type, 0);
  if (!object) return Error{"the heap is full", ErrorCode::kOutOfMemory};
  return Keep(object);
}

Result<std::vector<std::string>> Objects::ConstructorsOf(const host::Class& type) {
  const Result<std::optional<host::ClassDescription>> described = path_.Describe(type.name);
  if (!described) return described.error();
  std::vector<std::string> descriptors;
  if (!*described) return descriptors;
  for (const host::MethodDescription& method : (*described)->methods) {
    if (method.name == "<init>") descriptors.push_back(method.descriptor);
  }
  return descriptors;
}

Result<jobject> Objects::Construct(const host::Class& type, const std::string& descriptor,
                                   std::span<const jvalue> arguments) {
  const host::MethodRecord* constructor = thread_.runtime().FindMethod(type, "<init>", descriptor);
  if (!constructor)
    return Error{Quoted(type.name) + " has no constructor " + Quoted(descriptor),
                 ErrorCode::kNotFound};
  Result<jobject> blank = NewBlank(type);
  if (!blank) return blank;
  std::vector<host::Value> values = {{.l = thread_.Decode(*blank)}};
  for (size_t i = 0; i < arguments.size(); ++i) {
    const bool is_object = constructor->shape().parameters()[i].is_reference();
    values.push_back(is_object ? host::Value{.l = thread_.Decode(arguments[i].l)}
                               : host::Value{.j = arguments[i].j});
  }
  {
    const OwnJniCalls not_own(false);
    thread_.Call(*constructor, std::span(values));
  }
  if (Status made = TakeException(); !made) return made.error();
  return type.element_size != 0 ? Keep(values[0].l) : blank;  // A string's makes another.
}

bool Objects::HasPlainConstructor(const host::Class& type) const {
  return thread_.runtime().FindMethod(type, "<init>", "()V") != nullptr;
}

// A blank one would show natives zeros where Java has values.
Result<jobject> Objects::NewReceiver(const host::Class& type) {
  constexpr std::string_view kRemedy =
      "give one with --on, such as '(ARG, ...)', or '{}' for a blank one";
  if (HasPlainConstructor(type)) {
    Result<jobject> made = Construct(type, "()V", {});
    if (made) return made;
    return Error{("the receiver's constructor failed, so " + std::string(kRemedy) + ": ")
                     .append(made.error().message),
                 made.error().code};
  }
  if (type.fields_size == 0) return NewBlank(type);
  return Error{
      (Quoted(type.name) + " has fields, and no constructor of no arguments to make a receiver: ")
          .append(kRemedy)};
}

Result<jobject> Objects::GetConstant(const host::Class& enum_type, const std::string& name) {
  Result<jobject> mirror = Mirror(enum_type);
  if (!mirror) return mirror;
  JNIEnv* const env = thread_.env();
  auto* const holder = static_cast<jclass>(*mirror);
  const std::string descriptor = "L" + enum_type.name + ";";
  jfieldID id = env->GetStaticFieldID(holder, name.c_str(), descriptor.c_str());
  if (!TakeException()) return Error{Quoted(enum_type.name) + " has no constant " + Quoted(name)};
  jobject constant = env->GetStaticObjectField(holder, id);
  if (Status read = TakeException(); !read) return read.error();
  return constant;
}

Result<jobject> Objects::NewString(std::string_view text) { return Keep(thread_.NewString(text)); }

Result<jobject> Objects::NewArray(std::string_view descriptor, int32_t length) {
  const Result<const host::Class*> type = ClassFor(descriptor);
  if (!type) return type.error();
  return Keep(thread_.NewArray(**type, length));
}

// The runtime's own has guards in checked mode. A library may keep its address until it is
// unloaded.
Result<jobject> Objects::NewDirectBuffer(std::span<const std::byte> bytes) {
  if (bytes.size() > INT32_MAX) return Error{"a buffer holds less than 2 GiB"};
  const std::vector<std::byte> contents(bytes.begin(), bytes.end());  // They may be in the heap.
  const Result<const host::Class*> type = ClassFor("Ljava/nio/ByteBuffer;");
  if (!type) return type.error();
  const host::MethodRecord* allocate =
      thread_.runtime().FindMethod(**type, "allocateDirect", "(I)Ljava/nio/ByteBuffer;");
  Result<jobject> buffer =
      Keep(thread_.Call(*allocate, {{.i = static_cast<jint>(bytes.size())}}).l);
  if (!buffer) return buffer;
  thread_.env()->NewGlobalRef(*buffer);
  if (Status kept = TakeException(); !kept) return kept.error();
  std::ranges::copy(contents,
                    static_cast<std::byte*>(thread_.env()->GetDirectBufferAddress(*buffer)));
  return buffer;
}

std::optional<std::span<std::byte>> Objects::BytesOf(jobject handle) {
  if (!handle) return {};
  if (const host::Class& type = ClassOf(handle); type.name.starts_with('[')) {
    if (type.element_class) return {};
    host::Object* const array = thread_.Decode(handle);
    return std::span(heap_.Data(array), size_t{type.element_size} * heap_.Length(array));
  }
  const jlong capacity = thread_.env()->GetDirectBufferCapacity(handle);
  void* const address = thread_.env()->GetDirectBufferAddress(handle);
  if (capacity < 0 || !address) return {};
  return std::span(static_cast<std::byte*>(address), static_cast<size_t>(capacity));
}

void Objects::SetElement(jobject handle, int32_t index, jvalue value) {
  host::Object* const array = thread_.Decode(handle);
  const host::Class& type = heap_.ClassOf(array);
  const size_t offset = size_t{type.element_size} * index;
  if (type.element_class) {
    heap_.StoreReference(array, offset, thread_.Decode(value.l));
  } else {
    std::memcpy(heap_.Data(array) + offset, &value, type.element_size);
  }
}

Result<Datum> Objects::GetElement(jobject handle, int32_t index) {
  host::Object* const array = thread_.Decode(handle);
  if (index < 0 || index >= heap_.Length(array)) {
    return Error{"an array of " + std::to_string(heap_.Length(array)) + " has no element " +
                 std::to_string(index)};
  }
  const host::Class& type = heap_.ClassOf(array);
  const size_t offset = size_t{type.element_size} * index;
  Datum datum = {type.element_type};
  if (type.element_class) {
    const Result<jobject> element = Keep(heap_.LoadReference(array, offset));
    if (!element) return element.error();
    datum.value.l = *element;
  } else {
    std::memcpy(&datum.value, heap_.Data(array) + offset, type.element_size);
  }
  return datum;
}

Result<jobject> Objects::Ask(jobject object, std::string_view name, std::string_view descriptor) {
  const host::MethodRecord* method =
      thread_.runtime().FindMethod(ClassOf(object), name, descriptor);
  if (!method) return Error{Quoted(ClassOf(object).name) + " has no method " + Quoted(name)};
  host::Object* result = thread_.Call(*method, {{.l = thread_.Decode(object)}}).l;
  if (Status returned = TakeException(); !returned) return returned.error();
  return Keep(result);
}

bool Objects::IsInstance(jobject object, std::string_view class_name) {
  const host::Class* type = &ClassOf(object);
  while (type && type->name != class_name) type = type->super_class;
  return type != nullptr;
}

Result<std::vector<Objects::Field>> Objects::FieldsOf(const host::Class& type) {
  if (const auto known = fields_.find(&type); known != fields_.end()) return known->second;
  std::vector<Field> fields;
  // Strings and arrays have elements instead.
  if (type.element_size != 0) return fields;
  for (const host::Class* owner = &type; owner; owner = owner->super_class) {
    const Result<std::optional<host::ClassDescription>> described = path_.Describe(owner->name);
    if (!described) return described.error();
    if (!*described) continue;
    for (const host::FieldDescription& field : (*described)->fields) {
      if (!field.is_static) fields.push_back({owner, field.name, field.descriptor});
    }
  }
  return fields_[&type] = std::move(fields);
}

Result<Objects::Field> Objects::FindField(const host::Class& type, std::string_view name) {
  const Result<std::vector<Field>> fields = FieldsOf(type);
  if (!fields) return fields.error();
  std::string names;
  for (const Field& field : *fields) {
    if (field.name == name) return field;
    names += (names.empty() ? "" : ", ") + OneLine(field.name);
  }
  return Error{Quoted(type.name) + " has no field " + Quoted(name) +
                   (names.empty() ? ": is its jar in --classpath?" : ": it has " + names),
               ErrorCode::kNotFound};
}

Result<jfieldID> Objects::IdOf(const Field& field) {
  const Result<jobject> owner = Mirror(*field.owner);
  if (!owner) return owner.error();
  jfieldID id = thread_.env()->GetFieldID(static_cast<jclass>(*owner), field.name.c_str(),
                                          field.descriptor.c_str());
  if (Status found = TakeException(); !found) return found.error();
  return id;
}

Result<Datum> Objects::GetField(jobject object, const Field& field) {
  const Result<jfieldID> id = IdOf(field);
  if (!id) return id.error();
  Datum datum = {TypeOf(field.descriptor)};
  WithFieldAccess(datum.type, [&](auto get, auto, auto member) {
    datum.value.*member = (thread_.env()->*get)(object, *id);
  });
  if (Status read = TakeException(); !read) return read.error();
  return datum;
}

Status Objects::SetField(jobject object, const Field& field, jvalue value) {
  const Result<jfieldID> id = IdOf(field);
  if (!id) return id.error();
  WithFieldAccess(TypeOf(field.descriptor), [&](auto, auto set, auto member) {
    (thread_.env()->*set)(object, *id, value.*member);
  });
  return TakeException();
}

}  // namespace gangway
