#include <gangway/call.h>
#include <stdio.h>

static int twice(int number) { return 2 * number; }

int main(void) {
  gangway_prepared* prepared = gangway_prepare("(i32) -> i32");
  if (prepared == NULL) return puts(gangway_prepare_error());
  int number = 21;
  intptr_t result = 0;
  gangway_call(prepared, (gangway_code)twice, &result, (void*[]){&number});
  gangway_prepared_free(prepared);
  printf("%d\n", (int)result);
  return 0;
}
