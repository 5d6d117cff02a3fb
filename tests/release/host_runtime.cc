// Stored objects run on today's host runtime.

// First, so that Gangway's headers get the tables' records from a stored header.
#include <old_array.h>
#include <old_art.h>
#include <old_c.h>
#include <old_host.h>
#include <old_jit.h>
// Then today's.
#include <gangway/host/runtime.h>
#include <gangway/host/upcalls.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <utility>
#include <vector>

using namespace gangway;
using namespace gangway::host;

#define CHECK(...) CheckAt(!!(__VA_ARGS__), #__VA_ARGS__, __LINE__)
#define MUST(...) ValueAt((__VA_ARGS__), __LINE__)

namespace {

void CheckAt(bool holds, const char* text, int line) {
  if (holds) return;
  std::fprintf(stderr, "%s:%d: %s\n", __FILE__, line, text);
  std::_Exit(1);
}

// The value of a Result that must have one.
template <typename Result>
auto ValueAt(Result result, int line) {
  if (!result) CheckAt(false, result.error().message.c_str(), line);
  if constexpr (requires { *result; }) return *std::move(result);
}

}  // namespace

// Calls a stub of two ints in the convention of `host-jit`.
extern "C" int32_t call_host_jit(Thread*, MethodRecord*, int32_t a, int32_t b, gangway_code stub);

extern "C" {

jint Java_old_Box_add(jint a, jint b) { return a + b; }

jint Java_old_Box_fail(JNIEnv*, jclass, jint error) {
  errno = error;
  return -1;
}

jint Java_old_Box_raise(JNIEnv* env, jclass, jint, jint) {
  env->ThrowNew(env->FindClass("java/lang/IllegalStateException"), "old");
  return 1;
}

jdouble Java_old_Box_mix(JNIEnv* env, jobject, jboolean z, jbyte b, jchar c, jshort s, jint i,
                         jlong j, jfloat f, jdouble d, jstring text) {
  CHECK(z == 1 && b == -2 && c == 65000 && s == -4 && i == 5 && j == -(int64_t{6} << 40));
  return f * d + env->GetStringLength(text);
}

// Moves every object, and returns its argument by a tagged handle.
jobject Java_old_Box_swap(JNIEnv* env, jobject box, jstring text) {
  const jmethodID collect = env->GetMethodID(env->GetObjectClass(box), "collect", "()V");
  env->CallVoidMethod(box, collect);
  return env->NewLocalRef(text);
}

jint Java_old_Box_wait(JNIEnv* env, jclass, jint a, jint b) {
  CHECK(!Thread::Of(env).is_runnable());
  return a - b;
}
}

namespace {

using Methods = std::vector<MethodRecord*>;

Value Collect(Thread& thread, std::span<Value> arguments) {
  CHECK(arguments[0].l->lock_word.load() != 0);
  int natives = 0;
  thread.WalkStack([&](const StackFrame& frame) {
    natives += frame.is_native && frame.method->method().name == "swap" && frame.roots.size() == 2;
    return true;
  });
  CHECK(natives == 1);
  MUST(thread.runtime().heap().Collect(thread));
  return {};
}

template <typename Call>
void ExpectException(Thread& thread, Call call) {
  std::string caught;
  thread.Try(call, {{nullptr, [&](Object*& e) { caught = thread.runtime().Describe(e); }}});
  CHECK(caught == "java.lang.IllegalStateException: old");
}

// The two headers give their calls the same types.
template <auto add, auto fail, auto mix, auto raise, auto swap, auto wait>
void CallAll(Thread& t, const Methods& m) {
  CHECK(add(&t, m[old_c_index_old_Box_add], 40, 2) == 42);
  CHECK(fail(&t, m[old_c_index_old_Box_fail], EDOM) == -1 && t.saved_errno() == EDOM);
  CHECK(fail(&t, m[old_c_index_old_Box_fail], 0) == -1 && t.saved_errno() == 0);
  CHECK(wait(&t, m[old_c_index_old_Box_wait], 50, 8) == 42);
  ExpectException(t, [&] { raise(&t, m[old_c_index_old_Box_raise], 0, 0); });

  const Rooted box(t, t.NewObject(m[0]->owner()));
  const Rooted text(t, t.NewString("four"));
  CHECK(mix(&t, m[old_c_index_old_Box_mix], box.get(), 1, -2, 65000, -4, 5, -(int64_t{6} << 40),
            0.5F, 3.0, text.get()) == 5.5);
  const Object* before = text.get();
  const void* after = swap(&t, m[old_c_index_old_Box_swap], box.get(), text.get());
  CHECK(after == text.get() && after != before && box.get()->lock_word.load() == 0);
  CHECK(t.Call(*m[old_c_index_old_Box_wait], {{.i = 3}, {.i = 2}}).i == 1);
}

void Records(Runtime& runtime, const Methods& methods) {
  const MethodRecord& wait = *methods[old_c_index_old_Box_wait];
  const gangway_stub& stub = old_c_table.stubs[old_c_table.methods[old_c_index_old_Box_wait].stub];
  CHECK(methods.size() == old_c_method_count && wait.entry() == Entry::kC);
  CHECK(wait.stub() == stub.code && wait.binder() == stub.binder && wait.callable());
  CHECK(wait.native() == reinterpret_cast<gangway_code>(Java_old_Box_wait));
  runtime.Bind(wait, nullptr);
}

void Hooked(Runtime& runtime, Thread& thread, const Methods& methods) {
  std::string log;
  const Hooks hooks = {
      [&](Thread&, const MethodRecord& method) { log += method.method().name; },
      [&](Thread&, const MethodRecord&, const Value& result) { log += std::to_string(result.i); }};
  CHECK(hooks.entry && hooks.exit);
  runtime.SetHooks(hooks);
  CHECK(old_c_call_old_Box_wait(&thread, methods[old_c_index_old_Box_wait], 9, 2) == 7);
  runtime.SetHooks({});
  CHECK(log == "wait7");
}

void FromRegisters(Thread& t, const Methods& m) {
  CHECK(call_host_jit(&t, m[old_jit_index_old_Box_add], 40, 2, old_jit_code_old_Box_add) == 42);
  CHECK(call_host_jit(&t, m[old_jit_index_old_Box_wait], 50, 8, old_jit_code_old_Box_wait) == 42);
  CHECK(call_host_jit(&t, m[old_jit_index_old_Box_raise], 0, 0, old_jit_code_old_Box_raise) == 0);
  ExpectException(t, [&] { t.Deliver(); });
}

void CFunctions(Thread& t, const Methods& /*methods*/) {
  const auto find = [&](const char* name) { return MUST(t.runtime().FindCFunction(name)); };
  const auto quotient = old_host_call_div(&t, find("div"), 7, 2);
  CHECK(quotient.m0 == 3 && quotient.m1 == 1);
  CHECK(old_host_call_close(&t, find("close"), -1) == -1 && t.saved_errno() == EBADF);

  MUST(BindUpcall(t.runtime(), old_host_upcalls, old_host_upcall_compare,
                  [](Thread& thread, void* a, void* b) {
                    MUST(thread.runtime().heap().Collect(thread));
                    return *static_cast<int*>(a) - *static_cast<int*>(b);
                  }));
  std::vector<int> items = {3, 1, 2};
  old_host_call_qsort(&t, find("qsort"), items.data(), items.size(), sizeof(int),
                      reinterpret_cast<void*>(old_host_upcall_compare));
  CHECK(items == std::vector{1, 2, 3});
}

// Each table gets a runtime to itself, so that its own binders find the natives.
template <typename Body>
void WithTable(const gangway_table& table, Body body) {
  const auto runtime = MUST(Runtime::Create());
  Thread& thread = *MUST(runtime->Attach());
  MUST(runtime->DefineMethod({"old/Box", "collect", "()V"}, Collect));
  CHECK(!runtime->Link(thread, old_art_table));
  const Methods methods = MUST(runtime->Link(thread, table));
  CHECK(!runtime->LoadLibrary(thread, "./no such library.so"));
  MUST(runtime->LoadLibrary(thread, ""));
  body(thread, methods);
}

}  // namespace

int main() {
  WithTable(old_c_table, [](Thread& thread, const Methods& methods) {
    Records(thread.runtime(), methods);
    CallAll<old_c_call_old_Box_add, old_c_call_old_Box_fail, old_c_call_old_Box_mix,
            old_c_call_old_Box_raise, old_c_call_old_Box_swap, old_c_call_old_Box_wait>(thread,
                                                                                        methods);
    Hooked(thread.runtime(), thread, methods);
  });
  WithTable(old_array_table, CallAll<old_array_call_old_Box_add, old_array_call_old_Box_fail,
                                     old_array_call_old_Box_mix, old_array_call_old_Box_raise,
                                     old_array_call_old_Box_swap, old_array_call_old_Box_wait>);
  WithTable(old_jit_table, FromRegisters);
  WithTable(old_host_table, CFunctions);
}
