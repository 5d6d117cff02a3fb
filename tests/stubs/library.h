// C source, built by real compilers while the test runs.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <gangway/target.h>

namespace gangway::test {

// For such a source. RISC-V's stores ignore a float's NaN box, where this move gives a NaN without
// it.
inline constexpr const char* kUnboxMacro = R"(
#ifdef __riscv
#define UNBOX(f) ({ float moved; __asm__("fmv.s %0, %1" : "=f"(moved) : "f"(f)); moved; })
#else
#define UNBOX(f) f
#endif
)";

// Throws if the program fails.
void Execute(std::vector<std::string> command);

class Library {
 public:
  // One from gcc, and one from clang at -O2, which trusts that small integers are extended.
  // gcc lacks Apple's conventions and arm64-windows, so there clang at -O0 takes its place.
  static std::vector<Library> Build(Target target, const std::string& source);
  // Links objects for another system, and loads the result.
  static Library Link(Target target, const std::vector<std::string>& objects, std::string compiler);
  // The start of a path that nothing has.
  static std::string NewStem();

  const std::string& compiler() const { return compiler_; }
  uintptr_t Find(const std::string& symbol) const;

 private:
  Library(std::string compiler, const std::string& path);
  Library(std::string compiler, std::function<void*(const std::string&)> find)
      : compiler_(std::move(compiler)), find_(std::move(find)) {}

  static Library LinkElf(const std::vector<std::string>& objects, std::string compiler);
  static Library BuildForOtherSystem(Target target, const std::string& stem, bool optimizes);

  std::string compiler_;
  std::function<void*(const std::string&)> find_;  // The library is never closed.
};

}  // namespace gangway::test
