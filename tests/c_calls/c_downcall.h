// The mock runtime's side of a call to a C function, through a stub or inline.
#pragma once

#include "c_case.h"

namespace gangway::test {

class CDowncall final : public MockRuntime {
 public:
  CDowncall(const CCase& call, const Executable& binder, Random& random);

  // Copies of the arguments, and room for a result of `size` bytes, each at the end of a page.
  uintptr_t ArgumentAddress(size_t index) const;
  uintptr_t ResultAddress(int size);
  // The argument, or its address, as every entry but `c` and `pointers` takes it.
  uint64_t ArgumentBits(size_t index) const;

  void Enter(Machine& machine, const Executable& stub, RegisterSet preserved, int popped = 0);
  Bytes ExpectedBytes() const { return call_.ResultOrZero(threw()); }
  // Checks the thread, and that no argument has changed.
  void FinishCall();
  void CheckStoredResult(int least_size = 0) const;

 private:
  void RunNative(Machine& machine) override;
  void CheckResultAt(uintptr_t address) override;

  const CCase& call_;
  uintptr_t result_address_ = 0;
};

inline CType PassedType(const CType& type) { return GoesByAddress(type) ? CScalar::kPtr : type; }
// Whether it may take two slots of the `array` entry although it fits in one.
inline bool IsWide(const CType& type) {
  return type == CScalar::kI64 || type == CScalar::kU64 || type == CScalar::kF64;
}

}  // namespace gangway::test
