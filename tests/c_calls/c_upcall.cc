// The mock runtime's side of an upcall: compiled C calls the stub, and the handler reads each
// entry.
#include <gangway/callback.h>

#include "c_downcall.h"
#include "other_systems.h"
#include "slots.h"
#include "system.h"

namespace gangway::test {
namespace {

constexpr auto kAttach = static_cast<Trap>(21);
constexpr auto kStackOverflow = static_cast<Trap>(22);
constexpr auto kUncaught = static_cast<Trap>(23);

constexpr uintptr_t kData = 0xda7a0000;
constexpr uintptr_t kOuterFrame = 0xf0f0f0f0;
constexpr uintptr_t kOuterUpcall = 0x0c0c0c0c;

// Where a trampoline leaves its record: ecx, r11, r12, t3 or x9.
constexpr Register kCallbackRegister =
    Register::Core(kHostTarget == Target::kX86                    ? 1
                   : kHostTarget == Target::kX86_64 || kIsWindows ? 11
                   : IsThumb(kHostTarget)                         ? 12
                   : kIsRiscv                                     ? 28
                                                                  : 9);

// What happens during one upcall.
struct UpcallScenario {
  UpcallScenario(const Scenario& scenario, Random& random)
      : suspends(scenario.suspends),
        is_stack_low(scenario.hooks),
        contends(scenario.contends_before),
        is_new(scenario.binds_lazily),
        throws(scenario.thrower == Scenario::Thrower::kNative),
        fails_early(scenario.is_slow() && random.OneIn(8)),
        is_runnable(scenario.is_slow() && random.OneIn(6)),
        is_pending(scenario.is_slow() && random.OneIn(16)) {}

  bool suspends;
  bool is_stack_low;
  bool contends;     // For the state word.
  bool is_new;       // The thread is not attached.
  bool throws;       // The handler.
  bool fails_early;  // The stack check throws, or attaching fails.
  bool is_runnable;  // It comes from a fast native.
  bool is_pending;   // It finds an exception.
};

class CUpcall final : MockThread {
 public:
  CUpcall(const CCase& call, Random& random)
      : MockThread(call.generator),
        call_(call),
        random_(random),
        is_critical_(call.shape.is_critical()),
        scenario_(call.scenario, random),
        fields_(layout_.upcalls),
        first_state_(scenario_.is_runnable ? layout_.runnable_state : layout_.native_state) {
    InstallTraps(*this);
    call.exchange().Send(call.values);
    SetThreadWord(scenario_.is_new ? 0 : thread());
    if (scenario_.is_new && random.OneIn(2)) callback_.thread_offset = 0;
    SetState(first_state_);
    SetPointer(layout_.thread.top_frame, kOuterFrame);
    SetPointer(fields_.top_upcall, kOuterUpcall);
    SetPointer(fields_.stack_limit, scenario_.is_stack_low ? ~uintptr_t{0} - 15 : 4096);
    SetPointer(fields_.stack_overflow, AddressOf(kStackOverflow));
    SetPointer(fields_.uncaught, AddressOf(kUncaught));
    if (is_critical_) return;
    if (!scenario_.is_runnable && scenario_.contends) Contend();
    if (scenario_.suspends) Raise(kSuspendFlag);
    owes_suspension_ = scenario_.suspends;
    if (scenario_.is_pending) Throw();
  }

  void Run(const InstalledStub& stub) {
    record_.prepared = stub.prepared.get();
    callback_.stub = reinterpret_cast<gangway_code>(stub.code.entry());
    // Its offsets start from x18, where a Machine leaves the address that it runs.
    if (call_.generator.target() == Target::kArm64Windows && callback_.thread_offset != 0) {
      callback_.thread_offset -= static_cast<intptr_t>(stub.code.entry());
    }
    if (const RegisterConvention* registers = Registers();
        registers && registers->thread.index() == 1) {
      Machine unused(random_);
      PinThread(unused, registers->thread, thread());
    }
    RunCaller(
        call_, call_.Function("calls_back"), call_.convention(), random_,
        [&](Machine& machine, int popped) {
          machine.Set(kCallbackRegister, AddressOf(&callback_), kWord);
          EnterStub(machine, CalleeSaved(call_.convention()), popped, [&](const Machine& caller) {
            return ServeCalls(machine, stub.code.entry(), [&](Trap trap, uintptr_t return_address) {
              if (trap != Trap::kNative)
                return ReturnFromC(machine, 1, RunEntryPoint(trap, machine), kWord, random_);
              // A stub that jumps to its handler has no frame.
              if (HasFrameRecords(call_.generator) && return_address != AddressOf(Trap::kReturn)) {
                CheckFrameRecord(machine, caller, policy_);
              }
              RunHandler(machine);
            });
          });
          return call_.ResultOrZero(!has_result_ || threw_);
        });
    Check(has_result_ || threw_ || was_refused_, "the handler is called");
    Check(!owes_suspension_ || was_refused_, "a suspend request is honoured");
    Check(State() == first_state_, "the thread goes back to the state that it came in");
    Check(Pointer(layout_.thread.top_frame) == kOuterFrame &&
              Pointer(fields_.top_upcall) == kOuterUpcall,
          "the frames are unlinked");
    const bool is_news = threw_ && !scenario_.is_pending && fields_.uncaught;
    Check(reports_ == (is_news ? 1 : 0), "a new exception is reported once");
    const bool is_slow = scenario_.suspends || scenario_.is_stack_low || scenario_.contends ||
                         scenario_.is_new || scenario_.throws || policy_.polls == Polls::kCall;
    Check((is_slow && !is_critical_) || runtime_calls_ == 0,
          "the fast path calls only the handler");
  }

 private:
  const RegisterConvention* Registers() const {
    const Profile& profile = call_.profile();
    return profile.entry == Entry::kRegisters
               ? &profile.registers.at(RegistersKey(call_.generator.target()))
               : nullptr;
  }

  void CheckLinked() const {
    Check(State() == layout_.runnable_state && !owes_suspension_,
          "managed code starts on a runnable thread");
    Check(Pointer(layout_.thread.top_frame) == 0, "no downcall's frame is on top");
    const auto* link = reinterpret_cast<gangway_upcall_frame*>(Pointer(fields_.top_upcall));
    Check(AddressOf(link) != kOuterUpcall && AddressOf(link->previous) == kOuterUpcall &&
              AddressOf(link->top_frame) == kOuterFrame,
          "a walk passes through the upcall's frame");
  }

  uintptr_t RunEntryPoint(Trap trap, const Machine& machine) {
    ++runtime_calls_;
    if (trap >= Trap::kNative) return RunUpcallsOwn(trap, machine);
    CheckEqual(machine.Argument(0), thread(), "an entry point's argument");
    const auto entry_point = static_cast<LayoutField>(trap);
    if (entry_point == LayoutField::kNativeEnd || entry_point == LayoutField::kFastEnd) {
      SetState(layout_.runnable_state);
      return PolledFlags();
    }
    CheckEqual(State(), layout_.runnable_state, "the state in an entry point");
    if (entry_point == LayoutField::kSuspend) {
      Lower(kSuspendFlag);
      owes_suspension_ = false;
      return 0;
    }
    Check(!owes_suspension_, "nothing comes between a suspend request and the suspension");
    Check(entry_point == LayoutField::kNativeStart, "an upcall calls only its own entry points");
    SetState(layout_.native_state);
    return 0;
  }

  uintptr_t RunUpcallsOwn(Trap trap, const Machine& machine) {
    if (trap == kAttach) {
      Check(machine.Argument(0) == AddressOf(&callback_), "`attach` gets the callback");
      was_refused_ = scenario_.fails_early && !scenario_.is_stack_low;
      return was_refused_ ? 0 : thread();
    }
    Check((trap == kStackOverflow || trap == kUncaught) && machine.Argument(0) == thread(),
          "an upcall calls only its own entry points");
    CheckLinked();
    if (trap == kStackOverflow) checked_stack_ = true;
    if (trap == kStackOverflow && scenario_.fails_early) Throw();
    if (trap == kUncaught) ++reports_;
    return random_.Bits();
  }

  void RunHandler(Machine& machine) {
    Check(!has_result_ && !threw_, "the handler runs once, with no exception pending");
    if (!is_critical_) CheckLinked();
    Check(checked_stack_ == (!is_critical_ && scenario_.is_stack_low && fields_.stack_limit),
          "the stack is checked");
    record_ = {};  // A handler may free its own callback.
    switch (call_.profile().entry) {
      case Entry::kC:
        RunCompiled(call_, machine, call_.Function("handler"));
        machine.TrashShadowSpace();
        machine.Trash(call_.DisputedRegisters() - CalleeSaved(), random_);
        CheckContext(call_.exchange().context[0], call_.exchange().context[1]);
        break;
      case Entry::kRegisters: HandleRegisters(machine); break;
      case Entry::kArray: HandleArray(machine); break;
      case Entry::kPointers: HandlePointers(machine); break;
    }
    has_result_ = true;
    if (is_critical_) return;
    if (scenario_.throws) Throw();
    if (!scenario_.is_runnable && scenario_.contends) Contend();
  }

  void CheckContext(uintptr_t given_thread, uintptr_t data) const {
    Check(given_thread == (is_critical_ ? 0 : thread()) && data == kData,
          "the handler gets the thread and the data");
  }

  // An address may be the caller's own, which gcc aligns no further than the stack.
  bool IsAligned(uintptr_t address, const CType& type) const {
    const size_t most =
        call_.compiled.library.compiler() == "gcc" ? kStackAlignment : kMaxCAlignment;
    return address % std::min(type.AlignmentOn(tested_target), most) == 0;
  }

  // `bits` is the argument, or its address.
  void CheckArgument(size_t index, uint64_t bits, bool is_address) const {
    const CType& type = call_.signature().arguments[index];
    const auto address = is_address ? static_cast<uintptr_t>(bits) : AddressOf(&bits);
    Check(!is_address || IsAligned(address, type), "an argument in memory is aligned");
    CheckValue(type, address, call_.values.arguments[index], index, is_address ? 0 : 4);
  }

  void StoreResult(uintptr_t address) const {
    Check(IsAligned(address, call_.signature().result), "the place for a result is aligned");
    std::ranges::copy(call_.values.result, reinterpret_cast<uint8_t*>(address));
  }

  void ReturnScalar(Machine& machine, bool in_float) const {
    const CType& type = call_.signature().result;
    if (type.is_void() || GoesByAddress(type)) return;
    const uint64_t bits = WithNoise(type, call_.values.result);
    if (in_float) return machine.Set(kFloatResult, bits, SizeOf(type));
    machine.Set(CoreResult(0), bits, kWord);
    if (SizeOf(type) > kWord) machine.Set(CoreResult(1), bits >> 32, 4);
  }

  void HandleRegisters(Machine& machine) {
    const RegisterConvention& convention = *Registers();
    const Register* pinned = std::get_if<Register>(&convention.thread);
    CheckContext(pinned         ? machine.Get(*pinned, kWord)
                 : is_critical_ ? 0
                                : thread(),
                 machine.Get(convention.method, kWord));
    RegisterPlaces places(convention, machine);
    const CSignature& signature = call_.signature();
    const uintptr_t result = GoesByAddress(signature.result) ? places.Get(CScalar::kPtr) : 0;
    for (size_t i = 0; i < signature.arguments.size(); ++i) {
      const CType& type = signature.arguments[i];
      CheckArgument(i, places.Get(PassedType(type)), GoesByAddress(type));
    }
    if (result != 0) StoreResult(result);
    RegisterSet changed = (CallerSaved() | CalleeSaved()) - convention.preserved;
    if (pinned) changed.Remove(*pinned);
    machine.Trash(changed, random_);
    ReturnScalar(machine, IsFloat(signature.result));
  }

  void HandleArray(Machine& machine) {
    CheckContext(machine.Argument(0), machine.Argument(1));
    const CSignature& signature = call_.signature();
    const uintptr_t first = machine.Argument(2);
    Slots slots(layout_, first);
    const uintptr_t result = GoesByAddress(signature.result) ? slots.Get(kWord, false) : 0;
    for (size_t i = 0; i < signature.arguments.size(); ++i) {
      const CType type = PassedType(signature.arguments[i]);
      CheckArgument(i, slots.Get(SizeOf(type), IsWide(type)),
                    GoesByAddress(signature.arguments[i]));
    }
    if (result != 0) StoreResult(result);
    const bool is_in_slots = result == 0 && layout_.array_result_in_slots;
    if (is_in_slots) std::ranges::copy(call_.values.result, reinterpret_cast<uint8_t*>(first));
    machine.TrashShadowSpace();
    machine.Trash(CallerSaved(), random_);
    if (!is_in_slots) ReturnScalar(machine, false);
  }

  void HandlePointers(Machine& machine) {
    CheckContext(machine.Argument(0), machine.Argument(1));
    for (size_t i = 0; i < call_.values.arguments.size(); ++i) {
      CheckArgument(i, Peek(machine.Argument(3) + kWord * i), true);
    }
    StoreResult(machine.Argument(2));
    machine.TrashShadowSpace();
    machine.Trash(CallerSaved(), random_);
  }

  const CCase& call_;
  Random& random_;
  const bool is_critical_;
  const UpcallScenario scenario_;
  const UpcallLayout& fields_;
  const uint32_t first_state_;
  gangway_generic_callback record_ = {
      {nullptr, reinterpret_cast<void (*)()>(AddressOf(Trap::kNative)),
       reinterpret_cast<void*>(kData),
       reinterpret_cast<void* (*)(const gangway_callback*)>(AddressOf(kAttach)),
       ThreadWordOffset(call_.generator.target())}};
  gangway_callback& callback_ = record_.callback;
  bool has_result_ = false;
  bool owes_suspension_ = false;
  int runtime_calls_ = 0;
  bool was_refused_ = false;
  bool checked_stack_ = false;
  int reports_ = 0;
};

}  // namespace

void CallBack(const CCase& call, const InstalledStub& stub, Random& random) {
  CUpcall(call, random).Run(stub);
}

}  // namespace gangway::test
