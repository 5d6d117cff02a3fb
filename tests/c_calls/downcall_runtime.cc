#include "downcall_runtime.h"

namespace gangway::test {
namespace {

constexpr uint32_t kCookie = 0x1111;
constexpr uint32_t kLocalTop = 0x2222;
constexpr uint32_t kNativeErrno = 77;
constexpr uint64_t kCanary = 0x0123456789abcdef;
constexpr size_t kResultSlot = 255;

void CallFromC(const CCase& call, const Code& stub, DowncallRuntime& runtime) {
  call.exchange().context = {runtime.thread(), runtime.method()};
  runtime.RunCaller(call.Function("calls_stub"), [&](Machine& machine, int popped) {
    runtime.Enter(machine, stub.entry(), CalleeSaved(), popped);
  });
}

void CallWithRegisters(const CCase& call, const Code& stub, DowncallRuntime& runtime,
                       Machine& machine) {
  const RegisterConvention& convention = call.profile().registers.at(call.generator.target());
  const CType& result = call.signature().result;
  PinThread(machine, convention.thread, runtime.thread());
  machine.Set(convention.method, runtime.method(), kWord);
  RegisterPlaces places(convention, machine);
  if (GoesByAddress(result)) places.Put(CScalar::kPtr, runtime.ResultAddress(SizeOf(result)));
  for (size_t i = 0; i < call.values.arguments.size(); ++i) {
    places.Put(PassedType(call.signature().arguments[i]), runtime.ArgumentBits(i));
  }
  const auto* stack = reinterpret_cast<const uint8_t*>(machine.sp);
  const Bytes before(stack, stack + 4096);
  RegisterSet kept = convention.preserved;
  if (const auto* thread = std::get_if<Register>(&convention.thread)) kept.Add(*thread);
  runtime.Enter(machine, stub.entry(), kept);
  Check(std::equal(before.begin(), before.end(), stack), "the caller's stack is untouched");
  if (GoesByAddress(result)) return runtime.CheckStoredResult();
  const uint64_t bits = ResultBits(machine, IsFloat(result), SizeOf(result));
  CheckValue(result, AddressOf(&bits), runtime.ExpectedResult(), kTheResult,
             convention.stack_slot_size == 8 ? kWord : 4);
}

void CallWithArray(const CCase& call, const Code& stub, DowncallRuntime& runtime,
                   Machine& machine) {
  const CType& result = call.signature().result;
  std::vector<uint64_t> array;
  if (GoesByAddress(result)) array.push_back(runtime.ResultAddress(SizeOf(result)));
  for (size_t i = 0; i < call.values.arguments.size(); ++i)
    array.push_back(runtime.ArgumentBits(i));
  machine.SetArgument(2, AddressOf(array.data()));
  runtime.Enter(machine, stub.entry(), CalleeSaved());
  const bool has_bits = !result.is_void() && !GoesByAddress(result);
  Check(
      ResultBits(machine, false, 8) == (has_bits ? Extended(result, runtime.ExpectedResult()) : 0),
      "the result's bits come back");
  if (GoesByAddress(result)) runtime.CheckStoredResult();
}

void CallWithPointers(const CCase& call, const Code& stub, DowncallRuntime& runtime,
                      Machine& machine) {
  const CType& result = call.signature().result;
  std::vector<uintptr_t> pointers(call.values.arguments.size());
  for (size_t i = 0; i < pointers.size(); ++i) pointers[i] = runtime.ArgumentAddress(i);
  const bool is_integer = !result.is_void() && !GoesByAddress(result) && !IsFloat(result);
  machine.SetArgument(2, runtime.ResultAddress(std::max(SizeOf(result), is_integer ? kWord : 0)));
  machine.SetArgument(3, AddressOf(pointers.data()));
  runtime.Enter(machine, stub.entry(), CalleeSaved());
  runtime.CheckStoredResult(kWord);
}

}  // namespace

DowncallRuntime::DowncallRuntime(const CCase& call, const Code& binder, Random& random)
    : CRuntime(call, random) {
  const ThreadLayout& t = layout_.thread;
  Set(t.errno_address, AddressOf(&errno_));
  Set(t.saved_errno, 0, 4);
  Set(t.local_cookie, kCookie, 4);
  Set(t.local_top, kLocalTop, 4);
  Poke(method() + *layout_.method.native,
       call.scenario.is_new ? binder.entry() : AddressOf(Trap::kNative));
  Poke(method() + *layout_.method.resolve, AddressOf(Trap::kResolve));
  for (size_t i = 0; i < call.values.arguments.size(); ++i)
    PutAtEndOfPage(i, call.values.arguments[i]);
  if (is_critical_) return;
  if (call.scenario.hooks && policy_.hooks) Raise(kHookFlag);
  if (call.shape.modifiers().kind == Kind::kNormal) Contend();
}

uintptr_t DowncallRuntime::ArgumentAddress(size_t index) const {
  return AtEndOfPage(index, call_.values.arguments[index].size());
}

uintptr_t DowncallRuntime::ResultAddress(int size) {
  result_address_ = PutAtEndOfPage(kResultSlot, Bytes(size, 0xee));
  Poke(result_address_ - 8, kCanary, 8);
  return result_address_;
}

uint64_t DowncallRuntime::ArgumentBits(size_t index) const {
  const CType& type = call_.signature().arguments[index];
  return GoesByAddress(type) ? ArgumentAddress(index)
                             : WithNoise(type, call_.values.arguments[index]);
}

void DowncallRuntime::CheckStoredResult(int least_size) const {
  Check(Peek(result_address_ - 8, 8) == kCanary, "nothing is stored before the result");
  CheckValue(call_.signature().result, result_address_, ExpectedResult(), kTheResult, least_size);
}

void DowncallRuntime::CheckFrame() const {
  const uintptr_t top = Get(layout_.thread.top_frame);
  Check(is_critical_ ? top == 0 : top != 0 && Peek(top) == method(),
        "the frame is published, unless the call is critical");
}

void DowncallRuntime::RunCallee(Machine& machine) {
  const bool is_normal = call_.shape.modifiers().kind == Kind::kNormal;
  Check(!has_result_ && !threw_, "the native runs once, with no exception pending");
  Check(State() == (is_normal ? layout_.native_state : layout_.runnable_state),
        "the state suits the kind");
  CheckFrame();
  Check(kHostTarget != Target::kX86_64 || !call_.signature().fixed_count ||
            machine.Get(Register::Core(0), 1) <= 8,
        "al counts the vector registers");
  RunCompiled(machine, call_.Function("native"));
  has_result_ = true;
  errno_ = kNativeErrno;
  if (is_critical_) return;
  if (call_.scenario.throws) Throw();
  if (call_.scenario.suspends) Raise(kSuspendFlag);
  owes_suspension_ = call_.scenario.suspends;
  if (is_normal) Contend();
}

uintptr_t DowncallRuntime::RunOther(Trap trap, const Machine& machine) {
  CheckFrame();
  errno_ = 0;
  if (trap == Trap::kResolve) {
    Check(machine.Argument(0) == method(), "the binder passes the method");
    return AddressOf(Trap::kNative);
  }
  const CType& result = call_.signature().result;
  switch (static_cast<LayoutField>(trap)) {
    case LayoutField::kMethodEntry:
      if (call_.scenario.fails_early) Throw();
      break;
    case LayoutField::kLeave:
      Check((machine.Argument(1) == 0) == result.is_void(), "`leave` gets the result's address");
      if (!threw_) CheckValue(result, machine.Argument(1), ExpectedResult(), kTheResult);
      break;
    case LayoutField::kDeliverException: ++deliveries_; break;
    default: Check(false, "a C call has no monitor and no handle");
  }
  return random_.Bits();
}

void DowncallRuntime::Finish() {
  const ThreadLayout& t = layout_.thread;
  Check(has_result_ || threw_, "the native is called");
  Check(!owes_suspension_, "a suspend request is honoured");
  Check(deliveries_ == (threw_ ? 1 : 0), "an exception is delivered once");
  Check(State() == layout_.runnable_state && Get(t.top_frame) == 0, "the thread is as it was");
  Check(!t.local_cookie || Get(t.local_cookie, 4) == kCookie, "the local frame is popped");
  const bool captures = call_.shape.modifiers().captures_errno && has_result_;
  Check(!t.saved_errno || Get(t.saved_errno, 4) == (captures ? kNativeErrno : 0),
        "errno is captured if asked");
  const CScenario& s = call_.scenario;
  const bool is_slow =
      s.suspends || s.hooks || s.contends || s.is_new || s.throws || policy_.polls == Polls::kCall;
  Check(is_slow || runtime_calls_ == 0, "the fast path calls only the native");
  for (size_t i = 0; i < call_.values.arguments.size(); ++i) {
    const Bytes& sent = call_.values.arguments[i];
    Check(std::equal(sent.begin(), sent.end(), reinterpret_cast<uint8_t*>(ArgumentAddress(i))),
          "a callee that changes its argument does not change the caller's copy");
  }
}

void CallCStub(const CCase& call, const Code& stub, const Code& binder, Random& random) {
  DowncallRuntime runtime(call, binder, random);
  Machine machine(random);
  machine.SetArgument(0, runtime.thread());
  machine.SetArgument(1, runtime.method());
  switch (call.profile().entry) {
    case Entry::kC: CallFromC(call, stub, runtime); break;
    case Entry::kRegisters: CallWithRegisters(call, stub, runtime, machine); break;
    case Entry::kArray: CallWithArray(call, stub, runtime, machine); break;
    case Entry::kPointers: CallWithPointers(call, stub, runtime, machine); break;
  }
  Check(machine.X87Depth() == 0, "the x87 stack is empty after the call");
  runtime.Finish();
}

}  // namespace gangway::test
