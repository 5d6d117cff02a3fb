// JNI's arrays, strings and direct buffers.
#include <cstdlib>
#include <cstring>

#include "classes/java_text.h"
#include "jni_entry.h"

namespace gangway::host {
namespace {

constexpr const char* kArrayBounds = "java/lang/ArrayIndexOutOfBoundsException";
constexpr const char* kStringBounds = "java/lang/StringIndexOutOfBoundsException";

template <typename Accept>
Object* RequireThat(HostThread& thread, jobject handle, std::string_view wanted, Accept accept) {
  Object* object = RequireObject(thread, handle);
  if (!object || accept(thread.heap().ClassOf(object))) return object;
  return RaiseWrongType(thread, object, wanted);
}

bool IsArray(const Class& type) { return type.name.starts_with('['); }

Object* RequireArray(HostThread& thread, jarray handle, Type element) {
  const char name[] = {'[', static_cast<char>(element), '\0'};
  return RequireThat(thread, handle, element == Type::kReference ? "array of objects" : name,
                     [&](const Class& t) { return t.element_type == element && IsArray(t); });
}

Object* RequirePrimitiveArray(HostThread& thread, jarray handle) {
  return RequireThat(thread, handle, "array of primitives",
                     [](const Class& type) { return IsArray(type) && !type.element_class; });
}

Object* RequireString(HostThread& thread, jstring handle) {
  return RequireThat(thread, handle, "java/lang/String",
                     [&](const Class& type) { return &type == thread.host().core.string; });
}

bool CheckRange(HostThread& thread, Object* object, jsize start, jsize count, const char* error) {
  if (!object) return false;
  const jsize length = thread.heap().Length(object);
  if (start >= 0 && count >= 0 && start <= length - count) return true;
  thread.Raise(error, "start " + std::to_string(start) + ", count " + std::to_string(count) +
                          ", length " + std::to_string(length));
  return false;
}

// With two zero bytes after it, which end either kind of string.
void* CopyOut(HostThread& thread, const void* bytes, size_t size, jboolean* is_copy) {
  auto* copy = static_cast<char*>(std::malloc(size + 2));
  if (!copy) {
    thread.RaiseOutOfMemory();
    return nullptr;
  }
  std::memcpy(copy, bytes, size);
  copy[size] = copy[size + 1] = 0;
  if (is_copy) *is_copy = JNI_TRUE;
  return copy;
}

void* Pin(HostThread& thread, Object* object, jboolean* is_copy) {
  if (!object) return nullptr;
  if (is_copy) *is_copy = JNI_FALSE;
  thread.heap().Pin(object);
  return thread.heap().Data(object);
}

jsize GetArrayLength(HostThread& thread, jarray handle) {
  Object* array = RequireThat(thread, handle, "array", IsArray);
  return array ? thread.heap().Length(array) : 0;
}

bool CheckStore(HostThread& thread, const Class& element_class, Object* value) {
  if (!value || thread.heap().ClassOf(value).IsSubtypeOf(element_class)) return true;
  thread.Raise("java/lang/ArrayStoreException",
               thread.heap().ClassOf(value).name + " in an array of " + element_class.name);
  return false;
}

jobjectArray NewObjectArray(HostThread& thread, jsize length, jclass element, jobject initial) {
  const Class* element_class = RequireClass(thread, element);
  if (!element_class || !CheckStore(thread, *element_class, thread.Get(initial))) return nullptr;
  const Result<const Class*> type = thread.host().classes.ArrayOf(*element_class);
  if (!type) {
    thread.Raise("java/lang/IllegalArgumentException", type.error().message);
    return nullptr;
  }
  Object* array = thread.NewArray(**type, length);
  if (Object* value = array ? thread.Get(initial) : nullptr) {
    for (jsize i = 0; i < length; ++i)
      thread.heap().StoreReference(array, i * sizeof(void*), value);
  }
  return thread.AddLocal<jobjectArray>(array);
}

jobject GetObjectArrayElement(HostThread& thread, jobjectArray handle, jsize index) {
  Object* array = RequireArray(thread, handle, Type::kReference);
  if (!CheckRange(thread, array, index, 1, kArrayBounds)) return nullptr;
  return thread.AddLocal(thread.heap().LoadReference(array, index * sizeof(void*)));
}

void SetObjectArrayElement(HostThread& thread, jobjectArray handle, jsize index, jobject value) {
  Object* array = RequireArray(thread, handle, Type::kReference);
  if (CheckRange(thread, array, index, 1, kArrayBounds) &&
      CheckStore(thread, *thread.heap().ClassOf(array).element_class, thread.Get(value))) {
    thread.heap().StoreReference(array, index * sizeof(void*), thread.Get(value));
  }
}

jobject NewPrimitiveArray(HostThread& thread, Type element, jsize length) {
  return thread.AddLocal(thread.NewArray(*thread.host().core.primitive_arrays.at(element), length));
}

// Empty with an exception pending if it is out of bounds.
std::span<std::byte> Region(HostThread& thread, jarray handle, Type element, jsize start,
                            jsize count) {
  Object* array = RequireArray(thread, handle, element);
  if (!CheckRange(thread, array, start, count, kArrayBounds)) return {};
  const size_t size = SizeOf(element);
  return {thread.heap().Data(array) + start * size, count * size};
}

std::span<std::byte> Elements(HostThread& thread, jarray handle, Type element) {
  Object* array = RequireArray(thread, handle, element);
  if (!array) return {};
  return {thread.heap().Data(array), size_t{SizeOf(element)} * thread.heap().Length(array)};
}

void CopyIn(std::span<std::byte> to, const void* from) {
  if (!to.empty()) std::memcpy(to.data(), from, to.size());
}

template <typename T, typename Array, Type kType>
struct PrimitiveArray {
  static Array New(HostThread& thread, jsize length) {
    return static_cast<Array>(NewPrimitiveArray(thread, kType, length));
  }

  // Always a copy, as a native may keep it for as long as it likes.
  static T* GetElements(HostThread& thread, Array array, jboolean* is_copy) {
    const std::span<std::byte> bytes = Elements(thread, array, kType);
    if (!bytes.data()) return nullptr;
    return static_cast<T*>(CopyOut(thread, bytes.data(), bytes.size(), is_copy));
  }

  static void ReleaseElements(HostThread& thread, Array array, T* copy, jint mode) {
    if (copy && mode != JNI_ABORT) CopyIn(Elements(thread, array, kType), copy);
    if (mode != JNI_COMMIT) std::free(copy);
  }

  static void GetRegion(HostThread& thread, Array array, jsize start, jsize count, T* to) {
    const std::span<std::byte> bytes = Region(thread, array, kType, start, count);
    if (!bytes.empty()) std::memcpy(to, bytes.data(), bytes.size());
  }

  static void SetRegion(HostThread& thread, Array array, jsize start, jsize count, const T* from) {
    CopyIn(Region(thread, array, kType, start, count), from);
  }
};

void* GetPrimitiveArrayCritical(HostThread& thread, jarray array, jboolean* is_copy) {
  return Pin(thread, RequirePrimitiveArray(thread, array), is_copy);
}

// The mode is ignored, as it is for any array that was not copied.
void ReleasePrimitiveArrayCritical(HostThread& thread, jarray handle, void*, jint) {
  if (Object* array = thread.Get(handle)) thread.heap().Unpin(array);
}

jstring NewString(HostThread& thread, const jchar* chars, jsize length) {
  if (length < 0) {
    thread.Raise("java/lang/NegativeArraySizeException", std::to_string(length));
    return nullptr;
  }
  return thread.AddLocal<jstring>(
      thread.NewString16({reinterpret_cast<const char16_t*>(chars), static_cast<size_t>(length)}));
}

jstring NewStringUTF(HostThread& thread, const char* text) {
  return text ? thread.AddLocal<jstring>(thread.NewString(text)) : nullptr;
}

// With no data and an exception pending if it is no string.
std::u16string_view CharsOf(HostThread& thread, jstring handle) {
  Object* string = RequireString(thread, handle);
  return string ? thread.host().Chars(string) : std::u16string_view();
}

jsize GetStringLength(HostThread& thread, jstring string) {
  return static_cast<jsize>(CharsOf(thread, string).size());
}

template <typename Length>
Length GetStringUtfLength(HostThread& thread, jstring string) {
  const uint64_t length = ModifiedUtf8Length(CharsOf(thread, string));
  return static_cast<Length>(std::min<uint64_t>(length, std::numeric_limits<Length>::max()));
}

const jchar* GetStringChars(HostThread& thread, jstring string, jboolean* is_copy) {
  const std::u16string_view chars = CharsOf(thread, string);
  if (!chars.data()) return nullptr;
  return static_cast<jchar*>(CopyOut(thread, chars.data(), chars.size() * sizeof(jchar), is_copy));
}

const char* GetStringUTFChars(HostThread& thread, jstring string, jboolean* is_copy) {
  const std::u16string_view chars = CharsOf(thread, string);
  if (!chars.data()) return nullptr;
  const std::string text = ToModifiedUtf8(chars);
  return static_cast<char*>(CopyOut(thread, text.data(), text.size(), is_copy));
}

template <typename Char>
void ReleaseChars(HostThread&, jstring, const Char* copy) {
  std::free(const_cast<Char*>(copy));
}

void GetStringRegion(HostThread& thread, jstring handle, jsize start, jsize count, jchar* to) {
  Object* string = RequireString(thread, handle);
  if (!CheckRange(thread, string, start, count, kStringBounds)) return;
  std::ranges::copy(thread.host().Chars(string).substr(start, count), to);
}

// Libraries count on the zero byte that JVMs put after the text.
void GetStringUTFRegion(HostThread& thread, jstring handle, jsize start, jsize count, char* to) {
  Object* string = RequireString(thread, handle);
  if (!CheckRange(thread, string, start, count, kStringBounds) || !to) return;
  const std::string text = ToModifiedUtf8(thread.host().Chars(string).substr(start, count));
  std::memcpy(to, text.c_str(), text.size() + 1);
}

const jchar* GetStringCritical(HostThread& thread, jstring string, jboolean* is_copy) {
  return static_cast<jchar*>(Pin(thread, RequireString(thread, string), is_copy));
}

void ReleaseStringCritical(HostThread& thread, jstring handle, const jchar*) {
  if (Object* string = thread.Get(handle)) thread.heap().Unpin(string);
}

template <typename T>
T& FieldAt(HostThread& thread, Object* object, uint32_t offset) {
  return *reinterpret_cast<T*>(thread.heap().Data(object) + offset);
}

jobject NewDirectByteBuffer(HostThread& thread, void* address, jlong capacity) {
  if (capacity < 0 || capacity > INT32_MAX) {
    thread.Raise("java/lang/IllegalArgumentException",
                 "a buffer cannot have a capacity of " + std::to_string(capacity));
    return nullptr;
  }
  const CoreClasses& core = thread.host().core;
  Object* buffer = thread.NewObject(*core.direct_buffer);
  if (!buffer) return nullptr;
  FieldAt<uint64_t>(thread, buffer, core.address_offset) = reinterpret_cast<uintptr_t>(address);
  FieldAt<jint>(thread, buffer, core.capacity_offset) = static_cast<jint>(capacity);
  return thread.AddLocal(buffer);
}

Object* AsDirectBuffer(HostThread& thread, jobject handle) {
  Object* object = thread.Get(handle);
  const Class& direct_buffer = *thread.host().core.direct_buffer;
  return object && thread.heap().ClassOf(object).IsSubtypeOf(direct_buffer) ? object : nullptr;
}

void* GetDirectBufferAddress(HostThread& thread, jobject handle) {
  Object* buffer = AsDirectBuffer(thread, handle);
  if (!buffer) return nullptr;
  return reinterpret_cast<void*>(
      static_cast<uintptr_t>(FieldAt<uint64_t>(thread, buffer, thread.host().core.address_offset)));
}

jlong GetDirectBufferCapacity(HostThread& thread, jobject handle) {
  Object* buffer = AsDirectBuffer(thread, handle);
  return buffer ? FieldAt<jint>(thread, buffer, thread.host().core.capacity_offset) : -1;
}

}  // namespace

#define GANGWAY_ARRAY_FUNCTIONS(Name, T, type)                                              \
  GANGWAY_JNI_AS(New##Name##Array, PrimitiveArray<T, T##Array, type>::New);                 \
  GANGWAY_JNI_AS(Get##Name##ArrayElements, PrimitiveArray<T, T##Array, type>::GetElements); \
  GANGWAY_JNI_AS(Release##Name##ArrayElements,                                              \
                 PrimitiveArray<T, T##Array, type>::ReleaseElements);                       \
  GANGWAY_JNI_AS(Get##Name##ArrayRegion, PrimitiveArray<T, T##Array, type>::GetRegion);     \
  GANGWAY_JNI_AS(Set##Name##ArrayRegion, PrimitiveArray<T, T##Array, type>::SetRegion)

void AddArrayFunctions(JniTables& tables) {
  GANGWAY_EACH_PRIMITIVE(GANGWAY_ARRAY_FUNCTIONS);
  GANGWAY_JNI(GetArrayLength);
  GANGWAY_JNI(NewObjectArray);
  GANGWAY_JNI(GetObjectArrayElement);
  GANGWAY_JNI(SetObjectArrayElement);
  GANGWAY_JNI(GetPrimitiveArrayCritical);
  GANGWAY_JNI(ReleasePrimitiveArrayCritical);

  GANGWAY_JNI(NewString);
  GANGWAY_JNI(NewStringUTF);
  GANGWAY_JNI(GetStringLength);
  GANGWAY_JNI_AS(GetStringUTFLength, GetStringUtfLength<jsize>);
#ifdef JNI_VERSION_24
  GANGWAY_JNI_AS(GetStringUTFLengthAsLong, GetStringUtfLength<jlong>);
#endif
  GANGWAY_JNI(GetStringChars);
  GANGWAY_JNI(GetStringUTFChars);
  GANGWAY_JNI_AS(ReleaseStringChars, ReleaseChars<jchar>);
  GANGWAY_JNI_AS(ReleaseStringUTFChars, ReleaseChars<char>);
  GANGWAY_JNI(GetStringRegion);
  GANGWAY_JNI(GetStringUTFRegion);
  GANGWAY_JNI(GetStringCritical);
  GANGWAY_JNI(ReleaseStringCritical);

  GANGWAY_JNI(NewDirectByteBuffer);
  GANGWAY_JNI(GetDirectBufferAddress);
  GANGWAY_JNI(GetDirectBufferCapacity);
}

}  // namespace gangway::host
