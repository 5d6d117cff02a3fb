// Stubs that can be called with no runtime, and functions of a JIT's own.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <string>

#include <gangway/code_cache.h>
#include <gangway/profile.h>

#include "assembler.h"
#include "jit_test_support.h"

namespace gangway::test {

inline constexpr size_t kKiB = 1024;

using Native = int(void* env, void* type, int a, int b);

inline int Add(void*, void*, int a, int b) { return a + b; }

inline const Generator& Host() {
  static const Generator generator = Must(Generator::Create(*BundledProfile("host"), kHostTarget));
  return generator;
}

// A different shape for each number. All start with two ints, and the natives ignore the rest.
inline Shape NthShape(size_t number) {
  std::string descriptor = "(II";
  for (; number != 0; number /= 4) descriptor += std::array{"I", "J", "F", "[I"}[number % 4];
  return Must(Shape::Of(descriptor + ")I", {.is_static = true}));
}

// As the `host` profile lays it out.
struct BareMethod {
  void* declaring_class = nullptr;
  std::atomic<Native*> native = Add;
  Native* (*resolve)(BareMethod*) = nullptr;
};

// A zeroed thread has no flags up, so a stub never leaves its fast path.
inline int CallStub(const Code& stub, int a, int b, const BareMethod& method = {}) {
  std::array<void*, 32> thread{};
  return stub.As<int(void*, const BareMethod*, int, int)>()(thread.data(), &method, a, b);
}

inline Result<Code> InstallBytes(CodeCache& cache, const CodeDescription& description,
                                 std::span<const uint8_t> code) {
  return cache.Install(description, [&](std::span<uint8_t> bytes, uintptr_t) -> Status {
    std::ranges::copy(code, bytes.begin());
    return {};
  });
}

inline Result<Code> InstallMachine(CodeCache& cache, const tiny::Machine& machine) {
  return InstallBytes(cache, {.size = machine.code.size(), .unwind = machine.unwind}, machine.code);
}

// A function of at least `size` bytes that returns `value`.
inline Result<Code> InstallConstant(CodeCache& cache, int value, size_t size = 0) {
  tiny::Machine machine;
  machine.Enter(16);
  machine.Constant(tiny::kValue, value);
  machine.Leave(16);
  return InstallBytes(
      cache, {.size = std::max(size, machine.code.size()), .unwind = machine.unwind}, machine.code);
}

inline int ValueOf(const Code& constant) {
  return constant.As<int(void*, void*)>()(nullptr, nullptr);
}

// Installs, runs and frees enough functions to use all of a small cache several times.
inline bool Churn(CodeCache& cache, int value) {
  for (int i = 0; i < 100; ++i) {
    if (ValueOf(Must(InstallConstant(cache, value, 600))) != value) return false;
  }
  return true;
}

}  // namespace gangway::test
