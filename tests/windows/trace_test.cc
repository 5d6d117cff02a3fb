// What tracing asks of the system. The tests on Linux have the rest.
#include "windows_test.h"

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <thread>

#include "this_thread.h"

namespace gangway {
namespace {

const std::filesystem::path kTracePath = u8"trace-\u00e9\u4e16.pftrace";

std::string TracePathInUtf8() {
  const std::u8string text = kTracePath.u8string();
  return {text.begin(), text.end()};
}

TEST(Trace, HasTheSlicesOfThreadsThatHaveEnded) {
  const Status started = StartTrace({.path = TracePathInUtf8()});
  ASSERT_TRUE(started) << started.error().message;
  std::thread([] {
    SetTraceThreadName("a worker");
    const ScopedTrace slice("on a worker");
  }).join();
  { const ScopedTrace slice("on the first thread"); }
  EXPECT_TRUE(FlushTrace());
  EXPECT_TRUE(StopTrace());
  const std::string bytes =
      (std::ostringstream() << std::ifstream(kTracePath, std::ios::binary).rdbuf()).str();
  for (const char* text : {"a worker", "on a worker", "on the first thread", "windows_test.exe"}) {
    EXPECT_NE(bytes.find(text), bytes.npos) << text;
  }
  std::filesystem::remove(kTracePath);
}

TEST(Trace, SaysWhyItsFileCannotBeWritten) {
  EXPECT_EQ(StartTrace({.path = "no folder/trace"}).error().code, ErrorCode::kNotFound);
}

TEST(Trace, AThreadOfTheSystemsOwnSaysFarewell) {
  bool has_run = false;
  os::ThreadFarewell farewell = {[](void* flag) { *static_cast<bool*>(flag) = true; }, &has_run};
  const auto run = [](void* opaque) -> DWORD {
    os::SetThreadFarewell(*static_cast<os::ThreadFarewell*>(opaque));
    return 0;
  };
  const HANDLE thread = CreateThread(nullptr, 0, run, &farewell, 0, nullptr);
  WaitForSingleObject(thread, INFINITE);
  CloseHandle(thread);
  EXPECT_TRUE(has_run);
}

}  // namespace
}  // namespace gangway
