// Loads what lld-link has linked for arm64 into this Linux process, as Windows would.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

namespace gangway::test {

// As with a Dylib, its imports are this process's own functions, and it is never unloaded.
class Dll {
 public:
  explicit Dll(const std::string& path);

  // Null if the library does not export it.
  void* Find(const std::string& symbol) const;

 private:
  template <typename T>
  T& At(size_t address) const {
    return *reinterpret_cast<T*>(base_ + address);
  }

  void Relocate(size_t first, size_t size, uint64_t linked_base) const;
  void Import(size_t first) const;
  void ReadExports(size_t directory);

  char* base_ = nullptr;
  std::unordered_map<std::string, void*> exports_;
};

}  // namespace gangway::test
