#include "timer.h"

#include <alloca.h>

#include <algorithm>
#include <chrono>
#include <limits>
#include <numeric>

namespace gangway::bench {
namespace {

using Clock = std::chrono::steady_clock;

constexpr double kBurstNanoseconds = 500'000;
constexpr size_t kStackShifts = 4096;

}  // namespace

double NanosecondsEach(const Loop& loop, size_t count) {
  const Clock::time_point start = Clock::now();
  loop(count);
  const std::chrono::duration<double, std::nano> elapsed = Clock::now() - start;
  return std::max(elapsed.count(), 1.0) / static_cast<double>(count);
}

// Where a frame lies in its cache line and its page can cost a cycle, and differs between
// processes. So the bursts try many places.
[[gnu::noinline]] double Timer::Subject::Burst(size_t stack_shift) {
  *static_cast<volatile char*>(alloca(stack_shift + 1)) = 0;
  const double each = NanosecondsEach(loop, count);
  // A burst grows to its length, and an interruption cannot shorten the next.
  const double wanted = std::min(kBurstNanoseconds / each, 100.0 * static_cast<double>(count));
  count = std::max(count, static_cast<size_t>(wanted));
  return each;
}

void Timer::Add(const std::string& name, const Loop& loop) {
  constexpr int kWarmUpBursts = 4;
  Subject& subject = subjects_.emplace_back(Subject{name, loop});
  for (int i = 0; i < kWarmUpBursts; ++i) subject.Burst(0);
}

void Timer::RunRound(double seconds, Samples& samples) {
  std::vector<double> best(subjects_.size(), std::numeric_limits<double>::infinity());
  std::vector<size_t> order(subjects_.size());
  std::iota(order.begin(), order.end(), 0);
  const auto end = Clock::now() + std::chrono::duration<double>(seconds);
  do {
    std::ranges::shuffle(order, random_);
    for (const size_t i : order) {
      best[i] = std::min(best[i], subjects_[i].Burst(random_() % kStackShifts));
    }
  } while (Clock::now() < end);
  for (const size_t i : order) samples[subjects_[i].name].push_back(best[i]);
}

}  // namespace gangway::bench
