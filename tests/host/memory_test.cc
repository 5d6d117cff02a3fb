// Usage: host_memory_test CALLS
// Calls that each make local references must leave the process's memory flat.
#include <malloc.h>

#include <cinttypes>
#include <cstdio>
#include <cstdlib>

#include "test_vm.h"

namespace gangway::host {
namespace {

size_t BytesAllocated(const TestVm& vm) {
  vm.Collect();
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

// It leaves references and a frame for the runtime to clear up.
jobject Untidy(JNIEnv* env, jclass, jobject argument) {
  env->NewLocalRef(argument);
  env->PushLocalFrame(1);
  return env->NewLocalRef(argument);
}

int Run(int64_t calls) {
  const TestVm vm;
  const MethodRecord* methods[] = {&vm.Native("t/Normal.echo"), &vm.Native("t/Fast.echo")};
  for (const MethodRecord* method : methods) {
    vm.runtime->Bind(*method, reinterpret_cast<gangway_code>(Untidy));
  }
  const Rooted object(vm.thread, vm.thread.NewString("argument"));
  auto call = [&](int64_t count) {
    for (int64_t i = 0; i < count; ++i) {
      if (CallStub<Object*>(vm.thread, *methods[i % 2], object.get()) != object.get()) {
        Die("a call returned another object");
      }
    }
  };
  call(100);
  const size_t before = BytesAllocated(vm);
  call(calls);
  const size_t after = BytesAllocated(vm);
  std::printf("%zu bytes before %" PRId64 " calls, and %zu after\n", before, calls, after);
  // Each collection puts one old block in quarantine.
  return before > 0 && after <= before + (64 << 10) ? 0 : 1;
}

}  // namespace
}  // namespace gangway::host

int main(int argc, char** argv) { return argc == 2 ? gangway::host::Run(std::stoll(argv[1])) : 2; }
