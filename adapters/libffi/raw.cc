// libffi's raw interfaces, whose arguments lie one after another in an array of words.
#include <alloca.h>

#include <cstring>
#include <span>

#include "adapter.h"
#include "align.h"

namespace gangway::ffi {
namespace {

enum Packing : uint8_t {
  kPlain,  // A structure or a complex number is a pointer to it.
  kJava,   // And a 64-bit number takes two words, whatever their size.
  kStack,  // Everything is in place.
};

bool IsIndirect(const ffi_type& type, Packing packing) {
  return packing != kStack && (type.type == FFI_TYPE_STRUCT || type.type == FFI_TYPE_COMPLEX);
}

size_t WordsOf(const ffi_type& type, Packing packing) {
  if (IsIndirect(type, packing)) return 1;
  if (packing == kJava && type.size == 8 && type.type != FFI_TYPE_POINTER) return 2;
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

void Pack(const ffi_cif& cif, Packing packing, void** arguments, ffi_raw* raw) {
  for (const ffi_type* type : std::span(cif.arg_types, cif.nargs)) {
    void* const value = *arguments++;
    switch (IsIndirect(*type, packing) ? -1 : type->type) {
      case -1: raw->ptr = value; break;
      case FFI_TYPE_VOID: break;
      case FFI_TYPE_UINT8: raw->uint = *static_cast<const uint8_t*>(value); break;
      case FFI_TYPE_UINT16: raw->uint = *static_cast<const uint16_t*>(value); break;
      case FFI_TYPE_UINT32: raw->uint = *static_cast<const uint32_t*>(value); break;
      case FFI_TYPE_SINT8: raw->sint = ffi_sarg{*static_cast<const int8_t*>(value)}; break;
      case FFI_TYPE_SINT16: raw->sint = *static_cast<const int16_t*>(value); break;
      case FFI_TYPE_INT:
      case FFI_TYPE_SINT32: raw->sint = *static_cast<const int32_t*>(value); break;
      default: std::memcpy(raw, value, type->size);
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

}  // namespace
}  // namespace gangway::ffi

using namespace gangway::ffi;

size_t ffi_raw_size(ffi_cif* cif) { return RawSize(*cif, kPlain); }
size_t ffi_java_raw_size(ffi_cif* cif) { return RawSize(*cif, kJava); }
void ffi_raw_to_ptrarray(ffi_cif* c, ffi_raw* raw, void** to) { Unpack(*c, kPlain, raw, to); }
void ffi_java_raw_to_ptrarray(ffi_cif* c, ffi_raw* raw, void** to) { Unpack(*c, kJava, raw, to); }
void ffi_ptrarray_to_raw(ffi_cif* c, void** args, ffi_raw* to) { Pack(*c, kPlain, args, to); }
void ffi_java_ptrarray_to_raw(ffi_cif* c, void** args, ffi_raw* to) { Pack(*c, kJava, args, to); }

#define DEFINE_CALLS_AND_CLOSURES(raw, packing)                                                   \
  void ffi_##raw##_call(ffi_cif* cif, void (*fn)(), void* rvalue, ffi_raw* avalue) {              \
    CallRaw(cif, packing, fn, rvalue, avalue);                                                    \
  }                                                                                               \
  ffi_status ffi_prep_##raw##_closure_loc(ffi_##raw##_closure* it, ffi_cif* cif,                  \
                                          decltype(it->fun) fun, void* data, void* code) {        \
    return PrepareClosure(it, cif, fun, data, code, RunRawClosure<ffi_##raw##_closure, packing>); \
  }                                                                                               \
  ffi_status ffi_prep_##raw##_closure(ffi_##raw##_closure* it, ffi_cif* cif,                      \
                                      decltype(it->fun) fun, void* data) {                        \
    return PrepareClosure(it, cif, fun, data, it, RunRawClosure<ffi_##raw##_closure, packing>);   \
  }

// Where libffi's raw calls are native, their array is the machine's stack, and Java has none.
#if FFI_NATIVE_RAW_API
DEFINE_CALLS_AND_CLOSURES(raw, kStack)
#else
DEFINE_CALLS_AND_CLOSURES(raw, kPlain)
DEFINE_CALLS_AND_CLOSURES(java_raw, kJava)
#endif
