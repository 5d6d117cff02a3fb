// C source, built by real compilers while the test runs.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace gangway::test {

class Library {
 public:
  // One from gcc, and one from clang at -O2, which trusts that small integers are extended.
  static std::vector<Library> Build(const std::string& source);

  const std::string& compiler() const { return compiler_; }
  uintptr_t Find(const std::string& symbol) const;

 private:
  Library(std::string compiler, const std::string& path);

  std::string compiler_;
  void* handle_;  // Never closed.
};

}  // namespace gangway::test
