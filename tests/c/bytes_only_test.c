/* The C API as a system with no code cache has it. It is linked with nothing of jit/ or os/. */
#include <gangway/c_api.h>
#include <stdio.h>

#include "checks.h"

static int fail(const char* what) {
  fprintf(stderr, "%s; the last error: %s\n", what, gangway_error());
  return 1;
}

int main(void) {
  gangway_profile* profile = gangway_profile_new("host");
  gangway_generator* generator = gangway_generator_new(profile, NULL);
  const gangway_compiled* bytes = generate_line(generator, "([B)V");
  if (bytes == NULL || bytes->stub.code_size == 0 || bytes->stub.root_count != 2) {
    return fail("no stub was generated");
  }
  if (gangway_cache_new(0, 0) != NULL || gangway_error_code() != GANGWAY_ERROR_UNSUPPORTED) {
    return fail("a cache was not refused");
  }
  gangway_compiled_free(bytes);
  gangway_generator_free(generator);
  gangway_profile_free(profile);
  return 0;
}
