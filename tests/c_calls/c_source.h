// The C that real compilers build while the test runs: for each signature a native, a handler, and
// callers of both. It also asserts each type's size, alignment and offsets.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "values.h"

namespace gangway::test {

// How the compiled functions get and give values.
struct alignas(kMaxCAlignment) CExchange {
  static constexpr size_t kRoom = 64 << 10;

  // In `sent` and `received`, each argument follows the one before by this much.
  static size_t Stride(size_t size) { return (size + kMaxCAlignment - 1) & -kMaxCAlignment; }
  void Send(const CValues& values);
  void CheckReceived(const CSignature& signature, const CValues& values) const;

  std::array<uint8_t, kRoom> sent;
  std::array<uint8_t, kRoom> received;
  std::array<uint8_t, kRoom> result;    // For a callee to return...
  std::array<uint8_t, kRoom> returned;  // ...and what a caller got.
  std::array<uintptr_t, 2> context;     // The thread, and the method or the data.
  uintptr_t misalignment;               // Of the aggregates that a callee got in memory.
};

struct WantedFunctions {
  CCall call;
  bool has_c_entry;  // Otherwise only `native` and `calls_back` exist.
};

// Its functions are `native`, `handler`, `calls_stub` and `calls_back`, each followed by its index.
// The last two take the function to call. `misplaced_field` gives the line of a bit-field that is
// not where Gangway has it, or 0. A compiler builds only the calls that it can judge.
std::string CSource(Target target, std::span<const WantedFunctions> wanted);

}  // namespace gangway::test
