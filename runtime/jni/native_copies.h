// The memory in which natives get the contents of arrays and strings.
//
// In checked mode, and in any process that has AddressSanitizer, a copy lies between two guards.
// They are tested when it comes back, and the sanitizer is told of them, so that it stops at the
// very instruction that reads or writes one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <gangway/host/object.h>

#include "process/fork.h"

namespace gangway::host {

class HostThread;

bool HasAddressSanitizer();

inline constexpr size_t kGuardSize = 64;

// The offset from the data of a byte outside it that was written.
using Damage = std::optional<ptrdiff_t>;

// For `data` that has room for a guard before it, and for a terminator and a guard after it.
// Finding damage mends it, so that each fault is reported once.
void RaiseGuards(std::span<std::byte> data, size_t terminator = 0);
Damage FindDamage(std::span<std::byte> data, size_t terminator = 0);
std::string DescribeDamage(ptrdiff_t offset, size_t size);

// Room for `size` bytes and then a `terminator` of up to two zeros. Throws std::bad_alloc.
std::byte* NewCopy(HostThread& thread, size_t size, size_t terminator = 0);

// Reports a guard that was written to, or memory that is no copy, as a misuse of `function`.
// Returns whether it may still be used and freed. Null passes.
bool CheckCopy(HostThread& thread, std::string_view function, const void* copy,
               std::optional<size_t> size = {});

size_t SizeOfCopy(const void* guarded_copy);
void FreeCopy(HostThread& thread, const void* copy);

// The guarded copies that stand in for pinned objects. Natives may count on having the object
// itself, so all its critical sections share one copy, and as each begins or ends, the bytes that
// have changed on either side go to the other.
class CriticalCopies {
 public:
  void* Acquire(HostThread& thread, Object* object, std::span<std::byte> contents);

  // Returns whether the object had a critical section, which has now ended.
  bool Release(HostThread& thread, std::string_view function, Object* object);

 private:
  struct Shared {
    std::span<std::byte> contents;
    std::vector<std::byte> agreed;  // What both sides held when they last met.
    std::byte* copy = nullptr;
    uint64_t sections = 0;

    void Reconcile();
  };

  ForkSafeMutex mutex_;  // Its holder never suspends.
  std::map<Object*, Shared> shared_;
};

}  // namespace gangway::host
