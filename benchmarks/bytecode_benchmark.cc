// Calls down through interpreted frames, each of which catches an exception and throws it again.
#include <benchmark/benchmark.h>

#include <gangway/host/class_path.h>

namespace gangway::host {
namespace {

void RethrowInBytecode(benchmark::State& state) {
  const std::string entries[] = {GANGWAY_CLASSES};
  const std::unique_ptr<Runtime> runtime =
      *Runtime::Create({.class_source = *ClassPath::Open(entries)});
  Thread& thread = **runtime->Attach();
  const MethodRecord& through =
      *runtime->FindMethod(**runtime->FindClass("Rethrow"), "through", "(I)I");
  const auto depth = static_cast<int32_t>(state.range(0));
  for ([[maybe_unused]] auto iteration : state) {
    if (thread.Call(through, {{.i = depth}}).i != depth)
      state.SkipWithError("a handler did not run");
  }
}
BENCHMARK(RethrowInBytecode)
    ->ArgName("depth")
    ->RangeMultiplier(10)
    ->Range(10, 1000)
    ->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace gangway::host

BENCHMARK_MAIN();
