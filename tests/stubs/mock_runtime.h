// A runtime for any profile that checks, at every call a stub makes, all that a stub promises.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <gangway/generator.h>

#include "compiled_code.h"
#include "machine.h"
#include "mock_heap.h"
#include "mock_paths.h"

namespace gangway::test {

inline void Check(bool holds, const char* promise) {
  if (!holds) throw std::runtime_error(std::string("broken: ") + promise);
}
void CheckEqual(uint64_t actual, uint64_t expected, const char* what, size_t index = 0);

// What happens during one call.
struct Scenario {
  enum class Thrower : uint8_t { kNobody, kNative, kHook, kLock, kSuspend, kUnlock, kLeave };

  static Scenario AllSlow() { return {true, true, true, true, true, true, true}; }
  static Scenario Draw(Random& random);
  std::string ToString() const;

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

class MockRuntime {
 public:
  struct Natives {
    Exchange& exchange;
    uintptr_t native;
    uintptr_t binder;
  };

  MockRuntime(const Generator& generator, const Shape& shape, const CallValues& values,
              const Scenario& scenario, const Natives& natives, Random& random);

  static uintptr_t thread();
  static uintptr_t method();
  // As the caller holds it.
  uint64_t Argument(size_t index) const;
  void AddCode(CodeRecords records) { code_.push_back(std::move(records)); }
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
  bool threw() const { return threw_; }

 private:
  uintptr_t Field(const Offset& offset) const { return thread() + offset.value(); }
  uint32_t Word32(const Offset& offset) const { return Peek(Field(offset), 4); }
  void SetWord32(const Offset& offset, uint32_t value) { Poke(Field(offset), value, 4); }
  bool Has(LayoutField field) const { return given_.Has(field); }
  bool is_raw() const { return policy_.references == ReferenceForm::kRaw; }
  bool roots_class() const { return policy_.class_root && modifiers_.is_static; }
  Layout Complete();
  void SetUpThread();
  void SetState(uint32_t state);
  uint32_t State() const;
  void Raise(uint32_t flags) {
    SetWord32(layout_.thread.flags, Word32(layout_.thread.flags) | flags);
  }
  void Lower(uint32_t flags) {
    SetWord32(layout_.thread.flags, Word32(layout_.thread.flags) & ~flags);
  }
  void MayThrow(Scenario::Thrower who);

  void CheckCall(const Machine& machine, Trap trap, uintptr_t return_address);
  void CheckFrame(const Machine& machine, const CodeRecords& code);
  void CheckFrameRecord(const Machine& machine) const;
  void Collect(bool result_is_root = false);
  void Relocate(uintptr_t slot, int object, const char* what, bool after);

  // mock_steps.cc
  void SetUpSteps();
  void CheckEnterSteps(const Machine& machine, const CodeRecords& code);
  void CheckExitSteps();
  uintptr_t TopFrame();
  void RequestSuspension();
  void QuietPolls();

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

  MockPaths paths_{thread(), method()};
  const Layout& given_;
  const Layout layout_ = Complete();
  const Policy& policy_;
  const Target target_;
  const Shape& shape_;
  const Modifiers& modifiers_;
  const bool is_critical_;
  const std::vector<Type> types_;
  const CallValues& values_;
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
  bool threw_ = false;
  int runtime_calls_ = 0;
  std::array<int, kEntryPointCount> calls_{};
};

// Sign- or zero-extends by type. Anything else keeps its own bytes alone.
uint64_t Extend(Type type, uint64_t bits);

}  // namespace gangway::test
