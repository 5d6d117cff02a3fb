// A runtime for any profile that checks, at every call a stub makes, all that a stub promises.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include <gangway/generator.h>

#include "compiled_code.h"
#include "machine.h"
#include "mock_heap.h"
#include "mock_thread.h"

namespace gangway::test {

// What happens during one call.
struct Scenario {
  enum class Thrower : uint8_t { kNobody, kNative, kHook, kLock, kSuspend, kUnlock, kLeave };

  static Scenario AllSlow() { return {true, true, true, true, true, true, true}; }
  static Scenario Draw(Random& random);
  std::string ToString() const;
  bool is_slow() const {
    return suspends || hooks || contends_before || contends_after || tags_result || binds_lazily;
  }

  bool suspends = false;
  bool hooks = false;
  bool contends_before = false;  // For the monitor and the state word.
  bool contends_after = false;
  bool tags_result = false;
  bool binds_lazily = false;
  bool collects = false;
  Thrower thrower = Thrower::kNobody;
};

// A value's bits, with noise above a narrow one. For a reference, its object's number.
struct CallValues {
  std::vector<uint64_t> arguments;  // The receiver comes first.
  uint64_t result = 0;
};

// Code that may make calls, and what it says of them.
struct CodeRecords {
  uintptr_t start = 0;
  std::vector<Safepoint> safepoints;
  FrameMap frame;
};

// Aims every entry point of the thread at its trap.
void InstallTraps(const MockThread& thread);
// Runs the code, and has `serve` play each function that it calls, until it leaves by another trap.
Trap ServeCalls(Machine& machine, uintptr_t pc,
                const std::function<void(Trap, uintptr_t return_address)>& serve);
// Spoils all that a C function of so many arguments may, and gives `size` bytes of a result.
void ReturnFromC(Machine& machine, int arguments, uintptr_t result, int size, Random& random);
// At a call from a stub, which was entered as `caller` has it.
void CheckFrameRecord(const Machine& machine, const Machine& caller, const Policy& policy);

// One downcall. It plays a method's native itself, and a subclass plays a C function.
class MockRuntime : public MockThread {
 public:
  struct Natives {
    Exchange* exchange;
    uintptr_t native;
    uintptr_t binder;
  };

  MockRuntime(const Generator& generator, const Shape& shape, CallValues values,
              const Scenario& scenario, const Natives& natives, Random& random);
  virtual ~MockRuntime() = default;

  // As the caller holds it.
  uint64_t Argument(size_t index) const;
  void AddCode(CodeRecords records, const gangway_prepared* prepared = nullptr);
  void AddFragment(const Fragment& fragment, uintptr_t main, uintptr_t slow);
  // A stub that is called by a fragment, and not by the test.
  void AddSharedStub(CodeRecords records) {
    AddCode(std::move(records));
    is_called_by_test_ = false;
  }

  // The caller's slot for each argument, or 0, if the profile leaves roots there.
  void SetHomes(std::vector<uintptr_t> homes) { homes_ = std::move(homes); }
  // Raises a flag that a critical stub must see, if the scenario and the profile have one.
  bool AskForDetour();

  // Runs the code, serving its calls, until it leaves by some other trap. `preserved` is what the
  // caller expects of its registers, and the collector changes it where they are spilled.
  Trap Serve(Machine& machine, uintptr_t pc, Machine& preserved);

  // After the call: checks the thread, and gives the result extended to 64 bits by its type.
  uint64_t Finish();

 protected:
  // Leaves the machine as the native's return would.
  virtual void RunNative(Machine& machine);
  // What `leave` is given for a result that is not void.
  virtual void CheckResultAt(uintptr_t address);

 private:
  bool is_raw() const { return policy_.references == ReferenceForm::kRaw; }
  bool roots_class() const { return policy_.class_root && modifiers_.is_static; }
  void MayThrow(Scenario::Thrower who);

  void CheckCall(const Machine& machine, Trap trap, uintptr_t return_address);
  void CheckFrame(const Machine& machine, const CodeRecords& code);
  void Collect(bool result_is_root = false);
  void Relocate(uintptr_t slot, int object, const char* what, bool after);

  // mock_steps.cc
  void SetUpSteps();
  void CheckEnterSteps(const Machine& machine, const CodeRecords& code);
  void CheckExitSteps();
  uintptr_t TopFrame();
  void RequestSuspension();
  void QuietPolls();

  void ServeCall(Machine& machine, Trap trap);
  void Native(Machine& machine);
  void ReadBarrier(const Machine& machine);
  void CheckReceived();
  void AfterNative();
  uint64_t NativeResult() const;
  uint64_t ExpectedResult() const;
  uintptr_t Serve(LayoutField entry_point, const Machine& machine);
  void Suspend();
  void Leave(uintptr_t result, uint32_t state);
  void Deliver();
  uintptr_t Decode(uintptr_t handle);
  void Lock(uintptr_t handle);
  void Unlock(uintptr_t handle);
  uintptr_t Start();
  uint32_t End();

  const Target target_;
  const Shape& shape_;
  const Modifiers& modifiers_;
  const bool is_critical_;
  const std::vector<Type> types_;  // A method's.
  const Type result_type_;         // For any value of a C function, a long.
  const CallValues values_;
  const Scenario scenario_;
  const Natives natives_;
  Random& random_;
  const int monitor_;
  MockHeap heap_;

  std::vector<CodeRecords> code_;
  const FrameMap* frame_ = nullptr;  // Of the code that made the latest call.
  ResultState result_state_ = ResultState::kNone;
  Machine* preserved_ = nullptr;
  std::vector<uintptr_t> homes_;
  uintptr_t caller_sp_ = 0;
  bool is_called_by_test_ = true;
  alignas(8) uint64_t local_reference_ = 0;
  int32_t errno_ = 0;

  bool ran_native_ = false;
  bool owes_suspension_ = false;
  bool owes_barrier_ = false;
  bool owes_leave_ = false;
  int runtime_calls_ = 0;
  std::array<int, kEntryPointCount> calls_{};
};

// Sign- or zero-extends by type. Anything else keeps its own bytes alone.
uint64_t Extend(Type type, uint64_t bits);

}  // namespace gangway::test
