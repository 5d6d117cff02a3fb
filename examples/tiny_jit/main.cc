// Usage: tiny_jit [--interpret] PROGRAM
// Runs a program while another thread keeps moving its objects.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <thread>

#include "program.h"

namespace {

using namespace gangway;
using namespace gangway::host;

constexpr uint64_t kHotIterations = 100;

[[noreturn]] void Fail(const std::string& message) {
  std::fflush(stdout);
  std::fprintf(stderr, "tiny_jit: %s\n", message.c_str());
  std::_Exit(1);
}

template <typename T>
T Must(Result<T> result) {
  if (!result) Fail(result.error().message);
  if constexpr (!std::is_void_v<T>) return *std::move(result);
}

std::string ReadFile(const std::string& path) {
  const std::ifstream file(path);
  if (!file) Fail("cannot read " + path);
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

void KeepCollecting(const std::stop_token& stop, Runtime* runtime) {
  Thread& thread = *Must(runtime->Attach("collector"));
  while (!stop.stop_requested()) {
    Must(runtime->heap().Collect(thread));
    const ScopedNative asleep(thread);
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  Must(runtime->Detach());
}

}  // namespace

int main(int argc, char** argv) {
  const bool interpret = argc == 3 && std::string_view(argv[1]) == "--interpret";
  if (argc != 2 && !interpret) {
    std::fputs("usage: tiny_jit [--interpret] PROGRAM\n", stderr);
    return 2;
  }
  // With poison, an object that the compiled code failed to follow would not go unnoticed.
  const auto runtime = Must(Runtime::Create({.heap = DefaultHeap::Create({.poison = true})}));
  Thread& thread = *Must(runtime->Attach("main"));
  const auto jit =
      Must(Jit::Create(*runtime, {.near_address = reinterpret_cast<void*>(Fail), .gdb = true}));
  const tiny::Natives natives = Must(tiny::DeclareNatives(*jit, thread));
  tiny::Node program = Must(tiny::Parse(ReadFile(argv[argc - 1]), natives, *jit));

  std::jthread collector(KeepCollecting, runtime.get());
  tiny::Run(program, *jit, thread, interpret ? UINT64_MAX : kHotIterations);
  if (thread.exception()) Fail(runtime->Describe(thread.exception()));
  Must(runtime->Detach());  // Or the collector would wait for this thread, which waits for it.
}
