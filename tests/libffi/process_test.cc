// Threads, forks and memory.
#include <gtest/gtest.h>
#include <malloc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <fstream>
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
                cif.bytes != call.cif.bytes;  // The same table.
  }
  EXPECT_EQ(failures, 0);
  EXPECT_EQ(HeapInUse(), before);
}

TEST(Process, EverNewSignaturesTakeBoundedMemory) {
  const bool is_bounded = HoldsInAChild([] {
    Call call(Adapter(), std::string(401, 'i')), narrow(Adapter(), "h");
    std::vector<int> values(400, 2);
    std::vector<void*> pointers;
    pointers.reserve(values.size());
    for (int& value : values) pointers.push_back(&value);
    values[0] = 9;
    const size_t before = HeapInUse();
    // Kept, their tables would take over 30 MiB.
    for (int variety = 0; variety < (sizeof(void*) == 8 ? 2000 : 4000); ++variety) {
      for (int bit = 0; bit < 12; ++bit) {
        call.arguments[2 + bit] = (variety >> bit) % 2 == 0 ? call.result : narrow.result;
      }
      ffi_sarg result = 0;
      if (call.Prepare() != FFI_OK) return false;
      FFI(Adapter(), call)(&call.cif, FFI_FN(Subtract), &result, pointers.data());
      if (result != 7) return false;
    }
    return HeapInUse() < before + (17 << 20) && RoundTrips(1023);
  });
  EXPECT_TRUE(is_bounded);
}

#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
// The pages that a million closures add, once each has been called.
long PagesOfClosures(const Library& library) {
  const auto resident = [] {
    long size = 0, pages = 0;
    std::ifstream("/proc/self/statm") >> size >> pages;
    return pages;
  };
  Call call(library, "iii");
  EXPECT_EQ(call.Prepare(), FFI_OK);
  const auto allocate = FFI(library, closure_alloc);
  const auto prepare = FFI(library, prep_closure_loc);
  static int added = 10;
  std::vector<void*> closures(1'000'000), code(closures.size());
  const long before = resident();
  for (size_t i = 0; i < closures.size(); ++i) {
    closures[i] = allocate(sizeof(ffi_closure), &code[i]);
    prepare(static_cast<ffi_closure*>(closures[i]), &call.cif, SubtractAndAdd, &added, code[i]);
  }
  size_t right = 0;
  for (void* each : code) right += reinterpret_cast<int (*)(int, int)>(each)(3, 1) == 12;
  EXPECT_EQ(right, closures.size());
  return resident() - before;
}

TEST(Process, AClosureTakesAtMostTwiceLibffisMemory) {
  EXPECT_TRUE(HoldsInAChild([] {
    const long ours = PagesOfClosures(Adapter()), theirs = PagesOfClosures(Libffi());
    std::fprintf(stderr, "%ld pages, and %ld on libffi\n", ours, theirs);
    return !HasFailure() && ours <= 2 * theirs;
  }));
}
#endif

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
