/* Usage: guest SCENE [PLUGIN]
 * The first use of the adapter in a process that has little to give. It exits with 0 if all works.
 */
#include <dlfcn.h>
#include <errno.h>
#include <ffi.h>
#include <pthread.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../support/no_executable_memory.h"

#define CHECK(condition) \
  ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))

enum { kBuiltIn = 4096, kMany = 5 * kBuiltIn };

typedef struct {
  int low, high;
} Pair;

static void AddData(ffi_cif* cif, void* result, void** arguments, void* data) {
  (void)cif;
  *(ffi_sarg*)result = ((Pair*)arguments[0])->high + (ffi_sarg)data;
}

/* Makes closures and calls each through ffi_call. It gives how many it could make. */
static long UseClosures(long count) {
  static ffi_type* members[] = {&ffi_type_sint, &ffi_type_sint, NULL};
  static ffi_type pair_type = {0, 0, FFI_TYPE_STRUCT, members}, *types[] = {&pair_type};
  static ffi_cif cif;
  static void* code[kMany];
  CHECK(ffi_prep_cif(&cif, FFI_DEFAULT_ABI, 1, &ffi_type_sint, types) == FFI_OK);
  long made = 0;
  for (; made < count; ++made) {
    ffi_closure* closure = ffi_closure_alloc(sizeof *closure, &code[made]);
    if (!closure) break;
    CHECK(ffi_prep_closure_loc(closure, &cif, AddData, (void*)made, code[made]) == FFI_OK);
  }
  for (long i = 0; i < made; ++i) {
    ffi_sarg result = 0;
    ffi_call(&cif, FFI_FN(code[i]), &result, (void*[]){&(Pair){1, 7}});
    CHECK(result == i + 7);
  }
  return made;
}

static void* UseMany(void* unused) {
  CHECK(UseClosures(kMany) == kMany);
  return unused;
}

/* The plugin's constructor calls this too, under the loader's lock. */
void UseOnASmallStack(void) {
  pthread_attr_t attributes;
  pthread_t thread;
  CHECK(pthread_attr_init(&attributes) == 0);
  CHECK(pthread_attr_setstacksize(&attributes, sysconf(_SC_THREAD_STACK_MIN) + (8 << 10)) == 0);
  CHECK(pthread_create(&thread, &attributes, UseMany, NULL) == 0);
  CHECK(pthread_join(thread, NULL) == 0);
}

static void RefuseAnyCall(int call) { RefuseIf(call, 0, ~0U, 0, ~0U); }

static void LimitAddresses(rlim_t more) {
  char pages[32] = "";
  FILE* file = fopen("/proc/self/statm", "r");
  CHECK(file && fgets(pages, sizeof pages, file) && fclose(file) == 0);
  const rlim_t most = strtoul(pages, NULL, 10) * getpagesize() + more;
  CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){most, most}) == 0);
}

int main(int argc, char** argv) {
  const char* scene = argc > 1 ? argv[1] : "";
  if (strcmp(scene, "few addresses") == 0) {
    LimitAddresses(1 << 20);
    CHECK(UseClosures(100) == 100);
  } else if (strcmp(scene, "no new code") == 0) {
    RefuseAnonymousCode();
    RefuseIf(SYS_mmap2, 2, PROT_EXEC, 2, PROT_EXEC);
    CHECK(UseClosures(kMany) == kBuiltIn);
  } else if (strncmp(scene, "only ", 5) == 0) {
    if (strcmp(scene, "only files") != 0) RefuseAnyCall(SYS_openat);
    if (strcmp(scene, "only anonymous code") != 0) RefuseAnonymousCode();
    if (strcmp(scene, "only memory files") != 0) RefuseAnyCall(SYS_memfd_create);
    const int first_free = dup(0);
    close(first_free);
    UseMany(NULL);
    CHECK(dup(0) == first_free);
  } else if (strcmp(scene, "small stack") == 0) {
    UseOnASmallStack();
  } else if (strcmp(scene, "loader's lock") == 0) {
    CHECK(argc > 2 && dlopen(argv[2], RTLD_NOW));
  } else {
    CHECK(strcmp(scene, "pending dlerror") == 0);
    CHECK(!dlopen("/no such library", RTLD_NOW));
    UseMany(NULL);
    CHECK(dlerror());
  }
  return 0;
}
