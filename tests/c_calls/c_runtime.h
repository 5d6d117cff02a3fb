// A runtime for any profile, as much of one as C calls need. It checks each call that a stub makes,
// and then trashes every register that it may.
#pragma once

#include <functional>

#include <gangway/code_cache.h>

#include "c_source.h"
#include "library.h"
#include "mock_paths.h"

namespace gangway::test {

// What happens during one call, in either direction.
struct CScenario {
  static CScenario AllSlow() { return {true, true, true, true}; }
  static CScenario Draw(Random& random);
  std::string ToString() const;

  bool suspends = false;
  bool hooks = false;        // For an upcall, the stack is past its limit.
  bool contends = false;     // For the state word.
  bool is_new = false;       // The native is not bound, or the thread is not attached.
  bool throws = false;       // The native or the handler.
  bool fails_early = false;  // A hook or the stack check throws, or attaching fails.
  bool is_runnable = false;  // An upcall comes from a fast native.
  bool is_pending = false;   // An upcall finds an exception.
};

struct CLibrary {
  Library library;
  CExchange* exchange = reinterpret_cast<CExchange*>(library.Find("exchange"));
};

// One signature under one profile, with the functions that one compiler built for it.
struct CCase {
  CExchange& exchange() const { return *compiled.exchange; }
  uintptr_t Function(const char* name) const {
    return compiled.library.Find(name + std::to_string(index));
  }
  const CSignature& signature() const { return shape.signature(); }
  const Profile& profile() const { return generator.profile(); }

  const Generator& generator;
  const Shape& shape;
  const CLibrary& compiled;
  size_t index;
  const CallValues& values;
  CScenario scenario;
};

// These throw std::runtime_error at the first thing that is wrong.
void CallCStub(const CCase& call, const Code& stub, const Code& binder, Random& random);
void CallCInline(const CCase& call, const Code& binder, Random& random);
void CallBack(const CCase& call, const Code& stub, Random& random);

class CRuntime {
 public:
  static constexpr uint32_t kSuspendFlag = 1;
  static constexpr uint32_t kHookFlag = 2;
  static constexpr uint32_t kStateNoise = 0x100;  // Makes a swap of the state word fail.

  CRuntime(const CCase& call, Random& random);
  virtual ~CRuntime() = default;

  static uintptr_t thread();
  static uintptr_t method();

  // Runs the code, serving its calls, until it returns or leaves by an exit.
  Trap Serve(Machine& machine, uintptr_t pc);
  // The same for a stub, from just before its call. It must keep `preserved`, and pop `popped`.
  void Enter(Machine& machine, uintptr_t stub, RegisterSet preserved, int popped = 0);
  // Runs a compiled caller, and has `enter` play the function that it calls.
  void RunCaller(uintptr_t caller, const std::function<void(Machine&, int popped)>& enter);

  bool threw() const { return threw_; }
  Bytes ExpectedResult() const {
    return has_result_ && !threw_ ? call_.values.result : Bytes(call_.values.result.size());
  }

 protected:
  // The native or the handler. It leaves the machine as that function's return would.
  virtual void RunCallee(Machine& machine) = 0;
  virtual uintptr_t RunOther(Trap trap, const Machine& machine) = 0;

  void RunCompiled(Machine& machine, uintptr_t function);
  uintptr_t Get(const Offset& field, int size = kWord) const {
    return Peek(thread() + field.value(), size);
  }
  void Set(const Offset& field, uint64_t value, int size = kWord);
  uint32_t State() const;
  void SetState(uint32_t state);
  void Contend();
  void Raise(uint32_t flag) { Set(layout_.thread.flags, Get(layout_.thread.flags, 4) | flag, 4); }
  void Throw();

  const CCase& call_;
  const Layout layout_;  // With an offset for each path.
  const Policy& policy_;
  const bool is_critical_;
  Random& random_;
  bool has_result_ = false;
  bool threw_ = false;
  bool owes_suspension_ = false;
  int runtime_calls_ = 0;

 private:
  uintptr_t RunEntryPoint(Trap trap, const Machine& machine);
  void CheckFrameRecord(const Machine& machine, uintptr_t return_address) const;

  const Machine* entered_with_ = nullptr;
};

// Where a `registers` entry has each scalar in turn, by the documented rules.
class RegisterPlaces {
 public:
  RegisterPlaces(const RegisterConvention& convention, Machine& machine)
      : convention_(convention), machine_(machine), taken_(convention.float_arguments.size()) {}

  void Put(const CType& type, uint64_t bits);
  uint64_t Get(const CType& type);

 private:
  // A register for each word, or else none and an address.
  std::pair<std::vector<Register>, uintptr_t> Next(int size, bool is_float);
  std::vector<Register> NextRegisters(int size, bool is_float);

  const RegisterConvention& convention_;
  Machine& machine_;
  std::vector<bool> taken_;
  size_t next_ = 0;
  int stack_ = 0;
};

void PinThread(Machine& machine, const std::variant<Register, Segment>& where, uintptr_t thread);
void CheckPreserved(const Machine& after, const Machine& before, RegisterSet registers);
// A scalar result's bits, from the core registers or from float register 0.
uint64_t ResultBits(const Machine& machine, bool in_float, int size);

}  // namespace gangway::test
