// One round of `gangway bench` for several profiles, beside fragments and libffi. It prints lines
// of a name and the nanoseconds of one call. docs/performance.md describes the variants.
#include <ffi.h>

#include <array>
#include <cstdio>
#include <latch>
#include <numeric>
#include <thread>

#include <gangway/host/runtime.h>

#include "bench/call_loops.h"
#include "bench/cases.h"
#include "bench/loop_builder.h"
#include "bench/timer.h"
#include "stub_stubs.h"

namespace gangway::bench {
namespace {

using MakeLoop = std::function<Loop(const Shape& shape, gangway_code native)>;

MakeLoop StubsOf(
    const char* name, void (*change)(Profile&) = [](Profile&) {}) {
  Profile profile = Must(BundledProfile(name));
  change(profile);
  return std::bind_front(StandInLoop, std::make_shared<const StandIn>(profile));
}

// A fragment of the `host-jit` profile, with no specialisation.
Loop InlineLoop(const Shape& shape, gangway_code native) {
  const auto runtime = std::make_shared<const StandIn>(Must(BundledProfile("host-jit")));
  const Generator& generator = runtime->generator();
  const RegisterConvention& registers = generator.profile().registers.at(kHostTarget);
  LoopBuilder builder(registers.thread, registers.preserved, generator.FragmentFrameSize(shape));
  CallSite site{.thread = registers.thread,
                .method = Place::In(builder.method().reg),
                .free_registers = builder.free_registers()};
  int number = shape.has_receiver() ? 0 : 1;
  for (const CType& type : shape.arguments()) {
    site.arguments.push_back(type.is_reference() ? Place::Slot(builder.slot_offset(number))
                                                 : Place::Constant(number));
    ++number;
  }
  const Loop loop =
      WithActors(builder.AroundFragment(Must(generator.Inline(shape, site))), runtime->actors());
  return [=](size_t count) {
    runtime->Enter(native, shape);
    loop(count);
  };
}

struct PreparedCall {
  ffi_cif interface;
  std::vector<ffi_type*> types;
  std::vector<void*> values;
  void* handle = &handle;
  std::array<int, 6> ints = {1, 2, 3, 4, 5, 6};
};

Loop LibffiLoop(const Shape& shape, gangway_code native) {
  const auto prepared = std::make_shared<PreparedCall>();
  if (shape.passes_env()) {
    prepared->types.assign(2, &ffi_type_pointer);
    prepared->values.assign(2, &prepared->handle);
  }
  int* next_int = prepared->ints.data();
  for (const CType& parameter : shape.parameters()) {
    const bool is_int = !parameter.is_reference();
    prepared->types.push_back(is_int ? &ffi_type_sint : &ffi_type_pointer);
    prepared->values.push_back(is_int ? static_cast<void*>(next_int++) : &prepared->handle);
  }
  if (ffi_prep_cif(&prepared->interface, FFI_DEFAULT_ABI, prepared->types.size(), &ffi_type_void,
                   prepared->types.data()) != FFI_OK) {
    throw std::runtime_error("libffi refuses the signature");
  }
  return [prepared, native](size_t count) {
    for (; count != 0; --count) {
      ffi_call(&prepared->interface, native, nullptr, prepared->values.data());
    }
  };
}

bool Always(const Shape& /*shape*/) { return true; }
bool HasChecks(const Shape& shape) { return !shape.is_critical(); }
bool HasTransition(const Shape& shape) { return shape.is_normal(); }
bool HasManyRoots(const Shape& shape) { return shape.root_count() >= 6; }

void UseFence(Profile& profile) { profile.policy.transition = Transition::kFence; }
void UseCalls(Profile& profile) { profile.policy.polls = Polls::kCall; }
void UseCallersRoots(Profile& profile) { profile.policy.roots = RootHome::kCaller; }
void UseArray(Profile& profile) { profile.entry = Entry::kArray; }

void UseCallsAndCallersRoots(Profile& profile) {
  UseCalls(profile);
  UseCallersRoots(profile);
}

struct Variant {
  const char* name;
  MakeLoop make;
  bool (*differs_for)(const Shape& shape) = Always;
};

void TimeVariants(double seconds, Samples& samples) {
  const Variant variants[] = {
      {"direct", DirectLoop},
      {"stub", StubsOf("host")},
      {"fence", StubsOf("host", UseFence), HasTransition},
      {"outline", StubsOf("host", UseCalls), HasChecks},
      {"caller_roots", StubsOf("host", UseCallersRoots), HasManyRoots},
      {"caller_outline", StubsOf("host", UseCallsAndCallersRoots), HasManyRoots},
      {"array", StubsOf("host", UseArray)},
      {"inline", InlineLoop},
      {"art_like", StubsOf("art-like")},
      {"libffi", LibffiLoop}};
  Timer timer;
  for (const Case& call : MethodCases()) {
    for (const Variant& variant : variants) {
      if (!variant.differs_for(call.shape)) continue;
      const std::string title = call.name + '/' + variant.name;
      timer.Add(title, ProvenLoop(title, call.shape, std::bind_front(variant.make, call.shape)));
    }
  }
  timer.RunRound(seconds, samples);
}

// The mean of threads that start together, each attached to the runtime.
double TimeInThreads(host::Runtime& runtime, int count, size_t calls,
                     const std::function<Loop(host::Thread&)>& make) {
  std::vector<double> times(count);
  std::latch ready(count);
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (double& time : times) {
    threads.emplace_back([&] {
      const Loop loop = make(*Must(runtime.Attach()));
      ready.arrive_and_wait();
      time = NanosecondsEach(loop, calls);
    });
  }
  threads.clear();
  return std::reduce(times.begin(), times.end()) / count;
}

// These run on the host runtime itself, to show that its threads share nothing that a stub writes.
void TimeThreads(size_t calls, Samples& samples) {
  const std::unique_ptr<host::Runtime> runtime = Must(host::Runtime::Create());
  host::Thread& main = *Must(runtime->Attach("main"));
  const Generator generator = Must(Generator::CreateForHost(Must(BundledProfile("host"))));
  for (host::MethodRecord* method : Must(runtime->Link(main, stub_table))) {
    const std::string& name = method->method().name;
    if (name != "StaticNormal" && name != "StaticFast") continue;
    const Shape& shape = method->shape();
    auto stub = [&](host::Thread& thread) { return StubLoop(generator, shape, {&thread, method}); };
    auto direct = [&](host::Thread&) { return DirectLoop(shape, method->native()); };
    const std::string title = "Threads" + name;
    ProvenLoop(title, shape, [&](gangway_code native) {
      runtime->Bind(*method, native);
      return stub(main);
    });
    for (const int count : {1, 2}) {
      samples[title + "/direct/threads:" + std::to_string(count)] = {
          TimeInThreads(*runtime, count, calls, direct)};
      samples[title + "/stub/threads:" + std::to_string(count)] = {
          TimeInThreads(*runtime, count, calls, stub)};
    }
  }
}

}  // namespace
}  // namespace gangway::bench

int main(int argc, char** argv) try {
  using namespace gangway::bench;
  const bool is_brief = argc == 2 && argv[1] == std::string_view("--brief");
  if (argc > 1 && !is_brief) throw std::runtime_error("the only option is --brief");
  Samples samples;
  TimeVariants(is_brief ? 0 : 1.5, samples);
  // Long enough that two threads overlap, however late one of them starts.
  TimeThreads(is_brief ? 100 : 50'000'000, samples);
  for (const auto& [name, times] : samples) std::printf("%s %.4f\n", name.c_str(), times[0]);
  return 0;
} catch (const std::runtime_error& error) {
  std::fprintf(stderr, "downcall_benchmark: %s\n", error.what());
  return 1;
}
