// Calls a stub through each entry.
#include <algorithm>
#include <cstdlib>

#include "call_case.h"
#include "mock_values.h"
#include "other_systems.h"
#include "plan/call_sides.h"
#include "slots.h"
#include "unwind_watch.h"

namespace gangway::test {
namespace {

// Lays out a `registers` call from the profile's documented rules, apart from the generator.
class ManagedCaller {
 public:
  ManagedCaller(const RegisterConvention& convention, Machine& machine)
      : convention_(convention), machine_(machine), taken_(convention.float_arguments.size()) {}

  // Returns the argument's slot, or 0.
  uintptr_t Pass(uint64_t bits, int size, bool is_float) {
    const bool in_registers = is_float ? PassFloat(bits, size) : PassCore(bits, size);
    if (in_registers && !convention_.slot_for_each_argument) return 0;
    const uintptr_t slot = end();
    if (!in_registers) Poke(slot, bits, size);
    stack_ += std::max(size, convention_.stack_slot_size);
    return slot;
  }

  uintptr_t end() const { return machine_.sp + convention_.stack_offset + stack_; }
  RegisterSet used() const { return used_; }

 private:
  bool PassCore(uint64_t bits, int size) {
    const std::vector<Register>& core = convention_.core_arguments;
    const size_t words = size > kWord ? 2 : 1;
    while (words == 2 && convention_.even_register_pairs && next_ < core.size() &&
           core[next_].number() % 2 == 1) {
      ++next_;
    }
    next_ += words;
    if (next_ > core.size()) return false;
    used_ = used_ | RegisterSet{core[next_ - words], core[next_ - 1]};
    machine_.Set(core[next_ - words], bits, kWord);
    if (words == 2) machine_.Set(core[next_ - 1], bits >> 32, kWord);
    return true;
  }

  bool PassFloat(uint64_t bits, int size) {
    const size_t span = IsThumb(kHostTarget) && size == 8 ? 2 : 1;
    for (size_t i = 0; i < taken_.size(); i += span) {
      if (taken_[i] || taken_[i + span - 1]) continue;
      taken_[i] = taken_[i + span - 1] = true;
      machine_.Set(convention_.float_arguments[i], bits, size);
      return true;
    }
    taken_.assign(taken_.size(), true);
    return false;
  }

  const RegisterConvention& convention_;
  Machine& machine_;
  std::vector<bool> taken_;
  RegisterSet used_;  // The core registers that carry arguments.
  size_t next_ = 0;
  int stack_ = 0;
};

// Runs the stub from just before its call, and checks all but the result. False if it jumped to
// the exception exit, and so has none.
bool Enter(const CallCase& call, MockRuntime& runtime, const InstalledStub& stub, Machine& machine,
           RegisterSet preserved) {
  const Layout& layout = call.generator.layout();
  Machine expected = machine;
  machine.PushReturnAddress(AddressOf(Trap::kReturn));
  const uintptr_t banged = machine.sp - layout.stack_bang;
  if (layout.stack_bang != 0) Poke(banged, kUnwritten);
  const UnwindWatch watch(expected, preserved);
  const Trap trap = runtime.Serve(machine, stub.code.entry(), expected);
  watch.Check();
  const bool exits = runtime.threw() && layout.Has(LayoutField::kExceptionExit);
  Check(trap == (exits ? Trap::kExceptionExit : Trap::kReturn), "the stub leaves as it should");
  if (exits) CheckEqual(machine.PopReturnAddress(), AddressOf(Trap::kReturn), "the exit's return");
  if (layout.stack_bang != 0) Check(Peek(banged) != kUnwritten, "the stack is banged");
  CheckPreserved(machine, expected, preserved);
  CheckEqual(exits ? machine.X87Depth() : 0, 0, "the x87 stack's depth at the exit");
  return !exits;
}

void CheckDetour(const RegisterConvention& convention, const InstalledStub& stub, Machine machine,
                 RegisterSet kept) {
  Machine expected = machine;
  expected.Set(convention.method, MockRuntime::method(), kWord);
  machine.PushReturnAddress(AddressOf(Trap::kReturn));
  const UnwindWatch watch(expected, convention.preserved);
  Check(machine.Run(stub.code.entry()) == Trap::kDetour, "a raised flag leads to the detour");
  watch.Check();
  CheckEqual(machine.PopReturnAddress(), AddressOf(Trap::kReturn), "the detour's return address");
  kept.Add(convention.method);
  for (const Register reg : convention.float_arguments) kept.Add(reg);
  CheckPreserved(machine, expected, kept);
}

void CheckSpills(const Generator& generator, const Shape& shape, const FrameMap& frame,
                 RegisterSet preserved) {
  if (!generator.profile().policy.spill_preserved || shape.modifiers().kind == Kind::kCritical)
    return;
  if (HasFrameRecords(generator)) preserved.Remove(kFramePointer);
  CheckEqual(frame.spilled_registers, preserved.core().bits(), "the spilled set");
}

void CallFromManagedCode(const CallCase& call, const InstalledStub& stub, MockRuntime& runtime,
                         Random& random) {
  const Generator& generator = call.generator;
  const RegisterConvention& convention = generator.profile().registers.at(generator.target());
  const int reference_size = generator.layout().reference_size;
  Machine machine(random);
  PinThread(machine, convention.thread, MockRuntime::thread());
  if (!stub.is_bound) machine.Set(convention.method, MockRuntime::method(), kWord);
  ManagedCaller caller(convention, machine);
  std::vector<uintptr_t> homes;
  for (const Type type : AllArguments(call.shape)) {
    const uintptr_t slot = caller.Pass(runtime.Argument(homes.size()),
                                       std::max(SizeOf(type, reference_size), 4), IsFloat(type));
    const bool is_root =
        type == Type::kReference && generator.profile().policy.roots == RootHome::kCaller;
    homes.push_back(is_root ? slot : 0);
  }
  runtime.SetHomes(homes);
  const auto* stack = reinterpret_cast<const uint8_t*>(machine.sp);
  const std::vector<uint8_t> before(stack, stack + (caller.end() - machine.sp) + 64);

  RegisterSet kept = convention.preserved;
  if (const auto* thread = std::get_if<Register>(&convention.thread)) kept.Add(*thread);
  CheckSpills(generator, call.shape, stub.records.frame, convention.preserved);
  if (runtime.AskForDetour()) return CheckDetour(convention, stub, machine, kept | caller.used());
  const bool returned = Enter(call, runtime, stub, machine, kept);
  for (const uintptr_t home : homes) {
    if (home != 0)
      Poke(home, Peek(AddressOf(&before[home - machine.sp]), reference_size), reference_size);
  }
  Check(std::equal(before.begin(), before.end(), stack), "the caller's stack is untouched");
  CheckEqual(machine.X87Depth(), 0, "the x87 stack's depth after the call");

  const uint64_t expected = runtime.Finish();
  if (!returned) return;
  const Type type = JavaType(call.shape.result());
  const int size = SizeOf(type, reference_size);
  if (IsFloat(type)) return CheckResult(machine.Get(kFloatResult, size), expected, size);
  if (size == 0) return;
  const bool fills_word = convention.stack_slot_size == 8 || type == Type::kReference || size == 8;
  CheckResult(machine.Get(CoreResult(0), kWord), expected, fills_word ? kWord : 4);
  if (size > kWord) CheckResult(machine.Get(CoreResult(1), kWord), expected >> 32, kWord);
}

// Where the compiled caller has put the references that went on the stack.
std::vector<uintptr_t> HomesInC(const CallCase& call, const MockRuntime& runtime, uintptr_t sp) {
  const Generator& generator = call.generator;
  const StubContext context(generator.profile(), generator.target(), HostBackend());
  const Shape& description = call.shape;
  std::vector<uintptr_t> homes;
  for (const Value& argument : LayOutCEntry(context, description).arguments) {
    const size_t i = homes.size();
    const bool is_root =
        description.arguments()[i].is_reference() && argument.location().is_stack();
    homes.push_back(is_root ? sp + argument.location().value : 0);
    if (!is_root) continue;
    const int size = generator.layout().reference_size;
    const uint64_t sent = runtime.Argument(i);
    CheckEqual(Peek(homes[i], size), Peek(AddressOf(&sent), size), "a root in the caller's slot");
  }
  return homes;
}

// The compiled caller runs until it calls, and takes over again to read the result.
void CallFromC(const CallCase& call, const InstalledStub& stub, MockRuntime& runtime,
               Random& random) {
  const Generator& generator = call.generator;
  Exchange& exchange = call.code.exchange();
  exchange.thread = MockRuntime::thread();
  exchange.method = MockRuntime::method();
  exchange.caller_result = random.Bits();
  for (size_t i = 0; i < call.values.arguments.size(); ++i) exchange.sent[i] = runtime.Argument(i);

  Machine machine(random);
  machine.SetArgument(0, AddressOf(Trap::kStub));
  machine.PushReturnAddress(AddressOf(Trap::kReturn));
  Check(machine.Run(call.code.caller(call.index)) == Trap::kStub, "the caller calls");
  const uintptr_t return_address = machine.PopReturnAddress();
  const Machine caller = machine;
  machine.Trash(CalleeSaved(), random);
  if (generator.profile().policy.roots == RootHome::kCaller) {
    runtime.SetHomes(HomesInC(call, runtime, machine.sp));
  }
  CheckSpills(generator, call.shape, stub.records.frame, CalleeSaved());
  if (!Enter(call, runtime, stub, machine, CalleeSaved())) {
    runtime.Finish();
    return;
  }
  const Type type = JavaType(call.shape.result());
  const int size = SizeOf(type, generator.layout().reference_size);
  const bool is_narrow = size != 0 && size <= 4 && !IsFloat(type);
  Check(!is_narrow || IsWidened(machine.Get(CoreResult(0), kWord)), "the result is widened");
  for (const Register reg : CalleeSaved()) {
    machine.Set(reg, caller.Get(reg, Machine::WidthOf(reg)), Machine::WidthOf(reg));
  }
  Check(machine.Run(return_address) == Trap::kReturn, "the caller returns");
  CheckEqual(machine.X87Depth(), 0, "the x87 stack's depth after the call");
  CheckResult(exchange.caller_result, runtime.Finish(), size == 0 ? 0 : std::max(size, 4));
}

void CallWithArray(const CallCase& call, const InstalledStub& stub, MockRuntime& runtime,
                   Random& random) {
  const Layout& layout = call.generator.layout();
  std::vector<uint64_t> memory(1040, random.Bits());
  const size_t middle = memory.size() / 2;
  Slots slots(layout, AddressOf(&memory[middle]));
  size_t i = 0;
  for (const Type type : AllArguments(call.shape)) {
    slots.Put(runtime.Argument(i++), SizeOf(type, layout.reference_size),
              type == Type::kLong || type == Type::kDouble);
  }
  std::vector<uint64_t> expected = memory;
  Machine machine(random);
  PassContext(machine, stub, {AddressOf(&memory[middle])});
  CheckSpills(call.generator, call.shape, stub.records.frame, CalleeSaved());
  const bool returned = Enter(call, runtime, stub, machine, CalleeSaved());
  CheckEqual(machine.X87Depth(), 0, "the x87 stack's depth after the call");
  const uint64_t result = runtime.Finish();
  const Type type = JavaType(call.shape.result());
  if (returned && layout.array_result_in_slots) {
    const bool is_integer = type != Type::kVoid && !IsFloat(type) && type != Type::kReference;
    Poke(AddressOf(&expected[middle]), result,
         Slots::ResultSize(layout, SizeOf(type, layout.reference_size), is_integer));
  } else if (returned) {
    CheckResult(CoreResultBits(machine), result, 8);
  }
  Check(memory == expected, "the slots hold the arguments, or a result that goes there");
}

void CallThroughPointers(const CallCase& call, const InstalledStub& stub, MockRuntime& runtime,
                         Random& random) {
  std::vector<uint64_t> values(call.values.arguments.size());
  std::vector<uintptr_t> pointers(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = runtime.Argument(i);
    pointers[i] = AddressOf(&values[i]);
  }
  const uint64_t noise = random.Bits();
  uint64_t result = noise;
  Machine machine(random);
  PassContext(machine, stub, {AddressOf(&result), AddressOf(pointers.data())});
  const bool returned = Enter(call, runtime, stub, machine, CalleeSaved());
  CheckEqual(machine.X87Depth(), 0, "the x87 stack's depth after the call");
  uint64_t expected = noise;
  const Type type = JavaType(call.shape.result());
  const int size = SizeOf(type, call.generator.layout().reference_size);
  const bool is_integer = size != 0 && !IsFloat(type) && type != Type::kReference;
  Poke(AddressOf(&expected), runtime.Finish(), is_integer ? std::max(size, kWord) : size);
  if (returned) CheckEqual(result, expected, "the stored result");
}

}  // namespace

void CallStub(const CallCase& call, const InstalledStub& stub, Random& random) {
  const Generator& generator = call.generator;
  MockRuntime runtime(generator, call.shape, call.values, call.scenario,
                      {&call.code.exchange(), call.code.native(call.index), stub.binder.entry()},
                      random);
  runtime.AddCode(stub.records, stub.prepared.get());
  if (generator.profile().entry == Entry::kRegisters) {
    CallFromManagedCode(call, stub, runtime, random);
  } else if (generator.profile().entry == Entry::kPointers) {
    CallThroughPointers(call, stub, runtime, random);
  } else if (generator.profile().entry == Entry::kArray) {
    CallWithArray(call, stub, runtime, random);
  } else {
    CallFromC(call, stub, runtime, random);
  }
}

}  // namespace gangway::test
