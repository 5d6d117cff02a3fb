#include "native_copies.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <new>
#include <string>

#include "checked/reports.h"
#include "failures.h"
#include "threads/host_thread.h"

// Weak, so that they are found in a sanitized program even if Gangway was built without.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
[[gnu::weak]] void __asan_poison_memory_region(const volatile void* address, size_t size);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* address, size_t size);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace gangway::host {
namespace {

constexpr std::byte kGuardByte{0xf5};  // Rare in data, and never in UTF-8.

// A guarded copy is this, a guard, the data, its terminator and another guard.
struct alignas(2 * sizeof(void*)) CopyHeader {
  static constexpr auto kSeal = static_cast<uintptr_t>(0x6761'6e67'7761'7921);

  static CopyHeader& Of(const void* copy) {
    return *(reinterpret_cast<CopyHeader*>(static_cast<std::byte*>(const_cast<void*>(copy)) -
                                           kGuardSize) -
             1);
  }
  std::byte* data() { return reinterpret_cast<std::byte*>(this + 1) + kGuardSize; }
  std::span<std::byte> bytes() { return {data(), size}; }
  uintptr_t RightSeal() const { return kSeal ^ reinterpret_cast<uintptr_t>(this) ^ size; }

  size_t size;
  size_t terminator;
  volatile uintptr_t seal;  // Volatile, so that it is broken even just before it is freed.
};

void ReportDamage(HostThread& thread, std::string_view function, Damage damage, size_t size) {
  // The release must go on, whether or not there is memory for the message.
  if (damage)
    IfMemoryAllows([&] { ReportMisuse(thread, function, DescribeDamage(*damage, size)); });
}

[[gnu::noinline]] std::byte* NewGuardedCopy(size_t size, size_t terminator) {
  auto* const header = static_cast<CopyHeader*>(
      std::malloc(sizeof(CopyHeader) + 2 * kGuardSize + size + terminator));
  if (!header) throw std::bad_alloc();
  header->size = size;
  header->terminator = terminator;
  header->seal = header->RightSeal();
  RaiseGuards(header->bytes(), terminator);
  return header->data();
}

// So that a native which goes on reading it sees nonsense at once.
[[gnu::noinline]] void FreeGuardedCopy(CopyHeader& header) {
  header.seal = 0;
  std::ranges::fill(header.bytes(), kGuardByte);
  asm volatile("" : : "r"(&header) : "memory");
  std::free(&header);
}

}  // namespace

bool HasAddressSanitizer() { return __asan_poison_memory_region != nullptr; }

void RaiseGuards(std::span<std::byte> data, size_t terminator) {
  std::byte* const end = data.data() + data.size();
  std::fill_n(end, terminator, std::byte{0});
  for (std::byte* guard : {data.data() - kGuardSize, end + terminator}) {
    std::fill_n(guard, kGuardSize, kGuardByte);
    if (HasAddressSanitizer()) __asan_poison_memory_region(guard, kGuardSize);
  }
}

Damage FindDamage(std::span<std::byte> data, size_t terminator) {
  const std::byte* const start = data.data();
  const std::byte* const end = start + data.size();
  if (HasAddressSanitizer()) {
    __asan_unpoison_memory_region(start - kGuardSize, kGuardSize);
    __asan_unpoison_memory_region(end + terminator, kGuardSize);
  }
  Damage damage;
  for (ptrdiff_t i = -ptrdiff_t{kGuardSize}; i < 0; ++i) {
    if (start[i] != kGuardByte) damage = i;
  }
  for (size_t i = terminator + kGuardSize; i-- > 0;) {
    if (end[i] != (i < terminator ? std::byte{0} : kGuardByte)) damage = end + i - start;
  }
  RaiseGuards(data, terminator);
  return damage;
}

std::string DescribeDamage(ptrdiff_t offset, size_t size) {
  return std::string("found a write ") + (offset < 0 ? "before the start" : "past the end") +
         ", at byte " + std::to_string(offset) + " of " + std::to_string(size);
}

std::byte* NewCopy(HostThread& thread, size_t size, size_t terminator) {
  if (thread.guards_copies()) return NewGuardedCopy(size, terminator);
  auto* const copy = static_cast<std::byte*>(std::malloc(std::max<size_t>(size + terminator, 1)));
  if (!copy) throw std::bad_alloc();
  if (terminator != 0) copy[size] = copy[size + terminator - 1] = std::byte{0};
  return copy;
}

bool CheckCopy(HostThread& thread, std::string_view function, const void* copy,
               std::optional<size_t> size) {
  if (!copy || !thread.guards_copies()) return true;
  CopyHeader& header = CopyHeader::Of(copy);
  if (reinterpret_cast<uintptr_t>(copy) % alignof(CopyHeader) != 0 ||
      header.seal != header.RightSeal()) {
    return ReportMisuse(thread, function,
                        "was given memory that is already released, that JNI did not hand out, or "
                        "that was overwritten far before its start");
  }
  ReportDamage(thread, function, FindDamage(header.bytes(), header.terminator), header.size);
  return !size || header.size == *size ||
         ReportMisuse(thread, function, "was given the elements of another array");
}

size_t SizeOfCopy(const void* guarded_copy) { return CopyHeader::Of(guarded_copy).size; }

void FreeCopy(HostThread& thread, const void* copy) {
  if (!copy || !thread.guards_copies()) return std::free(const_cast<void*>(copy));
  FreeGuardedCopy(CopyHeader::Of(copy));
}

void CriticalCopies::Shared::Reconcile() {
  constexpr size_t kRun = 256;
  std::byte* const object = contents.data();
  std::byte* const before = agreed.data();
  for (size_t start = 0; start < contents.size(); start += kRun) {
    const size_t size = std::min(kRun, contents.size() - start);
    if (std::memcmp(copy + start, before + start, size) == 0 &&
        std::memcmp(object + start, before + start, size) == 0) {
      continue;
    }
    for (size_t i = start; i < start + size; ++i) {
      if (copy[i] != before[i]) {
        object[i] = before[i] = copy[i];
      } else if (object[i] != before[i]) {
        copy[i] = before[i] = object[i];
      }
    }
  }
}

void* CriticalCopies::Acquire(HostThread& thread, Object* object, std::span<std::byte> contents) {
  const std::lock_guard lock(mutex_);
  auto found = shared_.find(object);
  if (found != shared_.end()) {
    found->second.Reconcile();
  } else {
    found = shared_.emplace(object, Shared{contents, {contents.begin(), contents.end()}}).first;
    Shared& shared = found->second;
    if (!IfMemoryAllows([&] { shared.copy = NewCopy(thread, contents.size()); })) {
      shared_.erase(found);
      throw std::bad_alloc();
    }
    std::ranges::copy(shared.agreed, shared.copy);
  }
  ++found->second.sections;
  return found->second.copy;
}

bool CriticalCopies::Release(HostThread& thread, std::string_view function, Object* object) {
  std::unique_lock lock(mutex_);
  const auto found = shared_.find(object);
  if (found == shared_.end()) return false;
  Shared& shared = found->second;
  const size_t size = shared.contents.size();
  // The size is set again, in case a write has passed right through the guard.
  CopyHeader::Of(shared.copy).size = size;
  const Damage damage = FindDamage({shared.copy, size});
  shared.Reconcile();
  if (--shared.sections == 0) {
    FreeCopy(thread, shared.copy);
    shared_.erase(found);
  }
  lock.unlock();
  ReportDamage(thread, function, damage, size);
  return true;
}

}  // namespace gangway::host
