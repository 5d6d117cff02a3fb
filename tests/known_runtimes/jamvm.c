/* An operand stack on which longs and doubles take two slots, and raw references with tags. */
#include "mock.h"

struct thread {
  const void* jni_env;
  const char* exception;
};

struct method {
  gangway_code native;
  const gangway_prepared* prepared;
  void* declaring_class;
};

union slot {
  int32_t i;
  int64_t j;
  float f;
  double d;
  void* l;
};

enum { UNUSED = 0x5a5a, TAGGED = 2, THROWS = 4 };

static struct thread self;
static int64_t class_object, first, second;

static void* pick(void* env, void* type, int64_t j, void* a, double d, void* b, int32_t how) {
  CHECK(env == &self && type == &class_object && j == -(1LL << 40) && a == &first && d == 0.5);
  if (how == THROWS) self.exception = "thrown";
  return (void*)((uintptr_t)b | (how & 3));
}

static int8_t measure(void* env, void* receiver, void* other, float f) {
  CHECK(env == &self && receiver == &first && other == NULL && f == 1.5F);
  return -3;
}

static double wide(void) { return 0.1; }

static uint64_t event(void* thread, void* data, union slot* slots) {
  CHECK(thread == NULL && data == &self);
  CHECK(slots[0].j == 1LL << 40 && slots[2].i == -5 && slots[3].d == 0.25 && slots[5].l == &first);
  slots[0].d = 7.5;
  return 0;
}

static void call(const gangway_stub* stub, struct method* method, union slot* stack) {
  ((uint64_t(*)(struct thread*, struct method*, union slot*))stub->code)(&self, method, stack);
}

static void* picked(const gangway_stub* stub, struct method* method, void* object, int how) {
  union slot stack[] = {{.j = -(1LL << 40)}, {UNUSED}, {.l = &first}, {.d = 0.5}, {UNUSED},
                        {.l = object},       {how}};
  call(stub, method, stack);
  CHECK(stack[1].i == UNUSED);
  return stack[0].l;
}

static void run(void) {
  struct method method = {(gangway_code)pick, NULL, &class_object};
  const gangway_stub* stub = STUB(a_B_pick, "static (JLO;DLO;I)LO;", method);
  CHECK(stub->root_count == 0); /* Nothing could find them. */
  CHECK(picked(stub, &method, &second, 0) == &second);
  CHECK(picked(stub, &method, &second, TAGGED) == &second);
  CHECK(picked(stub, &method, NULL, 0) == NULL);
  CHECK(picked(stub, &method, &second, THROWS) == NULL && self.exception != NULL);
  self.exception = NULL;
  CHECK(mock_call_a_B_pick(&self, &method, -(1LL << 40), &first, 0.5, &second, 1) == &second);

  method.native = (gangway_code)measure;
  union slot stack[] = {{.l = &first}, {.l = NULL}, {.f = 1.5F}};
  call(STUB(a_B_measure, "(LO;F)B", method), &method, stack);
  CHECK(stack[0].j == -3 && COMPILED(a_B_measure)->root_count == 0);

  method.native = (gangway_code)wide;
  call(STUB(a_B_wide, "static ()D", method), &method, stack);
  CHECK(stack[0].d == 0.1);

  const gangway_code entry =
      CALLBACK(event, "upcall critical (i64, i32, f64, ptr) -> f64", event, &self);
  CHECK(((double (*)(int64_t, int32_t, double, void*))entry)(1LL << 40, -5, 0.25, &first) == 7.5);
}
