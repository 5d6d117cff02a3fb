// libffi's raw interfaces, whose arguments lie one after another in an array of words.
#include <alloca.h>

#include <cstring>
#include <span>
#include <type_traits>

#include "closures.h"
#include "types.h"

namespace gangway::ffi {
namespace {

static_assert(std::is_same_v<ffi_raw, ffi_java_raw>);

enum class Packing : uint8_t {
  kPlain,  // A structure or a complex number is a pointer to it.
  kJava,   // And a 64-bit number takes two words, whatever their size.
  kStack,  // Everything is in place.
};

// Where libffi's raw calls are native, their array is the machine's stack.
constexpr Packing kPackingOfCalls = FFI_NATIVE_RAW_API ? Packing::kStack : Packing::kPlain;

bool IsIndirect(const ffi_type& type, Packing packing) {
  return packing != Packing::kStack &&
         (type.type == FFI_TYPE_STRUCT || type.type == FFI_TYPE_COMPLEX);
}

size_t WordsOf(const ffi_type& type, Packing packing) {
  if (IsIndirect(type, packing)) return 1;
  if (packing == Packing::kJava && type.size == 8 && type.type != FFI_TYPE_POINTER) return 2;
  return AlignUp(type.size, sizeof(ffi_raw)) / sizeof(ffi_raw);
}

size_t RawSize(const ffi_cif& cif, Packing packing) {
  size_t words = 0;
  for (const ffi_type* type : std::span(cif.arg_types, cif.nargs)) words += WordsOf(*type, packing);
  return words * sizeof(ffi_raw);
}

void Unpack(const ffi_cif& cif, Packing packing, ffi_raw* raw, void** arguments) {
  for (const ffi_type* type : std::span(cif.arg_types, cif.nargs)) {
    *arguments++ = IsIndirect(*type, packing) ? raw->ptr : raw;
    raw += WordsOf(*type, packing);
  }
}

void PackValue(const ffi_type& type, const void* value, ffi_raw* raw) {
  switch (type.type) {
    case FFI_TYPE_VOID: break;
    case FFI_TYPE_UINT8: raw->uint = *static_cast<const uint8_t*>(value); break;
    case FFI_TYPE_UINT16: raw->uint = *static_cast<const uint16_t*>(value); break;
    case FFI_TYPE_UINT32: raw->uint = *static_cast<const uint32_t*>(value); break;
    case FFI_TYPE_SINT8: raw->sint = ffi_sarg{*static_cast<const int8_t*>(value)}; break;
    case FFI_TYPE_SINT16: raw->sint = *static_cast<const int16_t*>(value); break;
    case FFI_TYPE_INT:
    case FFI_TYPE_SINT32: raw->sint = *static_cast<const int32_t*>(value); break;
    default: std::memcpy(raw, value, type.size);
  }
}

void Pack(const ffi_cif& cif, Packing packing, void** arguments, ffi_raw* raw) {
  for (const ffi_type* type : std::span(cif.arg_types, cif.nargs)) {
    void* const value = *arguments++;
    if (IsIndirect(*type, packing)) {
      raw->ptr = value;
    } else {
      PackValue(*type, value, raw);
    }
    raw += WordsOf(*type, packing);
  }
}

void CallRaw(ffi_cif* cif, Packing packing, void (*function)(), void* result, ffi_raw* raw) {
  auto** arguments = static_cast<void**>(alloca((cif->nargs + 1) * sizeof(void*)));
  Unpack(*cif, packing, raw, arguments);
  ffi_call(cif, function, result, arguments);
}

template <typename Closure, Packing kPacking>
void RunRawClosure(void* /*thread*/, void* data, void* result, void** arguments) {
  const auto* closure = static_cast<const Closure*>(data);
  auto* raw = static_cast<ffi_raw*>(alloca(RawSize(*closure->cif, kPacking) + 1));
  Pack(*closure->cif, kPacking, arguments, raw);
  closure->fun(closure->cif, result, raw, closure->user_data);
}

using RawFunction = void(ffi_cif*, void*, ffi_raw*, void*);

template <Packing kPacking, typename Closure>
ffi_status PrepareRawClosure(Closure* closure, ffi_cif* cif, RawFunction* function, void* user_data,
                             void* code) {
  return PrepareClosure(closure, cif, function, user_data, code, RunRawClosure<Closure, kPacking>);
}

}  // namespace
}  // namespace gangway::ffi

using gangway::ffi::kPackingOfCalls;
using gangway::ffi::Packing;
using gangway::ffi::PrepareRawClosure;
using gangway::ffi::RawFunction;

size_t ffi_raw_size(ffi_cif* cif) { return RawSize(*cif, Packing::kPlain); }
size_t ffi_java_raw_size(ffi_cif* cif) { return RawSize(*cif, Packing::kJava); }

void ffi_raw_to_ptrarray(ffi_cif* cif, ffi_raw* raw, void** args) {
  Unpack(*cif, Packing::kPlain, raw, args);
}

void ffi_java_raw_to_ptrarray(ffi_cif* cif, ffi_java_raw* raw, void** args) {
  Unpack(*cif, Packing::kJava, raw, args);
}

void ffi_ptrarray_to_raw(ffi_cif* cif, void** args, ffi_raw* raw) {
  Pack(*cif, Packing::kPlain, args, raw);
}

void ffi_java_ptrarray_to_raw(ffi_cif* cif, void** args, ffi_java_raw* raw) {
  Pack(*cif, Packing::kJava, args, raw);
}

void ffi_raw_call(ffi_cif* cif, void (*fn)(), void* rvalue, ffi_raw* avalue) {
  CallRaw(cif, kPackingOfCalls, fn, rvalue, avalue);
}

ffi_status ffi_prep_raw_closure_loc(ffi_raw_closure* closure, ffi_cif* cif, RawFunction* fun,
                                    void* user_data, void* codeloc) {
  return PrepareRawClosure<kPackingOfCalls>(closure, cif, fun, user_data, codeloc);
}

ffi_status ffi_prep_raw_closure(ffi_raw_closure* closure, ffi_cif* cif, RawFunction* fun,
                                void* user_data) {
  return PrepareRawClosure<kPackingOfCalls>(closure, cif, fun, user_data, closure);
}

// libffi lacks these where its raw calls are native.
#if !FFI_NATIVE_RAW_API
void ffi_java_raw_call(ffi_cif* cif, void (*fn)(), void* rvalue, ffi_java_raw* avalue) {
  CallRaw(cif, Packing::kJava, fn, rvalue, avalue);
}

ffi_status ffi_prep_java_raw_closure_loc(ffi_java_raw_closure* closure, ffi_cif* cif,
                                         RawFunction* fun, void* user_data, void* codeloc) {
  return PrepareRawClosure<Packing::kJava>(closure, cif, fun, user_data, codeloc);
}

ffi_status ffi_prep_java_raw_closure(ffi_java_raw_closure* closure, ffi_cif* cif, RawFunction* fun,
                                     void* user_data) {
  return PrepareRawClosure<Packing::kJava>(closure, cif, fun, user_data, closure);
}
#endif
