/* What ffi_test.lua calls. */
#include <complex.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "../support/no_executable_memory.h"

typedef struct {
  double x, y;
} pair;

typedef struct {
  uint8_t tag;
  pair corners[2];
  int16_t grid[2][2];
  const char* name;
} figure;

typedef struct __attribute__((packed)) {
  uint8_t first;
  int32_t second;
} tight;

typedef union {
  float real;
  uint32_t bits;
} word;

pair scale(pair p, float by) { return (pair){p.x * by, p.y * by}; }
tight swap(tight t) { return (tight){(uint8_t)t.second, -t.first}; }
word negate(word w) { return (word){.real = -w.real}; }
double complex turn(double complex z) { return z * I; }
bool invert(bool b) { return !b; }

figure shift(figure f, int by) {
  f.tag += by, f.corners[1].y += by, f.grid[1][0] -= by, f.name += by;
  return f;
}

/* More of each class than there are registers. */
double weigh(int8_t a, uint8_t b, int16_t c, uint16_t d, int32_t e, uint32_t f, int64_t g, size_t h,
             float i, double j, double k, double l, double m, double n, double o, double p,
             float q) {
  return a + 2. * b + 3. * c + 4. * d + 5. * e + 6. * f + 7. * (double)g + 8. * (double)h + 9 * i +
         10 * j + 11 * k + 12 * l + 13 * m + 14 * n + 15 * o + 16 * p + 17 * q;
}

int apply(int (*f)(int), int x) { return f(x) + 1; }
int apply_twice(int (*f)(int), int x) { return f(f(x)); }
long apply_narrow(int8_t (*f)(int16_t, bool)) { return f(-300, true); }
pair apply_pair(pair (*f)(pair, float), pair p) { return f(p, 0.5F); }
figure apply_figure(figure (*f)(figure), figure given) { return f(given); }
double apply_variadic(double (*f)(int, ...)) { return f(1, 2.5, 3); }

/* From now on, this process can map nothing executable. */
bool refuse_executable_memory(void) {
  RefuseExecutableMappings();
  return true;
}
