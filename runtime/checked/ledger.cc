#include "ledger.h"

#include <mutex>
#include <utility>

#include "host_runtime.h"
#include "reports.h"
#include "threads/host_thread.h"

namespace gangway::host {
namespace {

constexpr std::string_view kBufferGuard = "the guard of a direct buffer";
constexpr size_t kRememberedWarnings = 4096;

uintptr_t KeyOfBuffer(const void* start) { return reinterpret_cast<uintptr_t>(start); }
uintptr_t KeyOfCopy(const void* copy) { return ~reinterpret_cast<uintptr_t>(copy); }

Damage DamageOfBuffer(uintptr_t key, const Loan& buffer) {
  return FindDamage({reinterpret_cast<std::byte*>(key), buffer.size});
}

void ReportUnreleased(HostRuntime& host, Severity severity, const Loan& copy, const char* fate) {
  ReportAt(host, severity, copy.native ? "in " + ToString(copy.native->method()) : "in no method",
           copy.function, std::string("gave a copy that ") + fate);
}

void ReportOldDamage(HostRuntime& host, Damage damage, size_t size) {
  if (!damage) return;
  ReportAt(host, Severity::kMisuse, "at some earlier time", kBufferGuard,
           DescribeDamage(*damage, size));
}

}  // namespace

void Ledger::AddId(const JniValue& id) {
  const std::lock_guard lock(mutex_);
  ids_.try_emplace(id.pointer, id.kind);
}

bool Ledger::Knows(const JniValue& id) {
  const std::lock_guard lock(mutex_);
  const auto found = ids_.find(id.pointer);
  return found != ids_.end() && found->second == id.kind;
}

// There is an older entry if a native gave a copy to `free`.
void Ledger::LendCopy(const void* copy, const Loan& loan) {
  const std::lock_guard lock(mutex_);
  copies_.erase(KeyOfCopy(copy));
  copies_.emplace(KeyOfCopy(copy), loan);
}

std::optional<Loan> Ledger::FindCopy(const void* copy) {
  const std::lock_guard lock(mutex_);
  const auto found = copies_.find(KeyOfCopy(copy));
  return found == copies_.end() ? std::nullopt : std::optional(found->second);
}

void Ledger::ForgetCopy(const void* copy) {
  const std::lock_guard lock(mutex_);
  copies_.erase(KeyOfCopy(copy));
}

void Ledger::GuardBuffer(Object* buffer, std::span<std::byte> memory) {
  RaiseGuards(memory);
  const std::lock_guard lock(mutex_);
  buffers_.emplace(KeyOfBuffer(memory.data()), Loan{buffer, memory.size()});
}

const void* Ledger::BufferAround(const void* address) {
  const std::lock_guard lock(mutex_);
  const auto after = buffers_.upper_bound(KeyOfBuffer(address));
  if (after == buffers_.begin()) return nullptr;
  const auto& [start, buffer] = *std::prev(after);
  return KeyOfBuffer(address) - start <= buffer.size ? reinterpret_cast<void*>(start) : nullptr;
}

void Ledger::CheckBuffer(HostThread& thread, const void* start) {
  std::unique_lock lock(mutex_);
  const auto found = buffers_.find(KeyOfBuffer(start));
  if (found == buffers_.end()) return;
  const size_t size = found->second.size;
  const Damage damage = DamageOfBuffer(found->first, found->second);
  lock.unlock();
  if (damage) ReportMisuse(thread, kBufferGuard, DescribeDamage(*damage, size));
}

Ledger::Loans Ledger::Take(Loans& loans) {
  const std::lock_guard lock(mutex_);
  return std::exchange(loans, {});
}

void Ledger::ReportLosses(HostRuntime& host) {
  if (!has_losses_.load(std::memory_order_relaxed) || !has_losses_.exchange(false)) return;
  for (const auto& [key, loan] : Take(losses_)) {
    if (loan.function) ReportUnreleased(host, Severity::kMisuse, loan, "was never released");
    ReportOldDamage(host, loan.damage, loan.size);
  }
}

bool Ledger::has_loans() {
  const std::lock_guard lock(mutex_);
  return !copies_.empty() || !buffers_.empty() || !losses_.empty();
}

// A library may keep a copy for as long as it keeps the object, so a collection tells which leak.
void Ledger::Close(HostThread& thread) {
  if (!has_loans()) return;
  HostRuntime& host = thread.host();
  static_cast<void>(host.heap().Collect(thread));
  ReportLosses(host);
  for (const auto& [key, copy] : Take(copies_)) {
    ReportUnreleased(host, Severity::kSuspect, copy, "is still out as the runtime shuts down");
  }
  for (const auto& [key, buffer] : Take(buffers_)) {
    ReportOldDamage(host, DamageOfBuffer(key, buffer), buffer.size);
  }
}

void Ledger::VisitWeakRoots(const RootVisitor& visit) {
  const ForkSafeMutex::CalloutLock lock(mutex_);
  for (Loans* loans : {&copies_, &buffers_}) {
    for (auto next = loans->begin(); next != loans->end();) {
      const auto entry = next++;
      Loan& loan = entry->second;
      visit(loan.object);
      if (loan.object) continue;
      if (loans == &buffers_) loan.damage = DamageOfBuffer(entry->first, loan);
      Loans::node_type dead = loans->extract(entry);
      if (dead.mapped().function || dead.mapped().damage) losses_.insert(std::move(dead));
    }
  }
  if (!losses_.empty()) has_losses_ = true;
}

bool Ledger::IsNewWarning(const std::string& message) {
  const std::lock_guard lock(mutex_);
  if (warnings_.size() == kRememberedWarnings) warnings_.clear();
  return warnings_.insert(message).second;
}

}  // namespace gangway::host
