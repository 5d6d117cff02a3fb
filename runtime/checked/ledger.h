// What checked mode remembers for a whole runtime: the IDs and the memory that natives were given.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>

#include <gangway/host/runtime.h>

#include "jni/jni_value.h"
#include "jni/native_copies.h"
#include "process/fork.h"

namespace gangway::host {

// A copy of an array or a string, or the memory of a direct buffer.
struct Loan {
  Object* object;  // A weak root.
  size_t size;
  const char* function = nullptr;        // That made the copy.
  const MethodRecord* native = nullptr;  // That called it.
  size_t hash = 0;                       // Of a string's copy.
  Damage damage;                         // Of a buffer that has died.
};

// Whoever holds its lock never suspends, and reports nothing.
class Ledger {
 public:
  void AddId(const JniValue& id);
  bool Knows(const JniValue& id);

  void LendCopy(const void* copy, const Loan& loan);
  std::optional<Loan> FindCopy(const void* copy);
  void ForgetCopy(const void* copy);

  // The memory has room for a guard on each side, and is freed when `buffer` dies.
  void GuardBuffer(Object* buffer, std::span<std::byte> memory);
  const void* BufferAround(const void* address);  // Its start, or null if it has no guards.
  void CheckBuffer(HostThread& thread, const void* start);

  // Reports the copies whose objects have died, so that nobody can release them any more, and the
  // buffers that died with a guard broken.
  void ReportLosses(HostRuntime& host);

  bool has_loans();
  void Close(HostThread& thread);  // Reports what is left when the runtime shuts down.

  // Before the memory of dead buffers is freed. It allocates nothing.
  void VisitWeakRoots(const RootVisitor& visit);

  bool IsNewWarning(const std::string& message);

  std::atomic<int32_t> global_references = 0;

 private:
  using Loans = std::multimap<uintptr_t, Loan>;

  Loans Take(Loans& loans);

  ForkSafeMutex mutex_;
  std::unordered_map<const void*, JniValue::Kind> ids_;
  Loans copies_;   // By the complement of the address, so that a leak checker still finds a leak.
  Loans buffers_;  // By the address.
  Loans losses_;
  std::atomic<bool> has_losses_ = false;
  std::set<std::string> warnings_;
};

}  // namespace gangway::host
