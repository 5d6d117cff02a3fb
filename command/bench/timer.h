// The method of timing. Noise only adds time, and on a shared machine a short burst is likelier to
// have its core to itself, so a round's figure is that of its best burst.
#pragma once

#include <map>
#include <random>
#include <string>
#include <vector>

#include "loop.h"

namespace gangway::bench {

// Nanoseconds a call, one for each round, by names such as `NativeDowncallStaticFast6/stub`.
using Samples = std::map<std::string, std::vector<double>>;

double NanosecondsEach(const Loop& loop, size_t count);

class Timer {
 public:
  void Add(const std::string& name, const Loop& loop);

  // The loops take turns for that long, and at least once, in a random order so that drift touches
  // all alike.
  void RunRound(double seconds, Samples& samples);

 private:
  struct Subject {
    double Burst(size_t stack_shift);

    std::string name;
    Loop loop;
    size_t count = 100;
  };

  std::vector<Subject> subjects_;
  std::minstd_rand random_;
};

}  // namespace gangway::bench
