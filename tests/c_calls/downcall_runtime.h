// The runtime's side of a call to a C function, through a stub or inline.
#pragma once

#include "c_runtime.h"

namespace gangway::test {

class DowncallRuntime final : public CRuntime {
 public:
  DowncallRuntime(const CCase& call, const Code& binder, Random& random);

  // Copies of the arguments, and room for a result of `size` bytes, each at the end of a page.
  uintptr_t ArgumentAddress(size_t index) const;
  uintptr_t ResultAddress(int size);
  // The argument, or its address, as every entry but `c` and `pointers` takes it.
  uint64_t ArgumentBits(size_t index) const;

  // Checks the thread, and that no argument has changed.
  void Finish();
  void CheckStoredResult(int least_size = 0) const;

 private:
  void RunCallee(Machine& machine) override;
  uintptr_t RunOther(Trap trap, const Machine& machine) override;
  void CheckFrame() const;

  int32_t errno_ = 0;
  int deliveries_ = 0;
  uintptr_t result_address_ = 0;
};

inline CType PassedType(const CType& type) { return GoesByAddress(type) ? CScalar::kPtr : type; }

}  // namespace gangway::test
