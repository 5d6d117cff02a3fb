// One iteration is one call of an empty native. docs/performance.md describes the variants.
#include <benchmark/benchmark.h>

#include <array>
#include <cstdio>

#include "array_stubs.h"
#include "compiled_loops.h"
#include "generated_loops.h"
#include "natives.h"
#include "outline_stubs.h"
#include "stub_stubs.h"

namespace gangway::bench {
namespace {

bool Always(const Shape& /*shape*/) { return true; }
bool HasChecks(const Shape& shape) { return shape.modifiers().kind != Kind::kCritical; }
bool HasTransition(const Shape& shape) { return shape.modifiers().kind == Kind::kNormal; }
bool HasManyRoots(const Shape& shape) { return shape.root_count() >= kArgumentCount; }

struct Variant {
  const char* name;
  Loop (*make)(const Call& call);
  bool (*differs_for)(const Shape& shape) = Always;
};

constexpr Variant kVariants[] = {{"direct", DirectLoop},
                                 {"stub", StubLoop},
                                 {"fence", FenceLoop, HasTransition},
                                 {"outline", OutlineLoop, HasChecks},
                                 {"caller_roots", CallerRootsLoop, HasManyRoots},
                                 {"caller_outline", CallerOutlineLoop, HasManyRoots},
                                 {"array", ArrayLoop},
                                 {"inline", InlineLoop},
                                 {"art_like", ArtLikeLoop},
                                 {"libffi", LibffiLoop}};

gangway_code NativeFor(const Shape& shape, bool counted) {
  auto pick = [counted](auto* empty, auto* counting) {
    return reinterpret_cast<gangway_code>(counted ? counting : empty);
  };
  const std::span<const CType> types = shape.parameters();
  if (shape.modifiers().kind == Kind::kCritical) {
    return types.empty() ? pick(empty_critical_none, counted_critical_none)
                         : pick(empty_critical_ints, counted_critical_ints);
  }
  if (types.empty()) return pick(empty_none, counted_none);
  return types[0] == CScalar::kI32 ? pick(empty_ints, counted_ints)
                                   : pick(empty_refs, counted_refs);
}

void Time(benchmark::State& state, const Loop& loop) {
  while (state.KeepRunningBatch(state.max_iterations)) loop(state.max_iterations);
}

class Suite {
 public:
  Suite() {
    const host::Class& type = *Must(runtime_->FindClass("java/lang/Object"));
    for (host::Object*& root : roots_) root = thread_.NewObject(type);
  }

  void Register() {
    for (size_t method = 0; method < stubs_.size(); ++method) {
      const std::string& name = stubs_[method]->method().name;
      for (const Variant& variant : kVariants) {
        if (!variant.differs_for(stubs_[method]->shape())) continue;
        const std::string title = "NativeDowncall" + name + '/' + variant.name;
        Prove(title, method, variant);
        benchmark::RegisterBenchmark(title.c_str(), Time, variant.make(Bind(method, false)));
        const bool is_plain = name == "StaticNormal" || name == "StaticFast";
        if (is_plain && (variant.make == DirectLoop || variant.make == StubLoop)) {
          RegisterThreads("Threads" + name + '/' + variant.name, method, variant);
        }
      }
    }
  }

 private:
  Call Bind(size_t method, bool counted) {
    runtime_->Bind(*stubs_[method], NativeFor(stubs_[method]->shape(), counted));
    return CallOn(thread_, method);
  }

  Call CallOn(host::Thread& thread, size_t method) const {
    return {thread,           *stubs_[method],          *outlines_[method],
            *arrays_[method], stubs_[method]->native(), roots_.data()};
  }

  // A loop that made fewer calls than it claims would look fast.
  void Prove(const std::string& title, size_t method, const Variant& variant) {
    constexpr size_t kCalls = 5;
    counted_calls = 0;
    variant.make(Bind(method, true))(kCalls);
    if (counted_calls != kCalls) throw std::runtime_error(title + " does not reach its native");
  }

  void RegisterThreads(const std::string& title, size_t method, const Variant& variant) {
    auto run = [this, method, variant](benchmark::State& state) {
      const bool is_main = host::Thread::Current() != nullptr;
      Time(state, variant.make(CallOn(is_main ? thread_ : *Must(runtime_->Attach()), method)));
    };
    // Long enough that the two threads overlap, however late one of them starts.
    benchmark::RegisterBenchmark(title.c_str(), run)
        ->DenseThreadRange(1, 2)
        ->UseRealTime()
        ->MinTime(0.1)
        ->Repetitions(1);
  }

  using Records = std::vector<host::MethodRecord*>;

  const std::unique_ptr<host::Runtime> runtime_ = Must(host::Runtime::Create());
  host::Thread& thread_ = *Must(runtime_->Attach("main"));
  const Records stubs_ = Must(runtime_->Link(thread_, stub_table));
  const Records outlines_ = Must(runtime_->Link(thread_, outline_table));
  const Records arrays_ = Must(runtime_->Link(thread_, array_table));
  std::array<host::Object*, 1 + kArgumentCount> roots_{};
  const host::Frame frame_{thread_, nullptr, roots_};
};

}  // namespace
}  // namespace gangway::bench

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  gangway::bench::Suite suite;
  suite.Register();
  return benchmark::RunSpecifiedBenchmarks() > 0 ? 0 : 1;
} catch (const std::runtime_error& error) {
  std::fprintf(stderr, "downcall_benchmark: %s\n", error.what());
  return 1;
}
