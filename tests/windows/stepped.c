/* Steps through the stubs of an object, and has the system unwind from each instruction by the
 * tables that a linker has placed. It needs no C runtime, so that lld-link can link it too. */
#include <windows.h>

#include "stepped_stubs.h"

enum { TRAP_FLAG = 0x100 };

struct method {
  gangway_code native;
  gangway_code (*resolve)(struct method*);
  gangway_code body;
};

enum { STEPPED_COUNT = 3 };
static const int rows[STEPPED_COUNT] = {stepped_index_scale, stepped_index_large,
                                        stepped_index_twice};

/* Each stub's code, and the registers at its first instruction. */
static struct function {
  DWORD64 start, end;
  CONTEXT entry;
  int steps;
} functions[STEPPED_COUNT];
static volatile int is_stepping, faults;

static int unwinds_to_caller(const CONTEXT* now, const CONTEXT* entry) {
  CONTEXT caller = *now;
  DWORD64 base = 0, frame = 0;
  void* data = NULL;
  RUNTIME_FUNCTION* found = RtlLookupFunctionEntry(now->Rip, &base, NULL);
  if (!found) return 0;
  RtlVirtualUnwind(0, base, now->Rip, found, &caller, &data, &frame, NULL);
  return caller.Rip == *(DWORD64*)entry->Rsp && caller.Rsp == entry->Rsp + 8 &&
         caller.Rbx == entry->Rbx && caller.Rbp == entry->Rbp && caller.Rsi == entry->Rsi &&
         caller.Rdi == entry->Rdi && caller.R12 == entry->R12 && caller.R13 == entry->R13 &&
         caller.R14 == entry->R14 && caller.R15 == entry->R15;
}

static LONG on_step(EXCEPTION_POINTERS* exception) {
  CONTEXT* now = exception->ContextRecord;
  if (exception->ExceptionRecord->ExceptionCode != EXCEPTION_SINGLE_STEP) ExitProcess(100);
  for (struct function* each = functions; each < functions + STEPPED_COUNT; ++each) {
    if (now->Rip < each->start || now->Rip >= each->end) continue;
    if (now->Rip == each->start) each->entry = *now;
    faults += !unwinds_to_caller(now, &each->entry);
    ++each->steps;
  }
  now->EFlags = is_stepping ? now->EFlags | TRAP_FLAG : now->EFlags & ~TRAP_FLAG;
  return EXCEPTION_CONTINUE_EXECUTION;
}

/* A failure's line is the program's exit status. */
#define CHECK(condition) ((condition) ? (void)0 : ExitProcess(__LINE__))

struct three {
  uint8_t bytes[3];
};
static struct large {
  uint8_t bytes[9000];
} large_argument = {{[8999] = 7}};
struct longs {
  int64_t values[3];
};

static int8_t scale(int32_t a, double b, struct three c, int8_t d, float e) {
  return (int8_t)(((int32_t(*)(int32_t))stepped_upcall_twice)(a)*b + c.bytes[2] * d + e);
}
static struct longs large(struct large value) { return (struct longs){{1, 2, value.bytes[8999]}}; }
static void twice(void* thread, void* data, void* result, void** arguments) {
  (void)thread;
  *(int32_t*)result = *(int*)data * *(int32_t*)arguments[0];
}

static gangway_code resolve(struct method* method) { return method->native = method->body; }

static const gangway_stub* stub_of(int index) {
  return &stepped_table.stubs[stepped_table.methods[index].stub];
}

static void call(int index, gangway_code body, void* result, void** arguments) {
  void* thread[1] = {NULL};
  struct method method = {stub_of(index)->binder, resolve, body};
  ((void (*)(void*, void*, void*, void**))stub_of(index)->code)(thread, &method, result, arguments);
}

void start(void) {
  int32_t a = 3, two = 2;
  double b = 1.5;
  struct three c = {{0, 0, 4}};
  int8_t d = -5;
  float e = 2;
  int64_t scaled = 0;
  struct longs longs = {{0}};
  stepped_callback_twice.handler = (gangway_code)twice;
  stepped_callback_twice.data = &two;
  for (int i = 0; i < STEPPED_COUNT; ++i) {
    functions[i].start = (DWORD64)stub_of(rows[i])->code;
    functions[i].end = functions[i].start + stub_of(rows[i])->code_size;
  }

  AddVectoredExceptionHandler(1, on_step);
  is_stepping = 1;
  __writeeflags(__readeflags() | TRAP_FLAG);
  call(stepped_index_scale, (gangway_code)scale, &scaled, (void*[]){&a, &b, &c, &d, &e});
  call(stepped_index_large, (gangway_code)large, &longs, (void*[]){&large_argument});
  is_stepping = 0;

  CHECK(scaled == -9);
  CHECK(longs.values[0] == 1 && longs.values[2] == 7);
  for (int i = 0; i < STEPPED_COUNT; ++i) CHECK(functions[i].steps > 10);
  CHECK(faults == 0);
  ExitProcess(0);
}
