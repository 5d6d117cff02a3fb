/* Shapes, C functions and callbacks, from C. */
#include <gangway/c_api_shapes.h>

#include "checks.h"

static gangway_generator* generator;
static gangway_cache* cache;

static const gangway_compiled* compile(const char* text) {
  gangway_shape* shape = gangway_shape_new(text);
  const gangway_compiled* compiled = gangway_shape_compile(cache, generator, shape);
  CHECK(compiled != NULL);
  gangway_shape_free(shape);
  return compiled;
}

static void words_are_those_of_a_list(void) {
  const gangway_compiled* by_words = compile(" fast  static (I[B)J\n");
  const gangway_compiled* as_typed = compile("Static Fast (I [B)J");
  CHECK(as_typed != NULL && by_words->stub.code == as_typed->stub.code);
  gangway_compiled_free(by_words);
  gangway_compiled_free(as_typed);
  CHECK_REFUSED(gangway_shape_new("statik ()V"), "statik");
  CHECK_REFUSED(gangway_shape_new("fast critical ()V"), "both fast and critical");
  CHECK_REFUSED(gangway_shape_new("static c (i32)"), "unknown modifier 'static'");
  CHECK_REFUSED(gangway_shape_new("c abs(i32) -> i32"), "and no name");
  CHECK_REFUSED(gangway_shape_new("(i32) -> i32"), "start it with 'c'");
  CHECK_REFUSED(gangway_shape_new("c (i33)"), "column 4");
  CHECK_REFUSED(gangway_shape_new("upcall fast ()"), "cannot be fast");
  CHECK_CODE(gangway_shape_new("static"), BAD_INPUT);
  CHECK_CODE(gangway_shape_new(NULL), BAD_INPUT);
}

static void shapes_describe_themselves(void) {
  gangway_shape* method = gangway_shape_new("synchronized (I[B)J");
  CHECK(gangway_shape_argument_count(method) == 3);
  CHECK(is_text(gangway_shape_argument_type(method, 1), "I"));
  CHECK(is_text(gangway_shape_result_type(method), "J"));
  CHECK_CODE(gangway_shape_argument_type(method, 3), BAD_INPUT);
  gangway_shape_free(method);

  gangway_shape* function = gangway_shape_new("c fast errno (ptr, {u8, f64}) -> i32");
  CHECK(is_text(gangway_shape_name(function), "c_fast_errno_i32_ptr_struct2_u8_f64"));
  CHECK(is_text(gangway_shape_argument_type(function, 1), "{u8, f64}"));
  char* placement = gangway_shape_describe_placement(generator, function);
  CHECK(placement != NULL && strstr(placement, "ptr") != NULL);
  gangway_text_free(placement);
  gangway_shape_free(function);
}

struct mixed {
  uint8_t tag;
  double values[2];
};

static void layouts_are_the_compilers(void) {
  const gangway_type_layout* mixed = gangway_type_layout_new(generator, "{u8, f64[2]}");
  CHECK(mixed != NULL && mixed->size == sizeof(struct mixed) && mixed->goes_by_address);
  CHECK(mixed->member_count == 2 && mixed->member_offsets[1] == offsetof(struct mixed, values));
  CHECK(strcmp(mixed->member_types[1], "f64[2]") == 0);
  const gangway_type_layout* array = gangway_type_layout_new(generator, mixed->member_types[1]);
  CHECK(array != NULL && array->array_length == 2 && array->alignment == mixed->alignment);
  gangway_type_layout_free(array);
  gangway_type_layout_free(mixed);
  CHECK_CODE(gangway_type_layout_new(generator, "{"), BAD_INPUT);
}

static struct mixed swap(struct mixed value) {
  const struct mixed swapped = {value.tag + 1, {value.values[1], value.values[0]}};
  return swapped;
}

static void structures_go_by_value(void) {
  typedef struct mixed stub_type(void*, struct critical_method*, struct mixed);
  const gangway_compiled* compiled = compile("c critical ({u8, f64[2]}) -> {u8, f64[2]}");
  struct critical_method method = {NULL, (gangway_code)swap};
  const struct mixed given = {7, {1.5, 2.5}};
  const struct mixed got = ((stub_type*)compiled->stub.code)(NULL, &method, given);
  CHECK(got.tag == 8 && got.values[0] == 2.5 && got.values[1] == 1.5);
  gangway_compiled_free(compiled);
}

static int compare(void* thread, const int* direction, const int* a, const int* b) {
  (void)thread;
  return *direction * (*a - *b);
}

static void qsort_calls_back(void) {
  const gangway_compiled* stub = compile("upcall critical (ptr, ptr) -> i32");
  const gangway_compiled* downcall = compile("c critical ()");
  int direction = -1;
  const gangway_callback target = {.handler = (gangway_code)compare, .data = &direction};
  gangway_cached_callback* callback = gangway_callback_new(cache);
  CHECK_CODE(gangway_callback_aim(callback, downcall, &target), BAD_INPUT);
  CHECK(stub->stub.binder == NULL && gangway_callback_aim(callback, stub, &target));
  CHECK(gangway_callback_record(callback)->data == &direction);
  gangway_compiled_free(stub);
  gangway_compiled_free(downcall);
  int numbers[] = {2, 3, 1};
  qsort(numbers, 3, sizeof(int),
        (int (*)(const void*, const void*))gangway_callback_entry(callback));
  CHECK(numbers[0] == 3 && numbers[1] == 2 && numbers[2] == 1);
  gangway_callback_free(callback);
}

static void the_cache_gives_up_what_nobody_holds(void) {
  gangway_cache_statistics before, after;
  CHECK(gangway_cache_get_statistics(cache, &before));
  const size_t freed = gangway_cache_trim(cache);
  CHECK(gangway_cache_get_statistics(cache, &after));
  CHECK(freed >= 3 && after.functions == before.functions - freed);
  CHECK_REFUSED(gangway_cache_new_near(NULL, 0, "gdb perf"), "perf_map");
}

struct pair_of_longs {
  long long first, second;
};

static long long weigh(int a, void* thread, struct pair_of_longs b, double c, int d, int e, int f,
                       int g, int h, int i) {
  return a + *(int*)thread + b.first - b.second + (long long)c + d + e + f + g + h * i;
}

static int subtract(int a, int b) { return a - b; }

static const gangway_compiled* bound_to(const char* text, gangway_code native) {
  gangway_shape* shape = gangway_shape_new(text);
  const gangway_compiled* bound = gangway_shape_bind(cache, generator, shape, NULL, native);
  gangway_shape_free(shape);
  return bound;
}

static void a_bound_stub_takes_no_method(void) {
  const gangway_compiled* drops = bound_to("c critical (i32, i32) -> i32", (gangway_code)subtract);
  CHECK(drops != NULL && ((int (*)(void*, int, int))drops->stub.code)(NULL, 10, 3) == 7);
  gangway_compiled_free(drops);

  const gangway_compiled* passes =
      bound_to("c critical (i32, thread, {i64, i64}, f64, i32, i32, i32, i32, i32, i32) -> i64",
               (gangway_code)weigh);
  typedef long long stub(void*, int, struct pair_of_longs, double, int, int, int, int, int, int);
  int thread = 1000;
  const struct pair_of_longs pair = {500, 100};
  CHECK(passes != NULL &&
        ((stub*)passes->stub.code)(&thread, 1, pair, 20.5, 2, 3, 4, 5, 6, 7) == 1477);
  gangway_compiled_free(passes);
  CHECK_REFUSED(bound_to("c (i32, i32) -> i32", (gangway_code)subtract), "needs a method");
}

int main(void) {
  generator = new_host_generator();
#ifdef _WIN32
  CHECK_REFUSED(gangway_cache_new_near(&cache, 0, "gdb"), "needs Linux");
  cache = gangway_cache_new_near(&cache, 0, NULL);
#else
  cache = gangway_cache_new_near(&cache, 0, "gdb");
#endif
  words_are_those_of_a_list();
  shapes_describe_themselves();
  layouts_are_the_compilers();
  structures_go_by_value();
  qsort_calls_back();
  a_bound_stub_takes_no_method();
  the_cache_gives_up_what_nobody_holds();
  gangway_cache_free(cache);
  gangway_generator_free(generator);
  return 0;
}
