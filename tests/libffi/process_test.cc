// Threads, forks and memory.
#include <gtest/gtest.h>
#include <malloc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <set>
#include <thread>

#include "library.h"

namespace {

// Makes and calls a closure whose signature depends on `variety`.
bool RoundTrips(int variety) {
  std::string types = "iii";
  for (int bits = variety; bits != 0; bits /= 2) types += bits % 2 == 0 ? 'I' : 'H';
  Call call(Adapter(), types);
  if (call.Prepare() != FFI_OK) return false;
  const Closure closure(Adapter(), call.cif, SubtractAndAdd, &variety);
  return call.Run<ffi_sarg>(closure.As(), 9, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0) == variety + 7;
}

TEST(Process, ThreadsShareNewSignatures) {
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([] {
      for (int variety = 0; variety < 200; ++variety) EXPECT_TRUE(RoundTrips(variety));
    });
  }
}

TEST(Process, BothSidesOfAForkGoOn) {
  Call call(Adapter(), "iii");
  ASSERT_EQ(call.Prepare(), FFI_OK);
  int added = 10;
  const Closure before(Adapter(), call.cif, SubtractAndAdd, &added);
  std::atomic<bool> is_done = false;
  std::thread busy([&] {
    while (!is_done) const Closure closure(Adapter(), call.cif, SubtractAndAdd, &added);
  });
  for (int i = 0; i < 10; ++i) {
    const pid_t child = fork();
    if (child == 0) _exit(RoundTrips(512 + i) && before.As<int(int, int)>()(3, 1) == 12 ? 0 : 1);
    EXPECT_TRUE(RoundTrips(768 + i));
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
  is_done = true;
  busy.join();
}

size_t HeapInUse() { return mallinfo2().uordblks + mallinfo2().hblkhd; }

#if defined(__arm__) || defined(__aarch64__)
constexpr int kPreparations = 100'000;  // These are emulated.
#else
constexpr int kPreparations = 10'000'000;
#endif

TEST(Process, PreparingAgainTakesNoMemory) {
  Call call(Adapter(), "v");
  ASSERT_EQ(call.Prepare(), FFI_OK);
  const auto prepare = FFI(Adapter(), prep_cif);
  const size_t before = HeapInUse();
  int failures = 0;
  for (int i = 0; i < kPreparations; ++i) {
    ffi_cif cif;
    failures += prepare(&cif, FFI_DEFAULT_ABI, 0, call.result, nullptr) != FFI_OK ||
                cif.bytes != call.cif.bytes;  // The same stub.
  }
  EXPECT_EQ(failures, 0);
  EXPECT_EQ(HeapInUse(), before);
}

TEST(Process, FreedTypesAndClosuresLeaveNothing) {
  std::set<void (*)()> addresses;
  const size_t before = HeapInUse();
  for (int i = 0; i < 5000; ++i) {
    Call call(Adapter(), "{id}{f{p}}");
    ASSERT_EQ(call.Prepare(), FFI_OK);
    addresses.insert(Closure(Adapter(), call.cif, SubtractAndAdd, nullptr).As());
  }
  EXPECT_LT(addresses.size(), 2000U);
  addresses.clear();
  EXPECT_LT(HeapInUse(), before + 150'000);
}

}  // namespace
