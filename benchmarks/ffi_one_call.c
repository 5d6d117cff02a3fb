/* Usage: ffi_one_call LIBRARY
 * Makes one call through libffi or the adapter. It is C, so that it loads nothing else. */
#include <dlfcn.h>
#include <ffi.h>
#include <stdlib.h>

#define FIND(name) ((__typeof__(&(name)))dlsym(library, #name))

int main(int argc, char** argv) {
  void* library = argc > 1 ? dlopen(argv[1], RTLD_NOW) : NULL;
  if (!library) return 1;
  ffi_type* type = FIND(ffi_type_sint32);
  ffi_cif cif;
  if (FIND(ffi_prep_cif)(&cif, FFI_DEFAULT_ABI, 1, type, &type) != FFI_OK) return 1;
  ffi_arg result = 0;
  FIND(ffi_call)(&cif, FFI_FN(abs), &result, (void*[]){&(int){-5}});
  return result != 5;
}
