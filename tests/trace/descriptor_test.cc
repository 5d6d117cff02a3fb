// Programs that close, reuse or start without their descriptors.
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <string>
#include <vector>

#include "decoded_trace.h"
#include "gangway/trace.h"
#include "interference.h"

namespace gangway {
namespace {

// The parameter says whether the system refuses a thread its own table of descriptors.
class Descriptors : public TraceTest, public testing::WithParamInterface<bool> {
 protected:
  void SetUp() override {
    TraceTest::SetUp();
    interference.refuses_close_range = GetParam();
    has_own_table_ = syscall(SYS_close_range, ~0U, ~0U, 0) == 0;
    database_ = folder_ + "/users.db";
    WriteFile(database_, "the user's data");
  }
  void TearDown() override {
    interference.refuses_close_range = false;
    EXPECT_EQ(ReadFile(database_), "the user's data");
    TraceTest::TearDown();
  }

  bool has_own_table_ = false;
  std::string database_;
};
INSTANTIATE_TEST_SUITE_P(, Descriptors, testing::Bool());

TEST_P(Descriptors, ThatTheProgramClosesAndReusesAreLeftAlone) {
  const auto daemonize = [&] {
    Start();
    ASSERT_TRUE(FlushTrace());
    closefrom(3);
    std::vector<int> files;
    while (files.size() < 900) files.push_back(open(database_.c_str(), O_RDWR));
    { const ScopedTrace trace("after closefrom"); }
    const Status stopped = StopTrace();
    for (const int file : files) ASSERT_EQ(close(file), 0) << file;
    ASSERT_EQ(static_cast<bool>(stopped), has_own_table_);
    if (stopped) return;
    EXPECT_TRUE(stopped.error().message.ends_with("the program closed its descriptor"));
  };
  EXPECT_EQ(InChild(daemonize), 0);
  if (!has_own_table_) return;
  EXPECT_EQ(Decode(path_).Thread("main").slices.at(0).name, "after closefrom");
}

TEST_P(Descriptors, ThatTheProgramStartedWithoutStayFree) {
  const auto run = [&] {
    for (const int stream : {0, 1, 2}) close(stream);
    Start();
    { const ScopedTrace trace("unspoilt"); }
    ASSERT_TRUE(FlushTrace());
    for (const int stream : {0, 1, 2}) EXPECT_EQ(write(stream, "a message", 9), -1);
    EXPECT_EQ(open(database_.c_str(), O_RDWR), 0);
  };
  EXPECT_EQ(InChild(run), 0);
  EXPECT_EQ(Decode(path_).Thread("main").slices.at(0).name, "unspoilt");
}

TEST_P(Descriptors, OfTheProgramAreNotKeptOpen) {
  std::array<int, 2> ends;
  ASSERT_EQ(pipe2(ends.data(), O_NONBLOCK), 0);
  Start();
  close(ends[1]);
  char byte;
  EXPECT_EQ(read(ends[0], &byte, 1), 0) << "the pipe still has a writer";
  close(ends[0]);
}

TEST_P(Descriptors, ThatAreNamedAsTheTraceKeepWhatTheyHold) {
  const std::string log = folder_ + "/log";
  WriteFile(log, "earlier text");
  const auto run = [&] {
    dup2(open(log.c_str(), O_WRONLY | O_APPEND), STDOUT_FILENO);
    ASSERT_TRUE(StartTrace({.path = "/dev/stdout"}));
    const ScopedTrace trace("appended");
  };
  EXPECT_EQ(InChild(run), 0);
  const std::string bytes = ReadFile(log);
  ASSERT_TRUE(bytes.starts_with("earlier text"));
  WriteFile(path_, bytes.substr(12));
  EXPECT_EQ(Decode(path_).Thread("main").slices.at(0).name, "appended");
}

// As if another thread closed each file that a frame opens, and its next file got the number.
TEST_P(Descriptors, ThatChangeHandsDuringAFrameAreNeitherReadNorClosed) {
  static int users_file;
  static std::vector<int> taken_over;
  const auto run = [&] {
    users_file = open(database_.c_str(), O_RDONLY);
    Start();
    interference.after_open = [](int file) { taken_over.push_back(dup2(users_file, file)); };
    RecordEverything();
    interference.after_open = nullptr;
    EXPECT_FALSE(taken_over.empty());
    for (const int file : taken_over) EXPECT_EQ(lseek(file, 0, SEEK_CUR), 0);
  };
  EXPECT_EQ(InChild(run), 0);
}

}  // namespace
}  // namespace gangway
