// Calls of plain C functions and calls back from them, through compiled and generic stubs, each
// beside a direct call or libffi.
#include <benchmark/benchmark.h>
#include <ffi.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <cstring>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <gangway/cached_callback.h>
#include <gangway/call.h>
#include <gangway/profile.h>

#include "bench/loop.h"
#include "bench/loop_builder.h"
#include "bench/natives.h"
#include "c_call/natives.h"

extern "C" void bench_registers_loop(size_t count, void* thread, const void* method, uintptr_t stub,
                                     bench_pair* pairs);

// Of the host's profile, with the `pointers` entry.
extern "C" const gangway_generic_table bench_generic;

namespace gangway::bench {
namespace {

using AddPairs = bench_pair(bench_pair, bench_pair);

// Makes a loop around the empty function, or around the one that counts its calls.
using MakeLoop = std::function<Loop(bool counted)>;

constexpr const char* kPairsShape = "c ({f64, f64}, {f64, f64}) -> {f64, f64}";
constexpr bench_pair kA = {1, 2};
constexpr bench_pair kB = {3, 4};

CodeCache& SharedCache() {
  static CodeCache cache =
      Must(CodeCache::Create({.near_address = reinterpret_cast<void*>(bench_add)}));
  return cache;
}

Generator HostWith(Entry entry, const char* bundled = "host-jit") {
  Profile profile = Must(BundledProfile(bundled));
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
  void* resolve = nullptr;
  const gangway_prepared* prepared = nullptr;
};

AddPairs* Adder(bool counted) { return counted ? bench_add_counted : bench_add; }
Shape PairsShape() { return Must(Shape::Parse(kPairsShape)); }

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
                         .method = Place::In(builder.method().reg),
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

// A function, and a pointer to each of its arguments.
struct Subject {
  template <typename Function>
  Subject(const char* text, Function* empty, Function* counted, std::vector<void*> values)
      : shape(text), natives{FFI_FN(empty), FFI_FN(counted)}, arguments(std::move(values)) {}

  const char* shape;
  std::array<gangway_code, 2> natives;
  std::vector<void*> arguments;
};

std::shared_ptr<gangway_prepared> Own(gangway_prepared* prepared) {
  if (!prepared) throw std::runtime_error(gangway_prepare_error());
  return {prepared, gangway_prepared_free};
}

// `owner` keeps the stub.
Loop PointersLoop(const Subject& subject, uintptr_t stub, auto method, const auto& owner) {
  return [subject, stub, method, owner, thread = BareThread(false)](size_t count) mutable {
    auto* const call = reinterpret_cast<void (*)(void*, const void*, void*, void* const*)>(stub);
    void* const* const arguments = subject.arguments.data();
    for (bench_pair result; count != 0; --count) call(&thread, &method, &result, arguments);
  };
}

MakeLoop OnHost(const Subject& subject, bool is_generic) {
  return [=](bool counted) {
    BareMethod method = {.native = reinterpret_cast<AddPairs*>(subject.natives[counted])};
    if (is_generic) {
      const auto prepared = Own(gangway_prepare_for(&bench_generic, subject.shape));
      method.prepared = prepared.get();
      const auto stub = reinterpret_cast<uintptr_t>(gangway_prepared_stub(method.prepared)->code);
      return PointersLoop(subject, stub, method, prepared);
    }
    const Code stub =
        Must(SharedCache().Stub(HostWith(Entry::kPointers), Must(Shape::Parse(subject.shape))));
    return PointersLoop(subject, stub.entry(), method, stub);
  };
}

MakeLoop PlainStub(const Subject& subject) {
  return [=](bool counted) {
    const Code stub = Must(
        SharedCache().Stub(HostWith(Entry::kPointers, "plain"), Must(Shape::Parse(subject.shape))));
    return PointersLoop(subject, stub.entry(), subject.natives[counted], stub);
  };
}

MakeLoop GangwayCall(const Subject& subject) {
  return [=](bool counted) -> Loop {
    return [=, owner = Own(gangway_prepare(std::strchr(subject.shape, '(')))](size_t count) {
      const gangway_prepared* const prepared = owner.get();
      const gangway_code native = subject.natives[counted];
      void* const* const arguments = subject.arguments.data();
      for (bench_pair result; count != 0; --count)
        gangway_call(prepared, native, &result, arguments);
    };
  };
}

// The result and every argument are of one type.
MakeLoop FfiCall(const Subject& subject, ffi_type* type) {
  return [=](bool counted) -> Loop {
    const auto types = std::make_shared<std::vector<ffi_type*>>(subject.arguments.size(), type);
    ffi_cif cif;
    CheckFfi(ffi_prep_cif(&cif, FFI_DEFAULT_ABI, types->size(), type, types->data()));
    return [cif, types, native = subject.natives[counted],
            arguments = subject.arguments](size_t count) mutable {
      for (bench_pair result; count != 0; --count)
        ffi_call(&cif, native, &result, arguments.data());
    };
  };
}

Loop DirectSubtractions(bool counted) {
  return [subtract = counted ? bench_subtract_counted : bench_subtract](size_t count) {
    for (auto* const native = subtract; count != 0; --count) native(1, 2);
  };
}

// The caller passes a receiver where the stub expects a thread, which it has no use for.
Loop BoundSubtractions(bool counted) {
  const CodeBlob blob =
      Must(HostWith(Entry::kC, "plain")
               .BoundStub(
                   Must(Shape::Parse("c critical (i32, i32) -> i32")), 0,
                   reinterpret_cast<uintptr_t>(counted ? bench_subtract_counted : bench_subtract)));
  const auto copy = [&](std::span<uint8_t> to, uintptr_t /*address*/) {
    std::ranges::copy(blob.code, to.begin());
    return Status();
  };
  return [stub = Must(SharedCache().Install({"bound", blob.code.size()}, copy))](size_t count) {
    for (auto* const call = stub.As<int(const void*, int, int)>(); count != 0; --count)
      call(&kA, 1, 2);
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

// Each loop has a trampoline of its own.
Loop GenericUpcalls(bool counted) {
  const gangway_trampoline& trampoline = bench_generic.trampolines[counted];
  const auto prepared = Own(gangway_prepare_for(&bench_generic, "upcall (ptr, ptr) -> i32"));
  *trampoline.callback = {
      {gangway_prepared_stub(prepared.get())->code, FFI_FN(bench_pointers_handler),
       counted ? &bench_calls : nullptr, AttachBareThread, GANGWAY_THREAD_OFFSET(current_thread)},
      prepared.get()};
  return CallingBack(reinterpret_cast<bench_comparer>(trampoline.function), prepared);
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
void Register(const std::string& title, const MakeLoop& make) {
  constexpr size_t kCalls = 5;
  bench_calls = counted_calls = 0;
  make(true)(kCalls);
  if (bench_calls + counted_calls != kCalls) {
    throw std::runtime_error(title + " does not reach its function");
  }
  benchmark::RegisterBenchmark(title.c_str(), TimeLoop, make(false));
}

// Those that take a pointer to each argument.
void RegisterSubjects() {
  static std::array<int, 6> n = {1, 2, 3, 4, 5, 6};
  static std::array<bench_pair, 2> p = {kA, kB};
  static void* object = &object;
  static std::array<ffi_type*, 3> members = {&ffi_type_double, &ffi_type_double, nullptr};
  static ffi_type pair = {.type = FFI_TYPE_STRUCT, .elements = members.data()};
  const std::vector<void*> numbers = {&n[0], &n[1], &n[2], &n[3], &n[4], &n[5]};
  const Subject ints("c (i32, i32, i32, i32, i32, i32) -> i32", bench_sum, bench_sum_counted,
                     numbers);
  const Subject pairs(kPairsShape, bench_add, bench_add_counted, {&p[0], &p[1]});
  const Subject method("static (IIIIII)V", empty_ints, counted_ints, numbers);
  const Subject references("static (LO;LO;LO;LO;LO;LO;)V", empty_refs, counted_refs,
                           std::vector<void*>(6, &object));
  Register("Pairs/pointers", OnHost(pairs, false));
  Register("Pairs/generic", OnHost(pairs, true));
  Register("Pairs/libffi", FfiCall(pairs, &pair));
  for (const bool is_generic : {false, true}) {
    const std::string path = is_generic ? "/generic" : "/compiled";
    Register("Method6" + path, OnHost(method, is_generic));
    Register("MethodRefs6" + path, OnHost(references, is_generic));
  }
  const auto plain = [](const std::string& name, const Subject& subject, ffi_type* type) {
    Register(name + "/gangway_call", GangwayCall(subject));
    Register(name + "/compiled", PlainStub(subject));
    Register(name + "/libffi", FfiCall(subject, type));
  };
  plain("PlainInts", ints, &ffi_type_sint32);
  plain("PlainPairs", pairs, &pair);
}

void RegisterAll() {
  benchmark::RegisterBenchmark("DirectCall", [](benchmark::State& state) {
    for (auto _ : state) empty_critical_none();
  });
  Register("Pairs/direct", DirectPairs);
  Register("Pairs/c", PairsBy<Entry::kC, CallCEntry>);
  Register("Pairs/registers", PairsBy<Entry::kRegisters, bench_registers_loop>);
  Register("Pairs/array", PairsBy<Entry::kArray, CallArrayEntry>);
  Register("Pairs/inline", InlinePairs);
  RegisterSubjects();
  Register("Bound/direct", DirectSubtractions);
  Register("Bound/stub", BoundSubtractions);
  Register("Upcall/direct", DirectUpcalls);
  Register("Upcall/normal", StubUpcalls<Kind::kNormal>);
  Register("Upcall/critical", StubUpcalls<Kind::kCritical>);
  Register("Upcall/generic", GenericUpcalls);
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
