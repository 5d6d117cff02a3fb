#include "c_downcall.h"

#include "slots.h"

namespace gangway::test {
namespace {

constexpr uint64_t kCanary = 0x0123456789abcdef;
constexpr size_t kResultSlot = 255;

void CallFromC(const CCase& call, const Executable& stub, CDowncall& runtime, Random& random) {
  call.exchange().context = {MockThread::thread(), MockThread::method()};
  RunCaller(call, call.Function("calls_stub"), CConvention::kDefault, random,
            [&](Machine& machine, int popped) {
              runtime.Enter(machine, stub, CalleeSaved(), popped);
              return runtime.ExpectedBytes();
            });
}

void CallWithRegisters(const CCase& call, const InstalledStub& stub, CDowncall& runtime,
                       Machine& machine) {
  const RegisterConvention& convention =
      call.profile().registers.at(RegistersKey(call.generator.target()));
  const CType& result = call.signature().result;
  PinThread(machine, convention.thread, MockThread::thread());
  if (!stub.is_bound) machine.Set(convention.method, MockThread::method(), kWord);
  RegisterPlaces places(convention, machine);
  if (GoesByAddress(result)) places.Put(CScalar::kPtr, runtime.ResultAddress(SizeOf(result)));
  for (const size_t i : call.Passed()) {
    places.Put(PassedType(call.signature().arguments[i]), runtime.ArgumentBits(i));
  }
  const auto* stack = reinterpret_cast<const uint8_t*>(machine.sp);
  const Bytes before(stack, stack + 4096);
  RegisterSet kept = convention.preserved;
  if (const auto* thread = std::get_if<Register>(&convention.thread)) kept.Add(*thread);
  runtime.Enter(machine, stub.code, kept);
  Check(std::equal(before.begin(), before.end(), stack), "the caller's stack is untouched");
  if (GoesByAddress(result)) return runtime.CheckStoredResult();
  const uint64_t bits = ResultBits(machine, IsFloat(result), SizeOf(result));
  CheckValue(result, AddressOf(&bits), runtime.ExpectedBytes(), kTheResult,
             convention.stack_slot_size == 8 ? kWord : 4);
}

void CallWithArray(const CCase& call, const InstalledStub& stub, CDowncall& runtime,
                   Machine& machine) {
  const Layout& layout = call.generator.layout();
  const CType& result = call.signature().result;
  std::vector<uint64_t> memory(4 * call.values.arguments.size() + 8, kCanary);
  const size_t middle = memory.size() / 2;
  Slots slots(layout, AddressOf(&memory[middle]));
  if (GoesByAddress(result)) slots.Put(runtime.ResultAddress(SizeOf(result)), kWord, false);
  for (const size_t i : call.Passed()) {
    const CType type = PassedType(call.signature().arguments[i]);
    slots.Put(runtime.ArgumentBits(i), SizeOf(type), IsWide(type));
  }
  std::vector<uint64_t> expected = memory;
  PassContext(machine, stub, {AddressOf(&memory[middle])});
  runtime.Enter(machine, stub.code, CalleeSaved());
  const bool has_bits = !result.is_void() && !GoesByAddress(result);
  const uint64_t bits = has_bits ? Extended(result, runtime.ExpectedBytes()) : 0;
  if (has_bits && layout.array_result_in_slots) {
    Poke(AddressOf(&expected[middle]), bits,
         Slots::ResultSize(layout, SizeOf(result), !IsFloat(result)));
  } else if (!layout.array_result_in_slots) {
    Check(CoreResultBits(machine) == bits, "the result's bits come back");
  }
  Check(memory == expected, "the slots hold the arguments, or a result that goes there");
  if (GoesByAddress(result)) runtime.CheckStoredResult();
}

void CallWithPointers(const CCase& call, const InstalledStub& stub, CDowncall& runtime,
                      Machine& machine) {
  const CType& result = call.signature().result;
  std::vector<uintptr_t> pointers;
  for (const size_t i : call.Passed()) pointers.push_back(runtime.ArgumentAddress(i));
  const bool is_integer = !result.is_void() && !GoesByAddress(result) && !IsFloat(result);
  PassContext(machine, stub,
              {runtime.ResultAddress(std::max(SizeOf(result), is_integer ? kWord : 0)),
               AddressOf(pointers.data())});
  runtime.Enter(machine, stub.code, CalleeSaved());
  runtime.CheckStoredResult(kWord);
}

}  // namespace

CDowncall::CDowncall(const CCase& call, const Executable& binder, Random& random)
    : MockRuntime(call.generator, call.shape, {}, call.scenario, {.binder = binder.entry()},
                  random),
      call_(call) {
  call.exchange().Send(call.values);
  for (size_t i = 0; i < call.values.arguments.size(); ++i)
    PutAtEndOfPage(i, call.values.arguments[i]);
}

void CDowncall::Enter(Machine& machine, const Executable& stub, RegisterSet preserved, int popped) {
  EnterStub(machine, preserved, popped,
            [&](Machine& expected) { return Serve(machine, stub.entry(), expected); });
}

uintptr_t CDowncall::ArgumentAddress(size_t index) const {
  return AtEndOfPage(index, call_.values.arguments[index].size());
}

uintptr_t CDowncall::ResultAddress(int size) {
  result_address_ = PutAtEndOfPage(kResultSlot, Bytes(size, 0xee));
  Poke(result_address_ - 8, kCanary, 8);
  return result_address_;
}

uint64_t CDowncall::ArgumentBits(size_t index) const {
  const CType& type = call_.signature().arguments[index];
  return GoesByAddress(type) ? ArgumentAddress(index)
                             : WithNoise(type, call_.values.arguments[index]);
}

void CDowncall::CheckStoredResult(int least_size) const {
  Check(Peek(result_address_ - 8, 8) == kCanary, "nothing is stored before the result");
  CheckValue(call_.signature().result, result_address_, ExpectedBytes(), kTheResult, least_size);
}

void CDowncall::RunNative(Machine& machine) {
  const bool is_system_v =
      call_.convention() == CConvention::kSysvAbi ||
      (kHostTarget == Target::kX86_64 && call_.convention() != CConvention::kMsAbi);
  Check(!is_system_v || !call_.signature().fixed_count || machine.Get(Register::Core(0), 1) <= 8,
        "al counts the vector registers");
  RunCompiled(call_, machine, call_.Function("native"));
  if (!is_system_v) machine.TrashShadowSpace();
  Random noise(1);
  machine.Trash(call_.DisputedRegisters() & CalleeSaved(), noise);
}

void CDowncall::CheckResultAt(uintptr_t address) {
  if (!threw()) CheckValue(call_.signature().result, address, ExpectedBytes(), kTheResult);
}

void CDowncall::FinishCall() {
  Finish();
  for (size_t i = 0; i < call_.values.arguments.size(); ++i) {
    const Bytes& sent = call_.values.arguments[i];
    Check(std::equal(sent.begin(), sent.end(), reinterpret_cast<uint8_t*>(ArgumentAddress(i))),
          "a callee that changes its argument does not change the caller's copy");
  }
}

void CallCStub(const CCase& call, const InstalledStub& stub, Random& random) {
  CDowncall runtime(call, stub.binder, random);
  runtime.AddCode(stub.records, stub.prepared.get());
  Machine machine(random);
  switch (call.profile().entry) {
    case Entry::kC: CallFromC(call, stub.code, runtime, random); break;
    case Entry::kRegisters: CallWithRegisters(call, stub, runtime, machine); break;
    case Entry::kArray: CallWithArray(call, stub, runtime, machine); break;
    case Entry::kPointers: CallWithPointers(call, stub, runtime, machine); break;
  }
  Check(machine.X87Depth() == 0, "the x87 stack is empty after the call");
  runtime.FinishCall();
}

}  // namespace gangway::test
