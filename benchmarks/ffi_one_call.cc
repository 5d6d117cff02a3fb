// Usage: ffi_one_call LIBRARY
// Makes one call through libffi or the adapter. It uses no C++ library, so it loads nothing else.
#include <dlfcn.h>
#include <ffi.h>

#define FIND(name) reinterpret_cast<decltype(&(name))>(dlsym(library, #name))

int main(int argc, char** argv) {
  void* const library = argc > 1 ? dlopen(argv[1], RTLD_NOW) : nullptr;
  if (!library) return 1;
  ffi_type* type = FIND(ffi_type_sint32);
  ffi_cif cif;
  if (FIND(ffi_prep_cif)(&cif, FFI_DEFAULT_ABI, 1, type, &type) != FFI_OK) return 1;
  int value = -5;
  void* argument = &value;
  ffi_arg result = 0;
  FIND(ffi_call)(&cif, FFI_FN(+[](int n) { return -n; }), &result, &argument);
  return result == 5 ? 0 : 1;
}
