// Runs C signatures down and up, through every kind of stub, against what gcc and clang compiled.
#pragma once

#include <gtest/gtest.h>

#include "c_case.h"
#include "other_systems.h"
#include "stub_objects.h"

// Only these have seccomp, which qemu-user lacks, and Android's targets of their own.
#if defined(__linux__) && (defined(__x86_64__) || defined(__i386__))
#define IS_LINUX_ON_X86
#endif

namespace gangway::test {

struct CTrial {
  CCall call;
  Kind kind;
  size_t generator;
};

struct CShapes {
  Shape down;
  Shape up;
};

class CCalls : public testing::TestWithParam<Target> {
 protected:
  CCalls() { tested_target = GetParam(); }
  ~CCalls() override { tested_target = kHostTarget; }

  // Those that the target has. Normal and critical, through each entry of `host`, and under
  // `art-like`'s policies.
  void Pitfalls(std::initializer_list<std::string> signatures);
  void RunDrawn(int64_t count, CCall (*draw)(Random&) = DrawCall);

  Random random_{3};
  void (*forbid_code_)() = nullptr;  // Once the natives are loaded. Only generic stubs run then.

 private:
  void Run(const std::vector<CTrial>& trials);
  void RunTrial(const CTrial& trial, const CShapes& shapes, const GenericStubsOf& generic,
                size_t index, std::vector<CLibrary> libraries);
  void RunStubs(const CTrial& trial, const CShapes& shapes, const Generator& generator,
                const GenericStubsOf* generic, size_t index,
                const std::vector<CLibrary>& libraries);

  std::vector<Generator> generators_;
  StubObjects objects_;
  std::string doing_;
};

// Only what Android passes in its own way, since its other stubs are Linux's.
class AndroidCalls : public CCalls {};

}  // namespace gangway::test
