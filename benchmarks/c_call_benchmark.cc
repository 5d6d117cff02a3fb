// Calls of plain C functions and calls back from them, each beside a direct call and libffi.
#include <benchmark/benchmark.h>
#include <ffi.h>

#include <array>
#include <bit>
#include <cstdio>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>

#include <gangway/cached_callback.h>
#include <gangway/profile.h>

#include "c_call/natives.h"
#include "downcall/call.h"
#include "downcall/loop_builder.h"
#include "downcall/natives.h"

extern "C" void bench_registers_loop(size_t count, void* thread, const void* method, uintptr_t stub,
                                     bench_pair* pairs);

namespace gangway::bench {
namespace {

using AddPairs = bench_pair(bench_pair, bench_pair);

// Makes a loop around the empty function, or around the one that counts its calls.
using MakeLoop = Loop (*)(bool counted);

constexpr bench_pair kA = {1, 2};
constexpr bench_pair kB = {3, 4};

CodeCache& SharedCache() {
  static CodeCache cache =
      Must(CodeCache::Create({.near_address = reinterpret_cast<void*>(bench_add)}));
  return cache;
}

Generator HostWith(Entry entry) {
  Profile profile = Must(BundledProfile("host-jit"));
  profile.entry = entry;
  return Must(Generator::Create(profile, kHostTarget));
}

// With no flags up, a stub stays on its fast path.
struct alignas(64) BareThread {
  explicit BareThread(bool is_native) {
    const Layout layout = HostWith(Entry::kC).layout();
    const uint32_t state = is_native ? layout.native_state : layout.runnable_state;
    std::memcpy(&bytes[layout.thread.state.value()], &state, sizeof(state));
  }

  std::array<std::byte, 256> bytes{};
};

// As the host profiles lay it out.
struct BareMethod {
  void* declaring_class = nullptr;
  AddPairs* native = nullptr;
};

AddPairs* Adder(bool counted) { return counted ? bench_add_counted : bench_add; }
Shape PairsShape() { return Must(Shape::Parse("c ({f64, f64}, {f64, f64}) -> {f64, f64}")); }

Loop DirectPairs(bool counted) {
  return [add = Adder(counted)](size_t count) {
    for (AddPairs* const native = add; count != 0; --count) native(kA, kB);
  };
}

// `body` makes `count` calls of the stub at an address.
template <typename Body>
Loop StubPairs(Entry entry, bool counted, Body body) {
  return [body, stub = Must(SharedCache().Stub(HostWith(entry), PairsShape())),
          method = BareMethod{.native = Adder(counted)},
          thread = BareThread(false)](size_t count) mutable {
    std::array<bench_pair, 3> pairs = {kA, kB};
    body(count, &thread, &method, stub.entry(), pairs.data());
  };
}

void CallCEntry(size_t count, void* thread, const void* method, uintptr_t stub, bench_pair*) {
  auto* const call =
      reinterpret_cast<bench_pair (*)(void*, const void*, bench_pair, bench_pair)>(stub);
  for (; count != 0; --count) call(thread, method, kA, kB);
}

void CallArrayEntry(size_t count, void* thread, const void* method, uintptr_t stub,
                    bench_pair* pairs) {
  auto* const call = reinterpret_cast<uint64_t (*)(void*, const void*, void* const*)>(stub);
  const std::array<void*, 3> arguments = {&pairs[2], &pairs[0], &pairs[1]};
  for (; count != 0; --count) call(thread, method, arguments.data());
}

void CallPointersEntry(size_t count, void* thread, const void* method, uintptr_t stub,
                       bench_pair* pairs) {
  auto* const call = reinterpret_cast<void (*)(void*, const void*, void*, void* const*)>(stub);
  const std::array<void*, 2> arguments = {&pairs[0], &pairs[1]};
  for (; count != 0; --count) call(thread, method, &pairs[2], arguments.data());
}

template <Entry kEntry, auto kBody>
Loop PairsBy(bool counted) {
  return StubPairs(kEntry, counted, kBody);
}

// The pairs lie in the loop's own frame.
Loop InlinePairs(bool counted) {
  const Generator generator = HostWith(Entry::kRegisters);
  const RegisterConvention& registers = generator.profile().registers.at(kHostTarget);
  LoopBuilder builder(registers.thread, registers.preserved,
                      generator.FragmentFrameSize(PairsShape()));
  auto pair = [&](int index) { return Place::SlotAddress(builder.slot_offset(2 * index)); };
  const CallSite site = {.thread = registers.thread,
                         .method = Place::In(builder.method()),
                         .arguments = {pair(0), pair(1)},
                         .result = pair(2),
                         .free_registers = builder.free_registers()};
  return [loop = builder.AroundFragment(Must(generator.Inline(PairsShape(), site))),
          method = BareMethod{.native = Adder(counted)},
          thread = BareThread(false)](size_t count) mutable {
    using Slots = std::array<void*, LoopBuilder::kSlotCount>;
    loop(count, &thread, &method, std::bit_cast<Slots>(std::array<bench_pair, 4>{kA, kB}).data());
  };
}

void CheckFfi(ffi_status status) {
  if (status != FFI_OK) throw std::runtime_error("libffi refuses a signature");
}

Loop FfiPairs(bool counted) {
  static std::array<ffi_type*, 3> members = {&ffi_type_double, &ffi_type_double, nullptr};
  static ffi_type pair = {.type = FFI_TYPE_STRUCT, .elements = members.data()};
  static std::array<ffi_type*, 2> parameters = {&pair, &pair};
  ffi_cif cif;
  CheckFfi(ffi_prep_cif(&cif, FFI_DEFAULT_ABI, parameters.size(), &pair, parameters.data()));
  return [cif, add = Adder(counted)](size_t count) mutable {
    std::array<bench_pair, 3> pairs = {kA, kB};
    std::array<void*, 2> arguments = {&pairs[0], &pairs[1]};
    for (; count != 0; --count) ffi_call(&cif, FFI_FN(add), &pairs[2], arguments.data());
  };
}

[[gnu::tls_model("initial-exec")]] thread_local void* current_thread = nullptr;

void* AttachBareThread(const gangway_callback*) {
  static BareThread thread(/*is_native=*/true);
  return current_thread = &thread;
}

CallbackTarget CompareTarget(bool counted) {
  return {reinterpret_cast<void (*)()>(counted ? bench_handler_counted : bench_handler), nullptr,
          AttachBareThread, GANGWAY_THREAD_OFFSET(current_thread)};
}

Shape CompareShape(Kind kind) {
  return Must(Shape::Parse("upcall " + std::string(Name(kind)) + " (ptr, ptr) -> i32"));
}

Loop CallingBack(bench_comparer comparer, const std::shared_ptr<void>& owner = {}) {
  return [comparer, owner](size_t count) { bench_call_back(comparer, count); };
}

Loop DirectUpcalls(bool counted) {
  return CallingBack(counted ? bench_compare_counted : bench_compare);
}

template <Kind kKind>
Loop StubUpcalls(bool counted) {
  const Code stub = Must(SharedCache().Stub(HostWith(Entry::kC), CompareShape(kKind)));
  const auto callback = std::make_shared<CachedCallback>(
      Must(CachedCallback::Create(SharedCache(), stub, CompareTarget(counted))));
  return CallingBack(callback->template As<int(const void*, const void*)>(), callback);
}

void CompareForFfi(ffi_cif*, void* result, void** arguments, void* counted) {
  const void* a = *static_cast<void**>(arguments[0]);
  const void* b = *static_cast<void**>(arguments[1]);
  *static_cast<ffi_arg*>(result) = counted ? bench_compare_counted(a, b) : a < b;
}

// The caller frees the closure.
std::pair<ffi_closure*, bench_comparer> NewFfiClosure(bool counted) {
  static std::array<ffi_type*, 2> parameters = {&ffi_type_pointer, &ffi_type_pointer};
  static ffi_cif cif = [] {
    ffi_cif made;
    CheckFfi(ffi_prep_cif(&made, FFI_DEFAULT_ABI, 2, &ffi_type_sint32, parameters.data()));
    return made;
  }();
  void* code = nullptr;
  auto* closure = static_cast<ffi_closure*>(ffi_closure_alloc(sizeof(ffi_closure), &code));
  if (!closure) throw std::runtime_error("libffi has no closure");
  CheckFfi(ffi_prep_closure_loc(closure, &cif, CompareForFfi, counted ? &cif : nullptr, code));
  return {closure, reinterpret_cast<bench_comparer>(code)};
}

Loop FfiUpcalls(bool counted) {
  const auto [closure, comparer] = NewFfiClosure(counted);
  return CallingBack(comparer, std::shared_ptr<void>(closure, ffi_closure_free));
}

// Each starts from the shape, so it includes the search for the stub.
Loop NewCallbacks(bool counted) {
  return [counted, generator = HostWith(Entry::kC), shape = CompareShape(Kind::kNormal),
          target = CompareTarget(counted), &cache = SharedCache()](size_t count) {
    for (; count != 0; --count) {
      const CachedCallback callback =
          Must(CachedCallback::Create(cache, Must(cache.Stub(generator, shape)), target));
      if (counted) bench_call_back(callback.As<int(const void*, const void*)>(), 1);
    }
  };
}

Loop NewFfiClosures(bool counted) {
  return [counted](size_t count) {
    for (; count != 0; --count) {
      const auto [closure, comparer] = NewFfiClosure(counted);
      if (counted) bench_call_back(comparer, 1);
      ffi_closure_free(closure);
    }
  };
}

void TimeLoop(benchmark::State& state, const Loop& loop) {
  while (state.KeepRunningBatch(state.max_iterations)) loop(state.max_iterations);
}

// A loop that made fewer calls than it claims would look fast.
void Register(const std::string& title, MakeLoop make) {
  constexpr size_t kCalls = 5;
  bench_calls = 0;
  make(true)(kCalls);
  if (bench_calls != kCalls) throw std::runtime_error(title + " does not reach its function");
  benchmark::RegisterBenchmark(title.c_str(), TimeLoop, make(false));
}

void RegisterAll() {
  benchmark::RegisterBenchmark("DirectCall", [](benchmark::State& state) {
    for (auto _ : state) empty_critical_none();
  });
  Register("Pairs/direct", DirectPairs);
  Register("Pairs/c", PairsBy<Entry::kC, CallCEntry>);
  Register("Pairs/registers", PairsBy<Entry::kRegisters, bench_registers_loop>);
  Register("Pairs/array", PairsBy<Entry::kArray, CallArrayEntry>);
  Register("Pairs/pointers", PairsBy<Entry::kPointers, CallPointersEntry>);
  Register("Pairs/inline", InlinePairs);
  Register("Pairs/libffi", FfiPairs);
  Register("Upcall/direct", DirectUpcalls);
  Register("Upcall/normal", StubUpcalls<Kind::kNormal>);
  Register("Upcall/critical", StubUpcalls<Kind::kCritical>);
  Register("Upcall/libffi", FfiUpcalls);
  Register("NewCallback/gangway", NewCallbacks);
  Register("NewCallback/libffi", NewFfiClosures);
}

}  // namespace
}  // namespace gangway::bench

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  gangway::bench::RegisterAll();
  const size_t count = benchmark::RunSpecifiedBenchmarks();
  benchmark::ClearRegisteredBenchmarks();  // Their callbacks go before the cache.
  return count > 0 ? 0 : 1;
} catch (const std::runtime_error& error) {
  std::fprintf(stderr, "c_call_benchmark: %s\n", error.what());
  return 1;
}
