// Scenarios for tools_test.py. The functions that the tools should show have C names.
#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <ctime>
#include <stdexcept>
#include <string>
#include <string_view>

#include <gangway/code_cache.h>
#include <gangway/profile.h>

namespace {

using gangway::Code;
using gangway::CodeCache;
using gangway::Generator;
using GuestNative = int(void* env, void* type, int a);

Generator HostGenerator(bool frame_records = false) {
  gangway::Profile profile = *gangway::BundledProfile("host");
  profile.policy.frame_records = frame_records;
  return *Generator::Create(profile, gangway::kHostTarget);
}

// The natives ignore all but the first argument.
Code NthStub(CodeCache& cache, const Generator& generator, int number) {
  const std::string descriptor = "(I" + std::string(number, 'J') + ")I";
  return *cache.Stub(generator, *gangway::Shape::Of(descriptor, {.is_static = true}));
}

}  // namespace

extern "C" {

int Increment(void*, void*, int a) { return a + 1; }
int Throw(void*, void*, int a) { throw a; }

int Spin(void*, void*, int a) {
  for (volatile int i = 0; i < 100;) i = i + 1;
  return a + 1;
}

// A zeroed thread has no flags up, so a stub never leaves its fast path.
int StubCaller(uintptr_t stub, GuestNative* native, int count) {
  std::array<void*, 32> thread{};
  const std::array<void*, 3> method = {nullptr, reinterpret_cast<void*>(native)};
  int sum = 0;
  for (int i = 0; i < count; ++i) {
    sum = reinterpret_cast<int (*)(void*, const void*, int)>(stub)(&thread, &method, sum);
  }
  return sum;
}

// The cache is so small that later stubs go where earlier ones were.
void ThrowThroughStubs(const long* lock_count) {
  CodeCache cache = *CodeCache::Create({.limit = 4096});
  const Generator generator = HostGenerator();
  int caught = 0;
  long locks = 0;
  for (int i = 0; i < 60; ++i) {
    const Code stub = NthStub(cache, generator, i % 30);
    if (StubCaller(stub.entry(), Increment, 3) != 3) throw std::runtime_error("a wrong sum");
    const long before = *lock_count;
    try {
      StubCaller(stub.entry(), Throw, 1);
    } catch (int) {
      ++caught;
    }
    locks += *lock_count - before;
  }
  Dl_info unwinder = {.dli_fname = "the program"};
  if (void* raise = dlsym(RTLD_DEFAULT, "_Unwind_RaiseException")) dladdr(raise, &unwinder);
  std::printf("%d caught, %ld locks, by %s\n", caught, locks, unwinder.dli_fname);
}

// The second stub shares its page with the first, in which gdb has a breakpoint by then.
void RunUnderGdb() {
  CodeCache cache = *CodeCache::Create({.gdb = true});
  const Generator generator = HostGenerator();
  const Code first = NthStub(cache, generator, 0);
  const Code second = NthStub(cache, generator, 1);
  const int sum = StubCaller(first.entry(), Increment, 1);
  std::printf("sum %d\n", sum + StubCaller(second.entry(), Increment, 2));
}

void RunUnderPerf(const Generator& generator) {
  CodeCache cache = *CodeCache::Create({.perf_map = true});
  const Code stub = NthStub(cache, generator, 0);
  const Code neighbour = NthStub(cache, generator, 1);
  for (const std::clock_t start = std::clock(); std::clock() - start < CLOCKS_PER_SEC / 4;) {
    StubCaller(stub.entry(), Increment, 100'000);
    StubCaller(stub.entry(), Spin, 5'000);
  }
  std::printf("process %d\n", getpid());
}

void RunGuest(const char* name, const long* lock_count) {
  const std::string_view scenario = name;
  if (scenario == "throw") return ThrowThroughStubs(lock_count);
  if (scenario == "gdb") return RunUnderGdb();
  if (scenario == "perf") return RunUnderPerf(HostGenerator());
  if (scenario == "perf_records") return RunUnderPerf(HostGenerator(/*frame_records=*/true));
  throw std::invalid_argument("no such scenario");
}
}
