// Work for cost_test.py to count. With no argument it installs new stubs. With a limit in KiB, it
// fills such a cache and has new stubs refused.
#include <array>
#include <cstdio>
#include <string>
#include <vector>

#include <gangway/code_cache.h>

extern "C" [[gnu::noinline]] void StartCounting() { asm volatile(""); }

int main(int argc, char** argv) {
  using namespace gangway;
  const bool is_refused = argc > 1;
  const int count = is_refused ? 500 : 5000;
  // Six arguments and a result, of every type. The factor scatters the numbers and repeats none.
  const auto nth_shape = [](uint64_t number) {
    constexpr std::array kTypes = {"I", "Z", "B", "C", "S", "J", "F", "D", "[I"};
    std::string text = "static (";
    number *= 2654435761;
    for (int i = 0; i < 7; ++i, number /= 9)
      text.append(i == 6 ? ")" : "").append(kTypes[number % 9]);
    return *Shape::Parse(text);
  };
  const Generator generator = *Generator::CreateForHost(*BundledProfile("host"));
  CodeCache cache = *CodeCache::Create({.limit = (is_refused ? std::stoul(argv[1]) : 4096) << 10});
  std::vector<Code> held;
  const auto hold = [&](Result<Code> code) { return code && held.emplace_back(*std::move(code)); };
  int next = 0;
  for (; next < (is_refused ? 1000 : 1); ++next) hold(cache.Stub(generator, nth_shape(next)));
  for (size_t size = 1 << 20; is_refused && size >= 32; size /= 2) {
    while (hold(cache.Install({.size = size}, [](auto, auto) { return Status(); }))) {
    }
  }
  StartCounting();
  for (int i = 0; i < count; ++i) {
    if (hold(cache.Stub(generator, nth_shape(next + i))) == is_refused) return 1;
  }
  std::printf("%d\n", count);
}
