// Three threads call natives while the main thread collects garbage. One native is slow, and is
// declared fast, so every collection waits for it. With --fixed it is declared normal.
//
//   GANGWAY_TRACE=late.pftrace late_safepoint [--fixed]
//   gangway trace late.pftrace
#include <gangway/host/runtime.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <string_view>
#include <thread>
#include <vector>

#include "faulty_stubs.h"
#include "fixed_stubs.h"

using namespace std::chrono_literals;
using gangway::host::MethodRecord;
using gangway::host::Runtime;
using gangway::host::ScopedNative;
using gangway::host::Thread;
using gangway::host::Value;

namespace {

std::atomic<bool> is_blurring = false;

std::chrono::nanoseconds ProcessorTime() {
  timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

template <typename T>
T OrExit(gangway::Result<T> result) {
  if (!result) {
    std::fprintf(stderr, "late_safepoint: %s\n", result.error().message.c_str());
    std::exit(1);
  }
  if constexpr (!std::is_void_v<T>) return *std::move(result);
}

void Idle(Thread& thread, std::chrono::microseconds time) {
  const ScopedNative native(thread);
  std::this_thread::sleep_for(time);
}

// Calls one native again and again. The first call is over before `ready` is raised.
void Work(const std::stop_token& stop, Runtime& runtime, const char* name,
          const MethodRecord& method, std::atomic<int>& ready) {
  Thread& thread = *OrExit(runtime.Attach(name));
  std::vector<Value> arguments(method.shape().parameters().size(), Value{.i = 0x336699});
  thread.Call(method, arguments);
  ++ready;
  while (!stop.stop_requested()) {
    thread.Call(method, arguments);
    thread.Poll();
  }
  OrExit(runtime.Detach());
}

}  // namespace

extern "C" jint Java_demo_Images_brightness(JNIEnv*, jclass, jint pixel) {
  return ((pixel >> 16 & 0xff) + (pixel >> 8 & 0xff) + (pixel & 0xff)) / 3;
}

extern "C" void Java_demo_Images_awaitUpload(JNIEnv*, jclass) { std::this_thread::sleep_for(30ms); }

// Stands for 40 ms of work, on a machine of any speed.
extern "C" jint Java_demo_Images_blur(JNIEnv*, jclass, jint pixel) {
  is_blurring = true;
  for (const auto end = ProcessorTime() + 40ms; ProcessorTime() < end;) pixel ^= pixel >> 1;
  is_blurring = false;
  return pixel;
}

int main(int argc, char** argv) {
  const bool fixed = argc == 2 && std::string_view(argv[1]) == "--fixed";
  if (argc != 1 && !fixed) {
    std::fputs("usage: late_safepoint [--fixed]\n", stderr);
    return 2;
  }
  const auto runtime = OrExit(Runtime::Create({.pause_budget = 10ms}));
  Thread& thread = *OrExit(runtime->Attach("main"));
  const auto methods = OrExit(runtime->Link(thread, fixed ? fixed_table : faulty_table));

  std::atomic<int> ready = 0;
  std::vector<std::jthread> workers;
  const auto start = [&](const char* name, int index) {
    workers.emplace_back(Work, std::ref(*runtime), name, std::cref(*methods[index]),
                         std::ref(ready));
  };
  // The tables have the same methods, and so the same order.
  start("preview", fixed_index_demo_Images_brightness);
  start("uploader", fixed_index_demo_Images_awaitUpload);
  start("filter", fixed_index_demo_Images_blur);
  while (ready < 3) Idle(thread, 1ms);

  constexpr int kCollections = 20;
  for (int i = 0; i < kCollections; ++i) {
    Idle(thread, 1ms * (i + 1));
    while (!is_blurring) Idle(thread, 1ms);
    OrExit(runtime->heap().Collect(thread));
  }
  std::printf("%d collections\n", kCollections);

  const ScopedNative native(thread);
  workers.clear();
}
