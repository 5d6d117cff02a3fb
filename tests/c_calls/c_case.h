// One C signature under one profile, and what its downcalls and upcalls share.
#pragma once

#include <algorithm>
#include <functional>

#include "c_source.h"
#include "installer.h"
#include "library.h"
#include "platform.h"

namespace gangway::test {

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
  // The native's, which has a pointer where the shape may have `thread`.
  const CSignature& signature() const { return declared; }
  // The indices in that of the arguments that the stub's caller gives.
  std::vector<size_t> Passed() const {
    std::vector<size_t> indices;
    for (size_t i = 0; i < declared.arguments.size(); ++i) {
      if (i != shape.signature().thread_position) indices.push_back(i);
    }
    return indices;
  }
  CConvention convention() const { return shape.modifiers().convention; }
  // Those that only one of its convention and the usual one preserves.
  RegisterSet DisputedRegisters() const {
    return (CalleeSaved() | CalleeSaved(convention())) -
           (CalleeSaved() & CalleeSaved(convention()));
  }
  const Profile& profile() const { return generator.profile(); }
  Bytes ResultOrZero(bool is_zero) const {
    return is_zero ? Bytes(values.result.size()) : values.result;
  }

  const Generator& generator;
  const Shape& shape;
  const CSignature& declared;
  const CLibrary& compiled;
  size_t index;
  const CValues& values;
  Scenario scenario;
};

// These throw std::runtime_error at the first thing that is wrong.
void CallCStub(const CCase& call, const InstalledStub& stub, Random& random);
void CallCInline(const CCase& call, const Executable& binder, Random& random);
void CallBack(const CCase& call, const InstalledStub& stub, Random& random);

// Whether an argument may need more of x86's stack than its usual alignment.
inline bool MayRealignStack(const CSignature& signature) {
  return !kHasLinkRegister && std::ranges::any_of(signature.arguments, [](const CType& type) {
    return type.AlignmentOn(tested_target) > 16;
  });
}

// Calls a stub from just before its call, by `serve`, which may change what the caller expects of
// its registers. The stub must keep `preserved`, and pop `popped`.
void EnterStub(Machine& machine, RegisterSet preserved, int popped,
               const std::function<Trap(Machine& expected)>& serve);
// Runs a compiled caller. `enter` plays the function that it calls, and gives the result to expect.
void RunCaller(const CCase& call, uintptr_t caller, CConvention convention, Random& random,
               const std::function<Bytes(Machine&, int popped)>& enter);
// Runs a compiled native or handler, and checks what it received.
void RunCompiled(const CCase& call, Machine& machine, uintptr_t function);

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

// A scalar result's bits, from the core registers or from float register 0.
uint64_t ResultBits(const Machine& machine, bool in_float, int size);

}  // namespace gangway::test
