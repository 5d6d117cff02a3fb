// What it costs to compile a stub or to prepare its moves, to find it again, and to throw through
// it.
#include <asmjit/x86.h>
#include <benchmark/benchmark.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <random>
#include <stdexcept>

#include <gangway/call.h>
#include <gangway/code_cache.h>
#include <gangway/profile.h>

#include "bench/loop.h"
#include "bench/natives.h"

namespace gangway::bench {
namespace {

constexpr int kMostStubs = 100'000;
constexpr int kCompilations = 20'000;
constexpr int kPreparations = 2'000;

// Different six-argument descriptors, drawn evenly from all that there are. The first is all ints.
const std::vector<std::string>& Descriptors() {
  static const std::vector<std::string> descriptors = [] {
    constexpr std::array kTypes = {"I", "Z", "B", "C", "S", "J", "F", "D", "Ljava/lang/Object;"};
    std::vector<uint32_t> numbers(9 * 9 * 9 * 9 * 9 * 9 * 9);
    std::iota(numbers.begin(), numbers.end(), 0);
    std::shuffle(numbers.begin() + 1, numbers.end(), std::mt19937(1));
    std::vector<std::string> texts(kMostStubs, "(");
    for (size_t i = 0; i < texts.size(); ++i) {
      for (int place = 0; place < 7; ++place, numbers[i] /= 9) {
        texts[i].append(place == 6 ? ")" : "").append(kTypes[numbers[i] % 9]);
      }
    }
    return texts;
  }();
  return descriptors;
}

Shape NthShape(size_t index) { return Must(Shape::Of(Descriptors()[index], {.is_static = true})); }

Generator HostGenerator() { return Must(Generator::Create(*BundledProfile("host"), kHostTarget)); }

// With a zeroed thread, a stub stays on its fast path.
template <typename Native>
void CallWithInts(uintptr_t code, Native* native) {
  std::array<void*, 32> thread{};
  std::array<void*, 3> method = {nullptr, reinterpret_cast<void*>(native)};
  using Function = int(void*, void*, int, int, int, int, int, int);
  reinterpret_cast<Function*>(code)(thread.data(), method.data(), 1, 2, 3, 4, 5, 6);
}

void CheckForwards(uintptr_t code) {
  counted_calls = 0;
  CallWithInts(code, counted_ints);
  if (counted_calls != 1) throw std::runtime_error("the code does not reach its native");
}

void DirectCall(benchmark::State& state) {
  for (auto _ : state) empty_critical_none();
}

// From a descriptor to callable code that the unwinder knows. The kind is normal.
void CompileWithGangway(benchmark::State& state) {
  const Generator generator = HostGenerator();
  CodeCache cache = Must(CodeCache::Create());
  Descriptors();
  size_t next = 0;
  for (auto _ : state)
    benchmark::DoNotOptimize(Must(cache.Stub(generator, NthShape(next++))).entry());
  CheckForwards(Must(cache.Stub(generator, NthShape(0))).entry());
  const CodeCacheStatistics statistics = cache.statistics();
  if (statistics.compilations != next) throw std::runtime_error("a shape came twice");
  state.counters["bytes_per_stub"] = static_cast<double>(statistics.code_bytes) / next;
}

// The first descriptors, as signatures of C functions.
std::vector<std::string> Signatures() {
  std::vector<std::string> texts;
  for (size_t i = 0; i < kPreparations; ++i) {
    const Shape method = NthShape(i);
    const auto in_c = [](const CType& type) { return type.is_reference() ? CScalar::kPtr : type; };
    CSignature signature = {in_c(method.result())};
    for (const CType& type : method.parameters()) signature.arguments.push_back(in_c(type));
    texts.push_back(ToString(signature));
  }
  return texts;
}

// Both go from a new signature's text to what can make the call, and keep that.
void PrepareMoves(benchmark::State& state) {
  const std::vector<std::string> texts = Signatures();
  std::vector<gangway_prepared*> all(texts.size());
  size_t next = 0;
  for (auto _ : state) all[next] = gangway_prepare(texts[next].c_str()), ++next;
  if (std::ranges::count(all, nullptr) != 0) throw std::runtime_error(gangway_prepare_error());
  std::ranges::for_each(all, gangway_prepared_free);
}

void PrepareStub(benchmark::State& state) {
  const std::vector<std::string> texts = Signatures();
  Profile profile = Must(BundledProfile("plain"));
  profile.entry = Entry::kPointers;
  const Generator generator = Must(Generator::Create(profile, kHostTarget));
  CodeCache cache = Must(CodeCache::Create());
  size_t next = 0;
  for (auto _ : state)
    Must(cache.Stub(generator, Must(Shape::Of(Must(CSignature::Parse(texts[next++]))))));
  if (cache.statistics().compilations != next) throw std::runtime_error("a shape came twice");
}

asmjit::TypeId TypeIdOf(Type type) {
  switch (type) {
    case Type::kVoid: return asmjit::TypeId::kVoid;
    case Type::kBoolean: return asmjit::TypeId::kUInt8;
    case Type::kByte: return asmjit::TypeId::kInt8;
    case Type::kChar: return asmjit::TypeId::kUInt16;
    case Type::kShort: return asmjit::TypeId::kInt16;
    case Type::kInt: return asmjit::TypeId::kInt32;
    case Type::kLong: return asmjit::TypeId::kInt64;
    case Type::kFloat: return asmjit::TypeId::kFloat32;
    case Type::kDouble: return asmjit::TypeId::kFloat64;
    case Type::kReference: break;
  }
  return asmjit::TypeId::kUIntPtr;
}

// A thunk only passes its arguments to the method's native: no frame, no checks and no unwind
// table. AsmJit keeps its buffers between thunks, and uses its default, fastest, kind of memory.
class ThunkCompiler {
 public:
  uintptr_t Compile(const Shape& shape) {
    asmjit::FuncSignatureBuilder signature;
    signature.setRet(TypeIdOf(JavaType(shape.result())));
    for (int i = 0; i < 2; ++i) signature.addArg(asmjit::TypeId::kUIntPtr);
    for (const CType& type : shape.parameters()) signature.addArg(TypeIdOf(JavaType(type)));

    code_.reset();
    code_.init(runtime_.environment());
    code_.attach(&compiler_);
    Forward(signature);
    void* thunk = nullptr;
    if (compiler_.finalize() != asmjit::kErrorOk ||
        runtime_.add(&thunk, &code_) != asmjit::kErrorOk) {
      throw std::runtime_error("AsmJit made no thunk");
    }
    return reinterpret_cast<uintptr_t>(thunk);
  }

 private:
  asmjit::x86::Reg NewRegister(asmjit::TypeId type) {
    if (type == asmjit::TypeId::kFloat32) return compiler_.newXmmSs();
    if (type == asmjit::TypeId::kFloat64) return compiler_.newXmmSd();
    return compiler_.newGp(type);
  }

  void Forward(const asmjit::FuncSignature& signature) {
    asmjit::FuncNode* function = compiler_.addFunc(signature);
    std::array<asmjit::x86::Reg, 8> values;
    for (size_t i = 0; i < values.size(); ++i) {
      values[i] = NewRegister(signature.arg(i));
      function->setArg(i, values[i]);
    }
    asmjit::InvokeNode* call = nullptr;
    compiler_.invoke(&call, asmjit::x86::ptr(values[1].as<asmjit::x86::Gp>(), 8), signature);
    for (size_t i = 0; i < values.size(); ++i) call->setArg(i, values[i]);
    const asmjit::x86::Reg result = NewRegister(signature.ret());
    call->setRet(0, result);
    compiler_.ret(result);
    compiler_.endFunc();
  }

  asmjit::JitRuntime runtime_;
  asmjit::CodeHolder code_;
  asmjit::x86::Compiler compiler_;
};

void CompileWithAsmJit(benchmark::State& state) {
  ThunkCompiler compiler;
  CheckForwards(compiler.Compile(NthShape(0)));
  size_t next = 0;
  for (auto _ : state) benchmark::DoNotOptimize(compiler.Compile(NthShape(next++)));
}

// From a Shape to a share in its code, and the release of that share. It asks for `count` shapes
// in turn, a power of two.
void Hit(benchmark::State& state, size_t count) {
  const Generator generator = HostGenerator();
  CodeCache cache = Must(CodeCache::Create());
  std::vector<Shape> shapes;
  for (size_t i = 0; i < count; ++i) Must(cache.Stub(generator, shapes.emplace_back(NthShape(i))));
  size_t next = 0;
  for (auto _ : state)
    benchmark::DoNotOptimize(cache.Stub(generator, shapes[next++ & (count - 1)])->entry());
  if (cache.statistics().compilations != count) throw std::runtime_error("a hit was a miss");
}

int Throw() { throw 1; }

void ThrowOnce(uintptr_t code) {
  try {
    CallWithInts(code, Throw);
  } catch (int) {
    return;
  }
  throw std::runtime_error("the exception was lost");
}

// Each exception passes through one of 16 stubs, which are spread over all that are installed.
void ThrowThroughStub(benchmark::State& state) {
  const Generator generator = HostGenerator();
  CodeCache cache = Must(CodeCache::Create());
  std::vector<Code> stubs;
  for (int64_t i = 0; i < state.range(); ++i) {
    Code stub = Must(cache.Stub(generator, NthShape(i)));
    if (i % (state.range() / 16) == 0) stubs.push_back(std::move(stub));
  }
  for (const Code& stub : stubs) ThrowOnce(stub.entry());  // The unwinder sorts its tables once.
  size_t next = 0;
  for (auto _ : state) ThrowOnce(stubs[next++ % 16].entry());
}

BENCHMARK(DirectCall);
BENCHMARK(CompileWithGangway)->Name("CompileStub/gangway")->Iterations(kCompilations);
BENCHMARK(CompileWithAsmJit)->Name("CompileStub/asmjit")->Iterations(kCompilations);
BENCHMARK(PrepareMoves)->Name("Prepare/generic")->Iterations(kPreparations);
BENCHMARK(PrepareStub)->Name("Prepare/compiled")->Iterations(kPreparations);
BENCHMARK_CAPTURE(Hit, , 64)->Name("CacheHit");
BENCHMARK_CAPTURE(Hit, , 4096)->Name("CacheHit/4096 shapes");
BENCHMARK(ThrowThroughStub)->ArgName("installed")->Arg(16)->Arg(kMostStubs);

}  // namespace
}  // namespace gangway::bench

BENCHMARK_MAIN();
