// What the core classes keep beside the heap.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include <gangway/host/runtime.h>

#include "process/fork.h"

namespace gangway::host {

// For runnable threads. Whoever holds its lock never suspends.
class SideTables {
 public:
  // The first string that was offered with these characters, in a root that never moves.
  Object*& Intern(const std::u16string& chars, Object* offered);

  // It stays the same when the object moves.
  int32_t IdentityHash(Object* object);

  // Zeroed memory that is freed when `owner` dies.
  void* AllocateFor(Object* owner, size_t size);
  // Whether so much has been allocated that way since the last collection that one is due.
  bool WantsCollection();

  // Those that System.setProperty has set.
  std::optional<std::string> Property(const std::string& name);
  void SetProperty(const std::string& name, const std::string& value);

  void VisitRoots(const RootVisitor& visit);
  void VisitWeakRoots(const RootVisitor& visit);

 private:
  struct Hashed {
    Object* object;
    int32_t hash;
  };
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };
  struct Owned {
    Object* object;
    std::unique_ptr<void, Free> memory;
  };

  ForkSafeMutex mutex_;
  std::map<std::u16string, Object*> interned_;
  std::vector<Hashed> hashed_;
  std::unordered_map<Object*, int32_t> hash_by_address_;  // Emptied by each collection.
  uint32_t last_hash_ = 0;
  std::vector<Owned> owned_;
  uint64_t owned_since_collection_ = 0;
  std::map<std::string, std::string> properties_;
};

}  // namespace gangway::host
