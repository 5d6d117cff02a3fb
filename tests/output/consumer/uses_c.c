#include <gangway/c_api.h>
#include <stdio.h>

struct method {
  void* declaring_class;
  int (*native)(int);
};

static int twice(int number) { return 2 * number; }

int main(void) {
  gangway_profile* profile = gangway_profile_new("host");
#ifndef SETS_NO_KEY
  gangway_profile_set_number(profile, "layout64.method.native", offsetof(struct method, native));
#endif
  gangway_generator* generator = gangway_generator_new_host(profile);
  gangway_cache* cache = gangway_cache_new(0, 0);
  const gangway_compiled* compiled =
      gangway_shape_compile(cache, generator, gangway_shape_new("static critical (I)I"));
  if (compiled == NULL) return puts(gangway_error());
  struct method method = {.native = twice};
  printf("%d\n", ((int (*)(void*, struct method*, int))compiled->stub.code)(NULL, &method, 21));
  return 0;
}
