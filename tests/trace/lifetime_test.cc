// Threads that are cancelled, and processes that fork, exit, take signals and unload libraries.
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

#include "decoded_trace.h"
#include "gangway/trace.h"
#include "interference.h"

namespace gangway {
namespace {

using Lifetime = TraceTest;

thread_local int allocations_to_go = -1;
void (*at_that_allocation)();

// Runs a whole trace, and calls `act` inside this thread's nth allocation. False if there is none.
bool InterruptTrace(const std::string& path, int n, void (*act)()) {
  setenv("GANGWAY_TRACE", path.c_str(), 1);
  at_that_allocation = act;
  allocations_to_go = n;
  interference.may_allocate = [] {
    if (allocations_to_go-- == 0) at_that_allocation();
    return true;
  };
  StartTraceFromEnvironment();
  RecordEverything();
  const bool stopped = FlushTrace() && StopTrace();
  interference.may_allocate = nullptr;
  EXPECT_TRUE(stopped);
  return allocations_to_go < 0;
}

constexpr int kNotInterrupted = 9;
constexpr int kMostAllocations = 40;

// Runs a child for each n, all at once. `run` returns whether it was interrupted.
template <typename Run>
void ForEachAllocation(int status, Run run) {
  std::vector<pid_t> children(kMostAllocations);
  for (int n = 0; n < kMostAllocations; ++n) {
    children[n] = StartChild([&] {
      if (!run(n)) std::exit(kNotInterrupted);
    });
  }
  for (int n = 0; n < kMostAllocations; ++n) {
    const int ended = AwaitChild(children[n]);
    const bool may_be_interrupted = n + 1 < kMostAllocations;
    EXPECT_TRUE(ended == status ? may_be_interrupted : ended == kNotInterrupted && n > 10)
        << "allocation " << n << ", status " << ended;
  }
}

TEST_F(Lifetime, ACancellationWaitsUntilTracingHasReturned) {
  static bool got_through;
  const auto cancelled = [](void* path) -> void* {
    const TraceOptions options = {.path = static_cast<const char*>(path)};
    pthread_cancel(pthread_self());
    const bool started = static_cast<bool>(StartTrace(options));
    {
      TraceFrame frame("frame", {});
      frame.Await(TraceThreadId());
      frame.Arrive({TraceThreadId(), "self", TraceNow()});
    }
    got_through = started && FlushTrace() && StopTrace();
    pthread_testcancel();
    return nullptr;
  };
  const auto run = [&] {
    pthread_t thread;
    void* result = nullptr;
    ASSERT_EQ(pthread_create(&thread, nullptr, cancelled, path_.data()), 0);
    pthread_join(thread, &result);
    EXPECT_TRUE(got_through);
    EXPECT_EQ(result, PTHREAD_CANCELED);
  };
  ASSERT_EQ(InChild(run), 0);
  EXPECT_EQ(Decode(path_).frames.size(), 1U);
}

TEST_F(Lifetime, ASignalHandlerMayExitFromAnywhere) {
  ForEachAllocation(3, [&](int n) {
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
    std::signal(SIGUSR1, [](int) { std::exit(3); });
    return InterruptTrace(path_ + std::to_string(n), n, [] { std::raise(SIGUSR1); });
  });
}

void ForkFromAnotherThread(void (*in_child)()) {
  std::thread([&] { EXPECT_EQ(InChild(in_child), 0); }).join();
}

TEST_F(Lifetime, AForkFindsNoLockHeld) {
  ForEachAllocation(0, [&](int n) {
    return InterruptTrace(path_ + std::to_string(n), n, [] {
      ForkFromAnotherThread([] {
        StartTraceFromEnvironment();
        RecordEverything();
        EXPECT_TRUE(!IsTracing() && FlushTrace() && StopTrace());
      });
    });
  });
}

TEST_F(Lifetime, TheChildOfAForkCanStartATraceOfItsOwn) {
  static std::string childs_path;
  ForEachAllocation(0, [&](int n) {
    childs_path = path_ + std::to_string(n) + ".child";
    return InterruptTrace(path_ + std::to_string(n), n, [] {
      ForkFromAnotherThread([] {
        ASSERT_TRUE(StartTrace({.path = childs_path}));
        RecordEverything();
      });
    });
  });
  for (const char* n : {"0", "10"}) EXPECT_EQ(Decode(path_ + n + ".child").frames.size(), 1U);
}

TEST_F(Lifetime, AnExitGivesUpOnAFileThatHasStalled) {
  ASSERT_EQ(mkfifo(path_.c_str(), 0600), 0);
  const int reader = open(path_.c_str(), O_RDONLY | O_NONBLOCK);
  const std::string messages = folder_ + "/messages";
  const auto run = [&] {
    dup2(open(messages.c_str(), O_WRONLY | O_CREAT, 0600), STDERR_FILENO);
    // As a static destructor would, after the trace's own exit handler.
    std::atexit([] { static_cast<void>(StopTrace()); });
    Start();
    const std::string name(1000, 'x');
    for (int i = 0; i < 500; ++i) const ScopedTrace trace(name);
    std::thread([] { static_cast<void>(FlushTrace()); }).detach();
    std::exit(3);
  };
  EXPECT_EQ(InChild(run), 3);
  EXPECT_EQ(ReadFile(messages), "gangway: cannot write the trace '" + path_ +
                                    "': it has stalled, and the program is exiting\n");
  close(reader);
}

// The child's first thread is a plain one, so that ending it unwinds none of the test's frames.
TEST_F(Lifetime, AProgramEndsWithItsLastThread) {
  const std::string output = folder_ + "/output";
  pid_t child = 0;
  std::thread([&] {
    child = StartChild([&] {
      std::fputs("buffered", std::fopen(output.c_str(), "w"));
      Start();
      std::thread([] {
        usleep(200'000);
        RecordEverything();
      }).detach();
      pthread_exit(nullptr);
    });
  }).join();
  ASSERT_EQ(AwaitChild(child), 0);
  EXPECT_EQ(ReadFile(output), "buffered");
  EXPECT_EQ(Decode(path_).frames.size(), 1U);
}

TEST_F(Lifetime, TheProgramKeepsItsSignals) {
  const auto run = [&] {
    Start();
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, SIGUSR1);
    sigset_t before;
    pthread_sigmask(SIG_BLOCK, &one, &before);
    EXPECT_FALSE(sigismember(&before, SIGUSR1));
    kill(getpid(), SIGUSR1);  // It ends the process if any thread takes it.
    ASSERT_TRUE(FlushTrace());
    EXPECT_EQ(sigwaitinfo(&one, nullptr), SIGUSR1);
  };
  EXPECT_EQ(InChild(run), 0);
}

TEST_F(Lifetime, AThreadOutlivesALibraryThatTracedIt) {
  const char* plugin = std::getenv("TRACING_PLUGIN");
  const auto use_plugin = [&] {
    void* library = dlopen(plugin, RTLD_NOW);
    ASSERT_NE(library, nullptr) << dlerror();
    ASSERT_TRUE(reinterpret_cast<bool (*)(const char*)>(dlsym(library, "Trace"))(path_.c_str()));
    dlclose(library);
    EXPECT_EQ(dlopen(plugin, RTLD_NOW | RTLD_NOLOAD), nullptr);
  };
  ASSERT_EQ(InChild([&] { std::thread(use_plugin).join(); }), 0);
  EXPECT_EQ(Decode(path_).Thread("plugged in").slices.size(), 1U);
}

}  // namespace
}  // namespace gangway
