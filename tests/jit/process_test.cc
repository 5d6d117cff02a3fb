// The cache in a program that closes descriptors, forks, cancels threads and exits.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <pthread.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "cache_fixture.h"
#include "process_fixture.h"
#include "spy.h"

namespace gangway::test {
namespace {

constexpr int kSomeDescriptors = 64;

// Each kind of memory, and each file that a cache writes.
const std::array<std::pair<CodeCacheOptions, Spy>, 3> kSetups = {{
    {{.limit = 256 * kKiB}, {}},
    {{.limit = 256 * kKiB}, {.refuses_second_views = true, .refuses_temporary_files = true}},
    {{.limit = 256 * kKiB, .gdb = true, .perf_map = true}, {}},
}};

void InChildWithEachSetup(const std::function<bool(const CodeCacheOptions&)>& body) {
  for (const auto& setup : kSetups) {
    EXPECT_TRUE(InChild([&] {
      ThisThreadsSpy() = setup.second;
      const bool right = body(setup.first);
      RemovePerfFiles();
      return right;
    })) << "setup "
        << &setup - kSetups.data();
  }
}

bool GrowAndRecycle(CodeCache& cache) {
  for (int i = 0; i < 8; ++i) {
    if (ValueOf(Must(InstallConstant(cache, i, 100 * kKiB))) != i) return false;
  }
  return true;
}

int CountOpenDescriptors() {
  int count = 0;
  for (int i = 0; i < kSomeDescriptors; ++i) count += fcntl(i, F_GETFD) >= 0 ? 1 : 0;
  return count;
}

TEST(Descriptors, NoneIsHeld) {
  InChildWithEachSetup([](const CodeCacheOptions& options) {
    const int before = CountOpenDescriptors();
    CodeCache cache = Must(CodeCache::Create(options));
    return GrowAndRecycle(cache) && CountOpenDescriptors() == before;
  });
}

TEST(Descriptors, AFileThatTakesEveryNumberIsLeftAlone) {
  InChildWithEachSetup([](const CodeCacheOptions& options) {
    const std::string text(256 * kKiB, 'D');
    std::FILE* file = std::tmpfile();
    const int original = fcntl(fileno(file), F_DUPFD, kSomeDescriptors);
    bool right = write(original, text.data(), text.size()) == static_cast<ssize_t>(text.size());
    {
      CodeCache cache = Must(CodeCache::Create(options));
      for (int i = STDERR_FILENO + 1; i < kSomeDescriptors; ++i) dup2(original, i);
      right &= GrowAndRecycle(cache);
    }
    std::string after(text.size() + 1, '\0');
    after.resize(pread(original, after.data(), after.size(), 0));
    return right && after == text && CountOpenDescriptors() == kSomeDescriptors;
  });
}

TEST(Descriptors, MessagesToClosedStreamsReachNothing) {
  InChildWithEachSetup([](const CodeCacheOptions& options) {
    for (int i = 0; i <= STDERR_FILENO; ++i) close(i);
    CodeCache cache = Must(CodeCache::Create(options));
    const Code stub = Must(cache.Stub(Host(), NthShape(0)));
    bool right = GrowAndRecycle(cache) && ThisThreadsSpy().files_as_streams == 0;
    for (int i = 0; i <= STDERR_FILENO; ++i) right &= write(i, "a library's message", 19) < 0;
    return right && CallStub(stub, 2, 3) == 5 && open("/dev/null", O_RDONLY) == 0;
  });
}

TEST(Fork, EachProcessHasItsOwnCode) {
  for (const bool gdb : {false, true}) {
    CodeCache cache = Must(CodeCache::Create({.limit = 8 * kKiB, .gdb = gdb}));
    Code for_parent = Must(InstallConstant(cache, 1, kKiB));
    Code for_child = Must(InstallConstant(cache, 2, kKiB));
    EXPECT_TRUE(Fork(
        [&] {
          for_child = {};
          EXPECT_TRUE(Churn(cache, 3));
        },
        [&] {
          for_parent = {};
          return ValueOf(for_child) == 2 && Churn(cache, 4);
        }));
    EXPECT_EQ(ValueOf(for_parent), 1);
  }
}

TEST(Fork, WithNoMemoryToSpareCostsNeitherProcessItsCache) {
  CodeCache cache = Must(CodeCache::Create({.limit = 8 * kKiB}));
  Code whole = Must(InstallConstant(cache, 1, 8 * kKiB));
  const auto go_on = [&](int value) {
    const bool ran = ValueOf(whole) == 1;
    whole = {};
    const bool was_refused = !InstallConstant(cache, value);
    ThisThreadsSpy() = {};
    return ran && was_refused && ValueOf(Must(InstallConstant(cache, value, 8 * kKiB))) == value;
  };
  ThisThreadsSpy() = {.refuses_memory_files = true, .refuses_pages = true};
  EXPECT_TRUE(Fork([&] { EXPECT_TRUE(go_on(2)); }, [&] { return go_on(3); }));
}

// qemu can itself be caught with a lock held, by a fork while another thread opens a file.
#if defined(__x86_64__) || defined(__i386__)
int ThrowFirst(void*, void*, int a, int) { throw a; }

bool CatchesThroughANewStub(CodeCache& cache) {
  try {
    CallStub(Must(cache.Stub(Host(), NthShape(77))), 4, 0, {.native = ThrowFirst});
  } catch (int thrown) {
    return thrown == 4;
  }
  return false;
}

TEST(Unsanitized, AChildThatRanNoForkHandlersCannotChangeItsParentsCode) {
  CodeCache cache = Must(CodeCache::Create({.limit = 8 * kKiB}));
  Code code = Must(InstallConstant(cache, 1, kKiB));
  const std::vector<uint8_t> before(code.bytes().begin(), code.bytes().end());
  const pid_t child = _Fork();
  if (child == 0) {
    signal(SIGSEGV, _exit);
    code = {};
    _exit(0);
  }
  ASSERT_EQ(waitpid(child, nullptr, 0), child);
  EXPECT_TRUE(std::ranges::equal(code.bytes(), before));
}

// A sanitizer's allocator may itself be locked in the child.
TEST(Unsanitized, AForkFindsNoLockHeldByOtherThreads) {
  CodeCache cache = Must(CodeCache::Create({.limit = 16 * kKiB, .gdb = true}));
  Must(cache.Stub(Host(), NthShape(0)));
  std::atomic<bool> done = false;
  InThreads(3, [&](int index) {
    for (int i = 0; index == 0 && i < 10; ++i) {
      EXPECT_TRUE(InChild([&] {
        CodeCache own = Must(CodeCache::Create({.limit = 4 * kKiB, .gdb = true}));
        return CatchesThroughANewStub(cache) && CatchesThroughANewStub(own);
      }));
    }
    if (index == 0) done = true;
    while (!done && index == 1) Must(InstallConstant(cache, 1, 600));
    while (!done && index == 2) Must(CodeCache::Create({.limit = 4 * kKiB}));
  });
}

// The program's handler is registered before its first cache is made.
TEST(Unsanitized, AProgramMayUseACacheUnderALockThatItsForkHandlerTakes) {
  EXPECT_TRUE(InChild([] {
    static std::mutex own_lock;
    static std::atomic<bool> is_forking = false;
    constexpr auto kUnlock = [] { own_lock.unlock(); };
    pthread_atfork([] { is_forking = true, own_lock.lock(); }, kUnlock, kUnlock);
    CodeCache cache = Must(CodeCache::Create());
    std::unique_lock held(own_lock);
    bool forked = false;
    std::thread forker([&] { forked = InChild([] { return true; }); });
    while (!is_forking) std::this_thread::yield();
    cache = Must(CodeCache::Create());
    const bool installed = ValueOf(Must(InstallConstant(cache, 1))) == 1;
    held.unlock();
    forker.join();
    return installed && forked;
  }));
}
#endif

void* RunFunction(void* function) {
  (*static_cast<std::function<void()>*>(function))();
  return nullptr;
}

bool EndsCancelled(std::function<void()> body) {
  pthread_t thread{};
  void* result = nullptr;
  return pthread_create(&thread, nullptr, RunFunction, &body) == 0 &&
         pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED;
}

TEST(Unsanitized, ACancellationWaitsUntilTheCacheHasReturned) {
  InChildWithEachSetup([](const CodeCacheOptions& options) {
    bool finished = false;
    const Spy spy = ThisThreadsSpy();
    const bool cancelled = EndsCancelled([&] {
      ThisThreadsSpy() = spy;
      pthread_cancel(pthread_self());
      {
        CodeCache cache = Must(CodeCache::Create(options));
        Must(cache.Stub(Host(), NthShape(0)));
        finished = GrowAndRecycle(cache);
      }
      pthread_testcancel();
    });
    return cancelled && finished;
  });
}

// glibc passes a cancellation point for about one temporary name in twenty.
TEST(Unsanitized, ACancellationWaitsForEveryTemporaryName) {
  EXPECT_TRUE(InChild([] {
    constexpr int kCaches = 200;
    int finished = 0;
    const bool cancelled = EndsCancelled([&] {
      pthread_cancel(pthread_self());
      for (; finished < kCaches; ++finished) {
        CodeCache cache = Must(CodeCache::Create({.limit = 4 * kKiB, .perf_map = true}));
        Must(InstallConstant(cache, 1));
      }
      pthread_testcancel();
    });
    RemovePerfFiles();
    return cancelled && finished == kCaches;
  }));
}

TEST(Unsanitized, AThreadThatIsCancelledInAWriterOrANativeLeavesNothingBehind) {
  CodeCache cache = Must(CodeCache::Create());
  static constexpr auto kCancel = [] { pthread_cancel(pthread_self()), pthread_testcancel(); };
  EXPECT_TRUE(EndsCancelled(
      [&] { Must(cache.Install({.size = 8}, [](auto, auto) { return kCancel(), Status(); })); }));
  EXPECT_TRUE(EndsCancelled([&] {
    CallStub(Must(cache.Stub(Host(), NthShape(0))), 1, 2,
             {.native = +[](void*, void*, int, int) { return kCancel(), 0; }});
  }));
  EXPECT_EQ(cache.Trim(), 1U);
  EXPECT_EQ(cache.statistics().functions, 0U);
}

// The exit destroys the cache, from within its own writer, while another thread runs its code.
TEST(Unsanitized, AnExitKeepsItsStatus) {
  std::fflush(nullptr);
  const int status =
      StatusOfChild([] {},
                    [] {
                      static CodeCache cache = Must(CodeCache::Create());
                      std::thread([stub = Must(cache.Stub(Host(), NthShape(0)))] {
                        while (CallStub(stub, 1, 2) == 3) std::this_thread::yield();
                        std::abort();
                      }).detach();
                      Must(cache.Install({.size = 8}, [](auto, auto) -> Status { std::exit(3); }));
                      return 1;
                    });
  EXPECT_EQ(status, 3);
}

}  // namespace
}  // namespace gangway::test
