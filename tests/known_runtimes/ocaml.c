/* A call on each side of a C function, which hand over no token. */
#include <errno.h>

#include "mock.h"

struct method {
  gangway_code native;
  void (*enter_blocking_section)(void);
  void (*leave_blocking_section)(void);
  int* (*errno_location)(void);
};

static bool is_blocking;

static void enter_blocking_section(void) { is_blocking = true; }
static void leave_blocking_section(void) { is_blocking = false, errno = EINTR; }
static int* errno_location(void) { return &errno; }

static intptr_t blocking(intptr_t a, intptr_t b, intptr_t c, intptr_t d, intptr_t e, intptr_t f,
                         double g) {
  CHECK(is_blocking && a == 1 && b == 3 && c == 5 && d == 7 && e == 9 && f == 11 && g == 0.5);
  errno = EAGAIN;
  return -1;
}

static intptr_t first(intptr_t block) {
  CHECK(!is_blocking);
  return *(const intptr_t*)block;
}

static void run(void) {
  struct method method = {(gangway_code)blocking, enter_blocking_section, leave_blocking_section,
                          errno_location};
  CHECK(mock_call_blocking(NULL, &method, 1, 3, 5, 7, 9, 11, 0.5) == -1);
  CHECK(errno == EAGAIN && !is_blocking);
  const intptr_t block[] = {43};
  method.native = (gangway_code)first;
  CHECK(mock_call_first(NULL, &method, (intptr_t)block) == 43);
}
