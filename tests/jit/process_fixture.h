#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <functional>
#include <string>

namespace gangway::test {

// Runs `in_child` once `in_parent` has finished, and returns its exit status, or -1.
inline int StatusOfChild(const std::function<void()>& in_parent,
                         const std::function<int()>& in_child) {
  std::array<int, 2> gate{};
  if (pipe(gate.data()) != 0) return -1;
  const pid_t child = fork();
  if (child == 0) {
    alarm(120);  // A child that hangs must not outlive the test.
    close(gate[1]);
    char byte = 0;
    _exit(read(gate[0], &byte, 1) == 0 ? in_child() : 1);
  }
  in_parent();
  for (const int end : gate) close(end);
  int status = -1;
  return waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

inline bool Fork(const std::function<void()>& in_parent, const std::function<bool()>& in_child) {
  return StatusOfChild(in_parent, [&] { return in_child() ? 0 : 1; }) == 0;
}

inline bool InChild(const std::function<bool()>& body) {
  return Fork([] {}, body);
}

// What the `perf_map` option has made for this process.
inline void RemovePerfFiles() {
  const std::string process = std::to_string(getpid());
  std::filesystem::remove("/tmp/perf-" + process + ".map");
  for (const auto& entry : std::filesystem::directory_iterator("/tmp")) {
    if (entry.path().string().starts_with("/tmp/gangway-perf-" + process + "-")) {
      std::filesystem::remove_all(entry.path());
    }
  }
}

}  // namespace gangway::test
