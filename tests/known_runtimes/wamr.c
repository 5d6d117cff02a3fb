/* Arguments and results in cells of 4 bytes, and natives that take the thread. */
#include "mock.h"

struct method {
  gangway_code native;
  const gangway_prepared* prepared;
};

typedef int32_t v128 __attribute__((vector_size(16)));

/* Where a cell is not aligned to 8, neither is a value that takes two. */
#pragma pack(push, 4)
struct mixed_cells {
  int32_t a;
  int64_t b;
  float c;
  double d;
  int32_t e, f, g;
  int64_t h;
};
#pragma pack(pop)

static char environment;

static int32_t add(void* thread, int32_t a, int32_t b) {
  CHECK(thread == &environment);
  return a + b;
}

static double mix(void* thread, int32_t a, int64_t b, float c, double d, int32_t e, int32_t f,
                  int32_t g, int64_t h) {
  CHECK(thread == &environment && a == -1 && b == -(1LL << 40) && c == 0.5F && d == 0.25);
  CHECK(e == 5 && f == 6 && g == 7 && h == 1LL << 50);
  return 0.1;
}

static void note(void* thread, int32_t a) { CHECK(thread == &environment && a == -4); }
static int64_t seed(void* thread) { return thread == &environment ? 0x500000007 : 0; }
static float half(float x, void* thread) { return thread == &environment ? x / 2 : 0; }

static v128 reverse(void* thread, v128 v) {
  CHECK(thread == &environment);
  return (v128){v[3], v[2], v[1], v[0]};
}

/* With the result in the cells, what a handler returns is ignored. */
static uint64_t exported(void* thread, void* data, uint32_t* cells) {
  struct mixed_cells got;
  memcpy(&got, cells, 6 * sizeof *cells);
  CHECK(thread == NULL && data == &environment);
  CHECK(got.a == -2 && got.b == 3LL << 32 && got.c == 1.5F && got.d == -0.75);
  cells[0] = 9, cells[1] = 8;
  return 1;
}

static uint64_t constant(void* thread, void* data, float* cells) {
  CHECK(thread == NULL && data == NULL);
  cells[0] = 2.5F;
  return 1;
}

static void call(const gangway_stub* stub, struct method* method, void* cells) {
  ((uint64_t(*)(void*, struct method*, void*))stub->code)(&environment, method, cells);
}

static void run(void) {
  struct method method = {.native = (gangway_code)add};
  int32_t cells[] = {-7, 3, 99};
  call(STUB(add, "c (thread, i32, i32) -> i32", method), &method, cells);
  CHECK(cells[0] == -4 && cells[1] == 3 && cells[2] == 99);
  CHECK(mock_call_add(&environment, &method, -7, 3) == -4);

  method.native = (gangway_code)note;
  call(STUB(note, "c (thread, i32)", method), &method, cells);
  CHECK(cells[0] == -4 && cells[1] == 3);

  method.native = (gangway_code)seed;
  call(STUB(seed, "c (thread) -> i64", method), &method, cells);
  CHECK(cells[0] == 7 && cells[1] == 5 && cells[2] == 99);
  CHECK(mock_call_seed(&environment, &method) == 0x500000007);

  method.native = (gangway_code)half;
  float reals[] = {3, 99};
  call(STUB(half, "c (f32, thread) -> f32", method), &method, reals);
  CHECK(reals[0] == 1.5F && reals[1] == 99);

  method.native = (gangway_code)mix;
  struct mixed_cells mixed = {-1, -(1LL << 40), 0.5F, 0.25, 5, 6, 7, 1LL << 50};
  call(STUB(mix, "c (thread, i32, i64, f32, f64, i32, i32, i32, i64) -> f64", method), &method,
       &mixed);
  double result;
  memcpy(&result, &mixed, sizeof result);
  CHECK(result == 0.1 && mixed.c == 0.5F);

  /* A vector goes by address, as an aggregate does. */
  method.native = (gangway_code)reverse;
  v128 from = {1, 2, 3, 4}, to = {0};
  call(STUB(reverse, "c (thread, vector i32[4]) -> vector i32[4]", method), &method,
       (void*[]){&to, &from});
  CHECK(to[0] == 4 && to[1] == 3 && to[2] == 2 && to[3] == 1);

  gangway_code entry =
      CALLBACK(exported, "upcall critical (i32, i64, f32, f64) -> i64", exported, &environment);
  CHECK(((int64_t(*)(int32_t, int64_t, float, double))entry)(-2, 3LL << 32, 1.5F, -0.75) ==
        0x800000009);
  entry = CALLBACK(constant, "upcall critical () -> f32", constant, NULL);
  CHECK(((float (*)(void))entry)() == 2.5F);
}
