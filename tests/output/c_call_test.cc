// C functions and upcalls from objects, called as their headers declare them.
#include <gtest/gtest.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <tuple>

#include "c_arrays.h"
#include "c_plain.h"
#include "c_pointers.h"
#include "c_records.h"
#include "mock_runtime.h"

// A library's own types and functions, which the objects are linked to.
extern "C" {

struct Vector {
  double x, y;
};
struct Triple {
  int64_t a, b, c;
};
struct [[gnu::packed]] Tagged {
  uint8_t tag;
  uint32_t number;
};
union Either {
  int32_t whole;
  float real;
};
struct Large {
  uint8_t bytes[5000];
};

double t_sum(int32_t a, double b) { return a + 2 * b; }
Vector t_add(Vector a, Vector b) { return {a.x + 2 * b.x, a.y + 3 * b.y}; }
Triple t_mix(Triple triple, Tagged tagged, Either either, bool negate) {
  return {triple.c + tagged.tag, triple.b + tagged.number,
          triple.a + (negate ? -1 : 1) * either.whole};
}
long double t_scale(long double number, int8_t factor) { return number * factor; }
int8_t t_last(Large large) { return static_cast<int8_t>(large.bytes[0] - large.bytes[4999]); }
void t_fail() { errno = EDOM; }
}

namespace gangway {
namespace {

Variant CVariantOf(const gangway_table& table) {
  const std::vector<Variant> variants = CVariants();
  return *std::ranges::find(variants, &table, &Variant::table);
}

// The first two arguments of the stub of a function, which is bound as the linker has it.
#define ROW(prefix, name) Bound(runtime, prefix##_table, prefix##_index_##name), runtime.method()
#define CALL(prefix, name, ...) prefix##_call_##name(ROW(prefix, name) __VA_OPT__(, ) __VA_ARGS__)
#define APPLY(macro, ...) macro(__VA_ARGS__)

void* Bound(MockRuntime& runtime, const gangway_table& table, uint32_t row) {
  runtime.Prepare(row, 0);
  runtime.SetNative(table.natives[row]);
  return runtime.thread();
}

#define DOWNCALL_TEST(prefix)                                                                      \
  TEST(CFunctions, AreCalledBy_##prefix) {                                                         \
    MockRuntime runtime(CVariantOf(prefix##_table));                                               \
    EXPECT_EQ(CALL(prefix, t_sum, -3, 0.25), -2.5);                                                \
    EXPECT_EQ(CALL(prefix, t_scale, 1.0L / 3, -2), 1.0L / 3 * -2);                                 \
    CALL(prefix, t_fail);                                                                          \
    EXPECT_EQ(runtime.saved_errno(), EDOM);                                                        \
    char text[16] = "";                                                                            \
    EXPECT_EQ(CALL(prefix, snprintf__i32_f64, text, sizeof text, "%d %.1f", -7, 2.5), 6);          \
    EXPECT_EQ(CALL(prefix, snprintf__ptr, text + 6, sizeof text - 6, "<%s>", "a"), 3);             \
    EXPECT_STREQ(text, "-7 2.5<a>");                                                               \
    const Vector sum = APPLY(prefix##_pass_t_add, Vector, ROW(prefix, t_add), kLeft, kRight);      \
    EXPECT_EQ(std::tuple(sum.x, sum.y), std::tuple(21, 62));                                       \
    const Triple mixed =                                                                           \
        APPLY(prefix##_pass_t_mix, Triple, ROW(prefix, t_mix), kTriple, kTagged, Either{6}, true); \
    EXPECT_EQ(std::tuple(mixed.a, mixed.b, mixed.c),                                               \
              std::tuple(34, 0x50000014, (int64_t{1} << 40) - 6));                                 \
    Large large = {{1}};                                                                           \
    large.bytes[4999] = 9;                                                                         \
    EXPECT_EQ(APPLY(prefix##_pass_t_last, ROW(prefix, t_last), large), -8);                        \
  }

constexpr Vector kLeft = {1, 2};
constexpr Vector kRight = {10, 20};
constexpr Triple kTriple = {int64_t{1} << 40, 20, 30};
constexpr Tagged kTagged = {4, 0x50000000};

DOWNCALL_TEST(c_plain)
DOWNCALL_TEST(c_arrays)
DOWNCALL_TEST(c_pointers)
DOWNCALL_TEST(c_records)

TEST(CFunctions, AreRowsWithNoClass) {
  const gangway_table& table = c_plain_table;
  auto strings_of = [&](uint32_t index) {
    const gangway_method& row = table.methods[index];
    std::string text;
    for (const uint32_t at :
         {row.class_name, row.name, row.descriptor, row.jni_short_name, row.jni_long_name}) {
      text.append(table.strings + at).append("|");
    }
    return text + std::to_string(row.flags);
  };
  EXPECT_EQ(strings_of(c_plain_index_t_fail), "|t_fail|()|t_fail||4");
  EXPECT_EQ(strings_of(c_plain_index_halve), "|halve|(f64) -> f64|||8");
  EXPECT_EQ(table.natives[c_plain_index_halve], nullptr);
}

TEST(Upcalls, AreListedAndShareTheStubOfTheirShape) {
  const Variant variant = CVariantOf(c_plain_table);
  const Generator generator = variant.MakeGenerator();
  EXPECT_EQ(c_plain_upcalls.version, 1U);
  EXPECT_EQ(c_plain_upcalls.fingerprint,
            UpcallFingerprint(generator.layout(), generator.profile().policy));
  EXPECT_EQ(c_plain_upcalls.upcall_count, 4U);
  const gangway_upcall& upcall = *variant.UpcallOf(c_plain_index_compare_too);
  EXPECT_EQ(upcall.function, AsCode(c_plain_upcall_compare_too));
  EXPECT_EQ(upcall.callback, &c_plain_callback_compare_too);
  EXPECT_EQ(upcall.callback->stub, variant.StubOf(c_plain_index_compare).code);
  EXPECT_NE(upcall.function, AsCode(c_plain_upcall_compare));
}

// The same handler for each entry.
Triple Rotate(Triple triple, float more) {
  return {triple.b, triple.c, triple.a + static_cast<int64_t>(more)};
}

c_plain_handler_rotate* const kRotateInC = [](void*, void*, c_plain_struct1_array3_i64 triple,
                                              float more) {
  return c_plain_cast(c_plain_struct1_array3_i64, Rotate(c_plain_cast(Triple, triple), more));
};

c_arrays_handler_rotate* const kRotateByArray = [](void*, void*, const c_arrays_c_value* values) {
  *static_cast<Triple*>(values[0].as_ptr) =
      Rotate(*static_cast<Triple*>(values[1].as_ptr), values[2].as_f32);
  return uint64_t{0};
};

c_pointers_handler_rotate* const kRotateByPointers = [](void*, void*, void* result,
                                                        void* const* values) {
  *static_cast<Triple*>(result) =
      Rotate(*static_cast<Triple*>(values[0]), *static_cast<float*>(values[1]));
};

template <typename Aggregate>
void ExpectRotates(const gangway_table& table, Aggregate (*upcall)(Aggregate, float),
                   auto* handler) {
  MockRuntime runtime(CVariantOf(table));
  runtime.Prepare(c_plain_index_rotate, 0);
  runtime.SetNative(AsCode(handler));
  const Aggregate result = upcall({{1, 2, int64_t{3} << 40}}, 7);
  EXPECT_EQ(std::tuple(result.m0[0], result.m0[1], result.m0[2]),
            std::tuple(2, int64_t{3} << 40, 8));
}

TEST(Upcalls, ReachHandlersOfTheDeclaredTypes) {
  ExpectRotates(c_plain_table, c_plain_upcall_rotate, kRotateInC);
  ExpectRotates(c_arrays_table, c_arrays_upcall_rotate, kRotateByArray);
  ExpectRotates(c_pointers_table, c_pointers_upcall_rotate, kRotateByPointers);
}

TEST(Upcalls, EachHasItsOwnData) {
  MockRuntime runtime(CVariantOf(c_plain_table));
  c_plain_handler_compare* const handler = [](void*, void* sign, void* a, void* b) {
    return *static_cast<int*>(sign) * (*static_cast<int*>(a) - *static_cast<int*>(b));
  };
  for (const uint32_t row : {c_plain_index_compare, c_plain_index_compare_too}) {
    runtime.Prepare(row, 0);
    runtime.SetNative(AsCode(handler));
  }
  int up = 1;
  int down = -1;
  int five = 5;
  c_plain_callback_compare.data = &up;
  c_plain_callback_compare_too.data = &down;
  EXPECT_EQ(c_plain_upcall_compare(&five, &up), 4);
  EXPECT_EQ(c_plain_upcall_compare_too(&five, &up), -4);
}

}  // namespace
}  // namespace gangway
