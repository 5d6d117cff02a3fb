#include "timer.h"

#include <algorithm>
#include <chrono>
#include <limits>
#include <numeric>

namespace gangway::bench {

double NanosecondsEach(const Loop& loop, size_t count) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  loop(count);
  const std::chrono::duration<double, std::nano> elapsed = Clock::now() - start;
  return std::max(elapsed.count(), 1.0) / static_cast<double>(count);
}

// A burst grows to its length, and an interruption cannot shorten the next.
double Timer::Subject::Burst() {
  const double each = NanosecondsEach(loop, count);
  const double wanted = std::min(kBurstSeconds * 1e9 / each, 100.0 * static_cast<double>(count));
  count = std::max(count, static_cast<size_t>(wanted));
  return each;
}

void Timer::Add(const std::string& name, const Loop& loop) {
  constexpr int kWarmUpBursts = 4;
  Subject& subject = subjects_.emplace_back(Subject{name, loop});
  for (int i = 0; i < kWarmUpBursts; ++i) subject.Burst();
}

void Timer::RunRound(size_t bursts, Samples& samples) {
  std::vector<double> best(size(), std::numeric_limits<double>::infinity());
  std::vector<size_t> order(size());
  std::iota(order.begin(), order.end(), 0);
  for (; bursts != 0; --bursts) {
    std::ranges::shuffle(order, random_);
    for (const size_t i : order) best[i] = std::min(best[i], subjects_[i].Burst());
  }
  for (size_t i = 0; i < size(); ++i) samples[subjects_[i].name].push_back(best[i]);
}

}  // namespace gangway::bench
