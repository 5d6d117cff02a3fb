// Work for cost_test.py to count. With no argument it installs new stubs. With a limit in KiB, it
// fills such a cache and has new stubs refused.
#include <cstdio>
#include <string>
#include <vector>

#include <gangway/code_cache.h>

extern "C" [[gnu::noinline]] void StartCounting() { asm volatile(""); }

int main(int argc, char** argv) {
  using namespace gangway;
  constexpr int kCount = 500;
  const auto nth_shape = [](int number) {
    std::string text = "static (";
    for (int i = 0; i < 6; ++i, number /= 6) text += "IJFDZS"[number % 6];
    return *Shape::Parse(text + ")I");
  };
  const bool is_refused = argc > 1;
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
  for (int i = 0; i < kCount; ++i) {
    if (hold(cache.Stub(generator, nth_shape(next + i))) == is_refused) return 1;
  }
  std::printf("%d\n", kCount);
}
