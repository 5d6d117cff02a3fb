// libffi's own types, and its layout of structures.
#include <algorithm>
#include <atomic>

#include "adapter.h"
#include "align.h"

namespace gangway::ffi {
namespace {

template <typename T>
constexpr ffi_type Described(unsigned short code, ffi_type** elements = nullptr) {
  return {sizeof(T), alignof(T), code, elements};
}

ffi_type* float_parts[] = {&ffi_type_float, nullptr};
ffi_type* double_parts[] = {&ffi_type_double, nullptr};
#ifndef ffi_type_longdouble
ffi_type* long_double_parts[] = {&ffi_type_longdouble, nullptr};
#endif

// `offsets` may be null. False for a type that is empty or contains itself.
bool LayOut(ffi_type& type, size_t* offsets, size_t depth) {
  if (depth > kMostNesting) return false;
  size_t size = 0;
  unsigned short alignment = 1;
  for (ffi_type** next = type.elements; next && *next; ++next) {
    ffi_type* const member = *next;
    if (!HasSize(*member, depth + 1)) return false;
    const size_t offset = AlignUp(size, std::max<size_t>(member->alignment, 1));
    if (offsets) *offsets++ = offset;
    if (offset < size || __builtin_add_overflow(offset, member->size, &size)) return false;
    alignment = std::max(alignment, member->alignment);
  }
  if (size == 0 || AlignUp(size, alignment) < size) return false;
  std::atomic_ref(type.alignment).store(alignment, std::memory_order_relaxed);
  std::atomic_ref(type.size).store(AlignUp(size, alignment), std::memory_order_release);
  return true;
}

}  // namespace

bool HasSize(ffi_type& type, size_t depth) {
  return std::atomic_ref(type.size).load(std::memory_order_acquire) != 0 ||
         LayOut(type, nullptr, depth);
}

}  // namespace gangway::ffi

using namespace gangway::ffi;

constinit ffi_type ffi_type_void = Described<char>(FFI_TYPE_VOID);
constinit ffi_type ffi_type_uint8 = Described<uint8_t>(FFI_TYPE_UINT8);
constinit ffi_type ffi_type_sint8 = Described<int8_t>(FFI_TYPE_SINT8);
constinit ffi_type ffi_type_uint16 = Described<uint16_t>(FFI_TYPE_UINT16);
constinit ffi_type ffi_type_sint16 = Described<int16_t>(FFI_TYPE_SINT16);
constinit ffi_type ffi_type_uint32 = Described<uint32_t>(FFI_TYPE_UINT32);
constinit ffi_type ffi_type_sint32 = Described<int32_t>(FFI_TYPE_SINT32);
constinit ffi_type ffi_type_uint64 = Described<uint64_t>(FFI_TYPE_UINT64);
constinit ffi_type ffi_type_sint64 = Described<int64_t>(FFI_TYPE_SINT64);
constinit ffi_type ffi_type_float = Described<float>(FFI_TYPE_FLOAT);
constinit ffi_type ffi_type_double = Described<double>(FFI_TYPE_DOUBLE);
constinit ffi_type ffi_type_pointer = Described<void*>(FFI_TYPE_POINTER);
constinit ffi_type ffi_type_complex_float = Described<float[2]>(FFI_TYPE_COMPLEX, float_parts);
constinit ffi_type ffi_type_complex_double = Described<double[2]>(FFI_TYPE_COMPLEX, double_parts);

// Where a long double is a double, ffi.h makes these two names macros.
#ifndef ffi_type_longdouble
constinit ffi_type ffi_type_longdouble = Described<long double>(FFI_TYPE_LONGDOUBLE);
constinit ffi_type ffi_type_complex_longdouble =
    Described<long double[2]>(FFI_TYPE_COMPLEX, long_double_parts);
#endif

ffi_status ffi_get_struct_offsets(ffi_abi abi, ffi_type* struct_type, size_t* offsets) {
  if (abi <= FFI_FIRST_ABI || abi >= FFI_LAST_ABI) return FFI_BAD_ABI;
  const bool is_struct = struct_type && struct_type->type == FFI_TYPE_STRUCT;
  return is_struct && LayOut(*struct_type, offsets, 0) ? FFI_OK : FFI_BAD_TYPEDEF;
}
