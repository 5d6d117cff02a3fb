// Starting, stopping and exiting, and files that cannot be written.
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <thread>

#include "decoded_trace.h"
#include "gangway/trace.h"

namespace gangway {
namespace {

using Session = TraceTest;
using Names = std::vector<std::string>;
using testing::ExitedWithCode;

std::string Message(const Status& status) { return status ? "" : status.error().message; }

[[noreturn]] void RunWithVariables(const std::string& path, const char* calls) {
  setenv("GANGWAY_TRACE", path.c_str(), 1);
  setenv("GANGWAY_TRACE_CALLS", calls, 1);
  StartTraceFromEnvironment();
  StartTraceFromEnvironment();
  { const ScopedTrace trace("work"); }
  std::exit(IsTracingNativeCalls() ? 2 : IsTracing() ? 1 : 0);
}

TEST_F(Session, StartsFromTheEnvironment) {
  EXPECT_EXIT(RunWithVariables("", "1"), ExitedWithCode(0), "^$");
  EXPECT_EXIT(RunWithVariables(path_, "1"), ExitedWithCode(2), "^$");
  EXPECT_EXIT(RunWithVariables(path_, "yes"), ExitedWithCode(1), "'yes', not 0 or 1");
  EXPECT_EXIT(RunWithVariables(path_, "0"), ExitedWithCode(1), "^$");
  EXPECT_EQ(Decode(path_).Thread("main").Paths(), Names{"work"});
}

TEST_F(Session, ReportsAFileFromTheEnvironmentOnceAndGoesOn) {
  EXPECT_EXIT(RunWithVariables(folder_ + "/no/such", ""), ExitedWithCode(0),
              "^gangway: cannot write the trace '[^']*': No such file or directory\n$");
  EXPECT_EXIT(RunWithVariables("/dev/full", ""), ExitedWithCode(1),
              "^gangway: cannot write the trace '/dev/full': No space left on device\n$");
}

// This kind of lock stands in a trace's way as another process's would.
TEST_F(Session, SharesADeviceWithOthersWhoTraceToIt) {
  const int other = open("/dev/null", O_RDONLY);
  struct flock whole = {.l_type = F_RDLCK};
  ASSERT_EQ(fcntl(other, F_OFD_SETLK, &whole), 0);
  EXPECT_EQ(Message(StartTrace({.path = "/dev/null"})), "");
  EXPECT_EQ(Message(StopTrace()), "");
  close(other);
}

TEST_F(Session, IsWholeAfterAnExitWithThreadsStillRecording) {
  const auto run = [&] {
    Start();
    static std::atomic<bool> recording = false;
    std::thread([] {
      SetTraceThreadName("busy");
      for (const ScopedTrace loop("loop");; recording = true) {
        const ScopedTrace step("step");
        usleep(100);
      }
    }).detach();
    while (!recording) std::this_thread::yield();
    const ScopedTrace trace("exiting");
    std::exit(0);
  };
  EXPECT_EXIT(run(), ExitedWithCode(0), "^$");
  const DecodedTrace trace = Decode(path_);
  EXPECT_EQ(trace.Thread("main").Paths(), Names{"exiting"});
  EXPECT_EQ(trace.Thread("busy").slices.at(1).path, "loop/step");
}

TEST_F(Session, RefusesWhatItCannotDo) {
  const std::string pipe = folder_ + "/pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  EXPECT_EQ(Message(StartTrace({.path = folder_})),
            "cannot write the trace '" + folder_ + "': Is a directory");
  EXPECT_EQ(Message(StartTrace({})), "cannot write the trace '': No such file or directory");
  EXPECT_FALSE(StartTrace({.path = pipe})) << "it has no reader";
  EXPECT_FALSE(StartTrace({.path = path_ + std::string("\0x", 2)}));
  EXPECT_FALSE(StartTrace({.path = path_, .buffer_bytes = (16 << 10) - 1}));
  EXPECT_FALSE(StartTrace({.path = path_, .buffer_bytes = (1 << 30) + 1}));
  EXPECT_FALSE(IsTracing());
  EXPECT_TRUE(FlushTrace());

  WriteFile(path_, std::string(10'000, 'x'));
  Start();
  { const ScopedTrace trace("kept"); }
  EXPECT_EQ(Message(StartTrace({.path = path_})), "a trace is already running");
  EXPECT_EQ(StopAndDecode().Thread("main").Paths(), Names{"kept"});
}

TEST_F(Session, OutlivesAPipeThatCloses) {
  ASSERT_EQ(mkfifo(path_.c_str(), 0600), 0);
  const int reader = open(path_.c_str(), O_RDONLY | O_NONBLOCK);
  Start();
  close(reader);
  { const ScopedTrace trace("unread"); }
  const std::string message = "cannot write the trace '" + path_ + "': Broken pipe";
  EXPECT_EQ(Message(FlushTrace()), message);
  { const ScopedTrace trace("after the failure"); }
  EXPECT_EQ(Message(StopTrace()), message);
}

TEST_F(Session, OutlivesALimitOnFileSize) {
  const auto run = [&] {
    const rlimit limit{1000, 1000};
    setrlimit(RLIMIT_FSIZE, &limit);
    Start();
    for (int i = 0; i < 100; ++i) const ScopedTrace trace("slice");
    std::exit(0);
  };
  EXPECT_EXIT(run(), ExitedWithCode(0), "File too large");
}

TEST_F(Session, IsNotSpoiledByAChildProcess) {
  Start();
  {
    const ScopedTrace trace("fork");
    ASSERT_TRUE(FlushTrace());
    const pid_t child = fork();
    if (child == 0) {
      {
        const ScopedTrace in_child("child");
      }
      const bool refused = Message(StartTrace({.path = path_})).ends_with("is tracing to it");
      _exit(refused && !IsTracing() && StopTrace() ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
  EXPECT_EQ(StopAndDecode().Thread("main").Paths(), Names{"fork"});
}

}  // namespace
}  // namespace gangway
