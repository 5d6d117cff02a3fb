// What each specialisation of a call site gains over the shared stub, on x86-64. One iteration is
// one call of an empty `int f(int, int)`, whose arguments a JIT has in its frame.
#include <benchmark/benchmark.h>
#include <xbyak/xbyak.h>

#include <array>
#include <stdexcept>

#include <gangway/host/jit.h>

#include "bench/loop.h"

namespace gangway::bench {
namespace {

using namespace host;

enum class Lookup : uint8_t { kNone, kTable, kClassGuard };

struct Variant {
  const char* name;
  Lookup lookup;
  std::optional<Speculation> inlined;  // Without it, the loop calls the shared stub.
};

constexpr Speculation kNothing = {.native = false, .arguments = false};
constexpr Speculation kNative = {.native = true, .arguments = false};
constexpr Variant kVariants[] = {
    {"shared_stub", Lookup::kNone, std::nullopt},
    {"inline", Lookup::kNone, kNothing},
    {"inline+direct", Lookup::kNone, kNative},
    {"inline+folded", Lookup::kNone, Speculation{.native = false, .arguments = true}},
    {"inline+direct+folded", Lookup::kNone, Speculation()},
    {"virtual/shared_stub", Lookup::kTable, std::nullopt},
    {"virtual/table+inline", Lookup::kTable, kNothing},
    {"virtual/class_guard+inline", Lookup::kClassGuard, kNothing},
    {"virtual/class_guard+inline+direct", Lookup::kClassGuard, kNative},
};

size_t calls_with_right_arguments = 0;

[[gnu::aligned(64)]] jint Empty() { return 0; }
jint CountCritical(jint a, jint b) {
  return static_cast<jint>(calls_with_right_arguments += a == 1 && b == 2);
}
jint Count(JNIEnv*, jobject, jint a, jint b) { return CountCritical(a, b); }

// The frame, above the fragment's space. Nothing collects, so the receiver needs no root.
constexpr int kReceiverSlot = 128;
constexpr int kFirstSlot = 136;
constexpr int kSecondSlot = 140;
constexpr int kFrameSize = 152;

// void loop(Thread*, size_t count, Object* receiver), with its top `skew` bytes into a cache line.
class Loop : Xbyak::CodeGenerator {
 public:
  Loop(Jit& jit, Thread& thread, const MethodRecord& method, const Variant& variant,
       Object* receiver, int skew)
      : CodeGenerator(4096, Xbyak::DontSetProtectRWE),
        method_(method),
        thread_(thread),
        receiver_(receiver),
        stub_(Must(jit.cache().Stub(jit.generator(), method.shape()))) {
    if (variant.inlined) fragment_ = MakeFragment(jit, variant);
    Xbyak::Label top;
    EmitPrologue(skew);
    L(top);
    if (variant.lookup == Lookup::kTable) EmitLookup();
    const size_t main = getSize();
    variant.inlined ? nop(fragment_.main.size()) : EmitStubCall(variant.lookup);
    const size_t main_end = getSize();
    dec(rbp);
    jnz(top);
    EmitEpilogue();
    const size_t trap = getSize();
    ud2();
    const size_t slow = getSize();
    nop(fragment_.slow.size());
    auto write = [&](std::span<uint8_t> bytes, uintptr_t at) -> Status {
      std::copy_n(getCode(), getSize(), bytes.begin());
      if (!variant.inlined && variant.lookup == Lookup::kNone) {
        const size_t field = main_end - 4;
        if (!PatchBranch(BranchForm::kX86Rel32, &bytes[field], stub_.entry() - (at + field)))
          return Error{"the stub is too far"};
      }
      return fragment_.CopyTo(bytes.subspan(main), bytes.subspan(slow),
                              {at + main, at + slow, at + trap, at + trap});
    };
    code_ = Must(jit.cache().Install({"loop", getSize(), 64}, write));
  }

  void Run(size_t count) const {
    code_.As<void(Thread*, size_t, Object*)>()(&thread_, count, receiver_);
  }

 private:
  Fragment MakeFragment(Jit& jit, const Variant& variant) const {
    CallSite places = {.thread = Register::Core(rbx.getIdx()),
                       .arguments = {Place::Slot(kFirstSlot), Place::Slot(kSecondSlot)},
                       .result = Place::In(Register::Core(rax.getIdx()))};
    std::vector<Value> arguments = {{1}, {2}};
    if (variant.lookup != Lookup::kNone) {
      places.arguments.insert(places.arguments.begin(), Place::Slot(kReceiverSlot));
      arguments.insert(arguments.begin(), {.l = receiver_});
    }
    if (variant.lookup == Lookup::kTable) {
      places.method = Place::In(Register::Core(rsi.getIdx()));
      return Must(jit.generator().Inline(method_.shape(), places));
    }
    ProfiledSite site(jit, method_, Dispatch::kVirtual, Speculation());
    site.Call(thread_, arguments);
    const InlinedCall call = Must(site.Specialize(places, *variant.inlined)).value();
    if ((call.assumed.native != 0) != variant.inlined->native ||
        call.assumed.arguments.empty() == variant.inlined->arguments) {
      throw std::runtime_error("the site was not specialised as asked");
    }
    return call.fragment;
  }

  void EmitPrologue(int skew) {
    push(rbx);
    push(rbp);
    sub(rsp, kFrameSize);
    mov(rbx, rdi);
    mov(rbp, rsi);
    mov(ptr[rsp + kReceiverSlot], rdx);
    mov(dword[rsp + kFirstSlot], 1);
    mov(dword[rsp + kSecondSlot], 2);
    nop(64 + skew - getSize());
  }

  void EmitEpilogue() {
    add(rsp, kFrameSize);
    pop(rbp);
    pop(rbx);
    ret();
  }

  // As cheap as a method table can be: the class holds the method itself.
  void EmitLookup() {
    const Class& type = method_.owner();
    const_cast<Class&>(type).user_data = const_cast<MethodRecord*>(&method_);
    mov(rax, ptr[rsp + kReceiverSlot]);
    mov(rax, ptr[rax + DefaultHeap::kClassOffset]);
    mov(rsi, ptr[rax + (reinterpret_cast<const char*>(&type.user_data) -
                        reinterpret_cast<const char*>(&type))]);
  }

  // Overrides may differ in kind, so a virtual call is indirect. The other is aimed on installing.
  void EmitStubCall(Lookup lookup) {
    mov(rdi, rbx);
    if (lookup == Lookup::kNone) {
      mov(rsi, reinterpret_cast<uintptr_t>(&method_));
      mov(edx, ptr[rsp + kFirstSlot]);
      mov(ecx, ptr[rsp + kSecondSlot]);
      call(getCurr());
    } else {
      mov(rdx, ptr[rsp + kReceiverSlot]);
      mov(ecx, ptr[rsp + kFirstSlot]);
      mov(r8d, ptr[rsp + kSecondSlot]);
      mov(rax, stub_.entry());
      call(rax);
    }
  }

  const MethodRecord& method_;
  Thread& thread_;
  Object* const receiver_;
  const Code stub_;
  Fragment fragment_ = {.target = kHostTarget};
  Code code_;
};

// Where a loop of a few cycles lies in its cache line can matter more than what is in it, so the
// iterations are shared among four placements.
void Measure(benchmark::State& state, Kind kind, const Variant& variant) {
  const auto runtime = Must(Runtime::Create());
  Thread& thread = *Must(runtime->Attach());
  const auto jit = Must(Jit::Create(*runtime, {.near_address = reinterpret_cast<void*>(Empty)}));
  const MethodRecord& method = *Must(
      jit->DeclareNative(thread, {"b/B", "f", "(II)I", {kind, variant.lookup == Lookup::kNone}}));
  Object* receiver = thread.NewObject(method.owner());

  constexpr size_t kProof = 5;
  runtime->Bind(method, kind == Kind::kCritical ? reinterpret_cast<gangway_code>(CountCritical)
                                                : reinterpret_cast<gangway_code>(Count));
  const Loop counting(*jit, thread, method, variant, receiver, 0);
  calls_with_right_arguments = 0;
  counting.Run(kProof);
  if (calls_with_right_arguments != kProof) throw std::runtime_error("the loop misses its native");

  runtime->Bind(method, reinterpret_cast<gangway_code>(Empty));
  std::vector<std::unique_ptr<Loop>> loops;
  for (const int skew : {0, 16, 32, 48}) {
    loops.push_back(std::make_unique<Loop>(*jit, thread, method, variant, receiver, skew));
  }
  const size_t each = state.max_iterations / loops.size() + 1;
  while (state.KeepRunningBatch(each * loops.size())) {
    for (const auto& loop : loops) loop->Run(each);
  }
}

}  // namespace
}  // namespace gangway::bench

int main(int argc, char** argv) {
  using namespace gangway;
  for (const Kind kind : {Kind::kNormal, Kind::kFast, Kind::kCritical}) {
    for (const bench::Variant& variant : bench::kVariants) {
      if (kind == Kind::kCritical && variant.lookup != bench::Lookup::kNone) continue;
      const std::string name = "CallSite/" + std::string(Name(kind)) + '/' + variant.name;
      benchmark::RegisterBenchmark(name.c_str(), bench::Measure, kind, variant);
    }
  }
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
