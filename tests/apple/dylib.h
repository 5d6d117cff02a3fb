// Loads what ld64.lld has linked with -fixup_chains into this Linux process, as dyld would.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

namespace gangway::test {

// Its imports are this process's own functions, so it may use only those for which the two
// conventions agree. It is never unloaded.
class Dylib {
 public:
  explicit Dylib(const std::string& path);

  // By its name in C. Null if the library does not export it.
  void* Find(const std::string& symbol) const;

 private:
  struct Segment {
    uint64_t address, size, file_offset, file_size;
    uint32_t most_protection, protection;
  };

  template <typename T>
  T At(size_t offset) const;
  std::string NameAt(size_t offset) const;
  std::vector<size_t> Commands(uint32_t id) const;

  void Map(const std::vector<Segment>& segments);
  void ApplyFixups(size_t header);
  void ApplyChain(uint8_t* first, const std::vector<void*>& imports) const;
  void ReadSymbols(size_t command);

  std::string file_;
  uint8_t* base_ = nullptr;
  std::unordered_map<std::string, void*> exports_;
};

}  // namespace gangway::test
