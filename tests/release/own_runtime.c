/* A runtime of the stored profiles `paths` and `steps`. It needs no C library, so that every target
 * can run it, and its exit status is the line of the first check that fails. */
#include <old_paths.h>
#include <old_steps.h>
#include <stdarg.h>
#include <stddef.h>

#ifdef SOFT_FLOAT
#define NATIVE __attribute__((pcs("aapcs")))
#else
#define NATIVE
#endif

static int failed_line;
#define CHECK(holds) (failed_line = failed_line || (holds) ? failed_line : __LINE__)

/* Each field takes 8 bytes, so that the offsets are the same on every target. */
typedef union {
  void* pointer;
  gangway_code code;
  uint32_t word;
  uint64_t room;
} field;

enum { RUNNABLE, IN_NATIVE };

static struct {
  field flags, state, top_frame, top_upcall, entry_points, in_stub;
} shared;
static struct {
  field shared, exception, jni_env, last_sp, last_pc, polled_bits, polled_word;
} thread;
static struct {
  field code, declaring_class;
} method;

static void* method_of(gangway_code native) {
  static field code[2];
  code[1].code = native;
  method.code.pointer = code;
  return &method;
}
#define METHOD(native) method_of((gangway_code)(native))

static int suspensions;
static int objects[2];

static void suspend(void* self) {
  CHECK(self == &thread);
  shared.flags.word = thread.polled_bits.word = thread.polled_word.word = 0;
  ++suspensions;
}

static void* attach(const gangway_callback* callback) { return callback->data; }

static NATIVE double subtract(int32_t a, double b) {
  CHECK(shared.state.word == IN_NATIVE);
  return a - b;
}

static NATIVE old_paths_struct2_f64_i32 swap(old_paths_struct2_i32_f64 pair) {
  CHECK(shared.state.word == RUNNABLE);
  return (old_paths_struct2_f64_i32){pair.m1, pair.m0};
}

static int64_t total(int32_t first, ...) {
  va_list rest;
  va_start(rest, first);
  const int64_t second = va_arg(rest, int64_t);
  const double third = va_arg(rest, double);
  va_end(rest);
  return first + second + (int32_t)third;
}

/* Moves its argument, as a collector would. */
static void** echo(void* env, void* type, void** handle) {
  CHECK(env == &thread.jni_env && type == &method.declaring_class && *handle == &objects[0]);
  void** const method_slot = shared.top_frame.pointer;
  CHECK(method_slot[0] == &method && handle == method_slot - 1);
  *handle = &objects[1];
  return handle;
}

static NATIVE double halve(void* self, void* data, double value) {
  const gangway_upcall_frame* frame = shared.top_upcall.pointer;
  CHECK(self == &thread && data == &thread && shared.state.word == RUNNABLE);
  CHECK(!shared.top_frame.pointer && !frame->previous && *(void**)frame->top_frame == &method);
  return value / 2;
}

static NATIVE double calls_back(int32_t a, double b) { return old_paths_upcall_halve(a + b); }

static int32_t twice(void* self, void* data, int32_t value) {
  CHECK(!self && !data);
  return 2 * value;
}

static void twice_by_pointers(void* self, void* data, void* result, void* const* arguments) {
  *(intptr_t*)result = twice(self, data, *(int32_t*)arguments[0]);
}

static NATIVE double sees_steps(int32_t a, double b) {
  const gangway_stub* stub =
      &old_steps_table.stubs[old_steps_table.methods[old_steps_index_subtract].stub];
  const uintptr_t start = (uintptr_t)stub->code & ~(uintptr_t)1;
  CHECK((uintptr_t)thread.last_pc.pointer - start < stub->code_size && shared.in_stub.word == 7);
  const uintptr_t here = (uintptr_t)__builtin_frame_address(0);
  CHECK((uintptr_t)thread.last_sp.pointer - here < 256);
  return subtract(a, b);
}

static void check_tables(void) {
  const gangway_table* table = old_paths_upcalls.table;
  CHECK(table == &old_paths_table && table->magic == GANGWAY_TABLE_MAGIC);
  CHECK(table->method_count == 6 && table->reference_size == sizeof(void*));
  const gangway_method* row = &table->methods[old_paths_index_old_Box_echo];
  CHECK(row->flags == GANGWAY_STATIC && table->stubs[row->stub].root_count == 1);
  CHECK(table->methods[old_paths_index_swap].kind == GANGWAY_KIND_FAST);

  const gangway_upcall* last = &old_paths_upcalls.upcalls[old_paths_upcalls.upcall_count - 1];
  CHECK(last->function == (gangway_code)old_paths_upcall_twice);
  CHECK(last->callback == &old_paths_callback_twice && last->method->flags & GANGWAY_UPCALL);
  CHECK(last->callback->stub == table->stubs[last->method->stub].code);
}

static void check_paths(void) {
  CHECK(old_paths_call_subtract(&thread, METHOD(subtract), 3, 0.5) == 2.5 && suspensions == 0);
  shared.flags.word = 1;
  const old_paths_struct2_f64_i32 pair =
      old_paths_call_swap(&thread, METHOD(swap), (old_paths_struct2_i32_f64){-7, 1.5});
  CHECK(pair.m0 == 1.5 && pair.m1 == -7 && suspensions == 1);
  CHECK(old_paths_call_total(NULL, METHOD(total), 1, 1LL << 40, 2.0) == (1LL << 40) + 3);
  CHECK(old_paths_call_old_Box_echo(&thread, METHOD(echo), &objects[0]) == &objects[1]);
  CHECK(!shared.top_frame.pointer && shared.state.word == RUNNABLE);

  thread.exception.pointer = objects;
  CHECK(old_paths_call_subtract(&thread, METHOD(subtract), 3, 0.5) == 0);
  thread.exception.pointer = NULL;
}

static void check_steps(void) {
  const int before = suspensions;
  thread.polled_bits.word = 3;
  CHECK(old_steps_call_subtract(&thread, METHOD(sees_steps), 3, 0.5) == 2.5);
  CHECK(!thread.last_sp.pointer && thread.last_pc.pointer == (char*)&shared + 1);
  CHECK(shared.in_stub.word == 0 && suspensions == before);

  thread.polled_bits.word = 4;
  CHECK(old_steps_call_subtract(&thread, METHOD(subtract), 3, 0.5) == 2.5);
  thread.polled_word.word = 1;
  CHECK(old_steps_call_swap(&thread, METHOD(swap), (old_steps_struct2_i32_f64){-7, 1.5}).m1 == -7);
  CHECK(suspensions == before + 2);
  CHECK(old_steps_call_total(NULL, METHOD(total), 1, 1LL << 40, 2.0) == (1LL << 40) + 3);
}

static void check_upcalls(void) {
  old_paths_callback_halve.handler = (gangway_code)halve;
  old_paths_callback_halve.data = &thread;
  old_paths_callback_halve.attach = attach;
  CHECK(old_paths_call_subtract(&thread, METHOD(calls_back), 4, 1.0) == 2.5);
  CHECK(!shared.top_upcall.pointer);

  old_paths_callback_twice.handler = (gangway_code)twice;
  old_steps_callback_twice.handler = (gangway_code)twice_by_pointers;
  CHECK(old_paths_upcall_twice(21) == 42 && old_steps_upcall_twice(-21) == -42);
}

int main(void) {
  static field entry_points[2];
  entry_points[1].code = (gangway_code)suspend;
  shared.entry_points.pointer = entry_points;
  thread.shared.pointer = &shared;

  check_tables();
  check_paths();
  check_steps();
  check_upcalls();
  return failed_line;
}

typedef char every_line_is_an_exit_status[__LINE__ < 256 ? 1 : -1];
