// JNI's arrays.
#include <cstring>
#include <span>

#include "jni_entry.h"
#include "native_copies.h"

namespace gangway::host {
namespace {

bool IsArray(const Class& type) { return type.name[0] == '['; }

template <Type kElement>
Object* RequireArray(HostThread& thread, jarray handle) {
  static constexpr char kName[] = {'[', static_cast<char>(kElement), '\0'};
  return RequireThat(thread, handle, kElement == Type::kReference ? "array of objects" : kName,
                     [](const Class& t) { return t.element_type == kElement && IsArray(t); });
}

Object* RequirePrimitiveArray(HostThread& thread, jarray handle) {
  return RequireThat(thread, handle, "array of primitives",
                     [](const Class& type) { return IsArray(type) && !type.element_class; });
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
  Object* array = RequireArray<Type::kReference>(thread, handle);
  if (!CheckRange(thread, array, index, 1)) return nullptr;
  return thread.AddLocal(thread.heap().LoadReference(array, index * sizeof(void*)));
}

void SetObjectArrayElement(HostThread& thread, jobjectArray handle, jsize index, jobject value) {
  Object* array = RequireArray<Type::kReference>(thread, handle);
  if (CheckRange(thread, array, index, 1) &&
      CheckStore(thread, *thread.heap().ClassOf(array).element_class, thread.Get(value))) {
    thread.heap().StoreReference(array, index * sizeof(void*), thread.Get(value));
  }
}

jobject NewPrimitiveArray(HostThread& thread, Type element, jsize length) {
  return thread.AddLocal(thread.NewArray(*thread.host().core.primitive_arrays.at(element), length));
}

std::span<std::byte> Contents(HostThread& thread, Object* array) {
  const HeapView& heap = thread.heap();
  return {heap.Data(array), size_t{heap.ClassOf(array).element_size} * heap.Length(array)};
}

// Always a copy, as a native may keep it for as long as it likes.
void* CopyElements(HostThread& thread, Object* array, jboolean* is_copy) {
  if (!array) return nullptr;
  const std::span<std::byte> bytes = Contents(thread, array);
  void* const copy = std::memcpy(NewCopy(thread, bytes.size()), bytes.data(), bytes.size());
  if (is_copy) *is_copy = JNI_TRUE;
  return copy;
}

// With a null `array`, nothing is copied back.
void ReturnElements(HostThread& thread, const char* function, Object* array, void* copy,
                    jint mode) {
  if (array) {
    const std::span<std::byte> bytes = Contents(thread, array);
    if (!CheckCopy(thread, function, copy, bytes.size())) return;
    std::memcpy(bytes.data(), copy, bytes.size());
  } else if (!CheckCopy(thread, function, copy)) {
    return;
  }
  if (mode != JNI_COMMIT) FreeCopy(thread, copy);
}

template <typename T, typename Array, Type kType>
struct PrimitiveArray {
  static Array New(HostThread& thread, jsize length) {
    return static_cast<Array>(NewPrimitiveArray(thread, kType, length));
  }

  static T* GetElements(HostThread& thread, Array array, jboolean* is_copy) {
    return static_cast<T*>(CopyElements(thread, RequireArray<kType>(thread, array), is_copy));
  }

  template <JniName kName>
  static void ReleaseElements(HostThread& thread, Array handle, T* copy, jint mode) {
    Object* const array = copy && mode != JNI_ABORT ? RequireArray<kType>(thread, handle) : nullptr;
    ReturnElements(thread, kName.text, array, copy, mode);
  }

  // Null if it is empty, or with an exception pending if it is out of bounds.
  static std::byte* Region(HostThread& thread, Array handle, jsize start, jsize count) {
    Object* const array = RequireArray<kType>(thread, handle);
    if (!CheckRange(thread, array, start, count) || count == 0) return nullptr;
    return thread.heap().Data(array) + start * sizeof(T);
  }

  static void GetRegion(HostThread& thread, Array array, jsize start, jsize count, T* to) {
    if (auto* from = Region(thread, array, start, count)) std::memcpy(to, from, count * sizeof(T));
  }

  static void SetRegion(HostThread& thread, Array array, jsize start, jsize count, const T* from) {
    if (auto* to = Region(thread, array, start, count)) std::memcpy(to, from, count * sizeof(T));
  }
};

void* GetPrimitiveArrayCritical(HostThread& thread, jarray array, jboolean* is_copy) {
  return BeginCritical(thread, RequirePrimitiveArray(thread, array), is_copy);
}

// The mode is ignored, as it is for any array that was not copied.
void ReleasePrimitiveArrayCritical(HostThread& thread, jarray handle, void*, jint) {
  EndCritical(thread, "ReleasePrimitiveArrayCritical", thread.Get(handle));
}

}  // namespace

void* BeginCritical(HostThread& thread, Object* object, jboolean* is_copy) {
  if (!object) return nullptr;
  void* const data = thread.guards_copies() ? thread.host().critical_copies.Acquire(
                                                  thread, object, Contents(thread, object))
                                            : thread.heap().Data(object);
  thread.heap().Pin(object);
  if (is_copy) *is_copy = JNI_FALSE;
  return data;
}

void EndCritical(HostThread& thread, const char* function, Object* object) {
  if (object && (!thread.guards_copies() ||
                 thread.host().critical_copies.Release(thread, function, object))) {
    thread.heap().Unpin(object);
  }
}

#define GANGWAY_ARRAY_FUNCTIONS(Name, T, type)                                              \
  GANGWAY_JNI_AS(New##Name##Array, PrimitiveArray<T, T##Array, type>::New);                 \
  GANGWAY_JNI_AS(Get##Name##ArrayElements, PrimitiveArray<T, T##Array, type>::GetElements); \
  GANGWAY_JNI_AS(                                                                           \
      Release##Name##ArrayElements,                                                         \
      PrimitiveArray<T, T##Array, type>::ReleaseElements<"Release" #Name "ArrayElements">); \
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
}

}  // namespace gangway::host
