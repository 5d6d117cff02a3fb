// Clients free and reuse their types and never free a cif, so tables are found by content and kept.
// With no lock, a fork cannot leave one held. Threads that race both do the work.
#include <alloca.h>
#include <malloc.h>

#include <array>
#include <atomic>
#include <bit>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <span>

#include <gangway/c_function.h>

#include "adapter.h"

extern "C" const gangway_generic_table gangway_ffi_generic;

namespace gangway::ffi {
namespace {

// A variadic function can be called in ever new ways. Past this, each call prepares its own table.
constexpr size_t kMostBytesKept = size_t{16} << 20;

// The word for it in a shape, or null if no stub follows it.
const char* ConventionOf(ffi_abi abi, [[maybe_unused]] bool is_closure) {
#if defined(__x86_64__)
  if (abi == FFI_WIN64 || abi == FFI_GNUW64) return "ms_abi";
#elif defined(__i386__)
  // These differ only in what the callee pops, and a stub puts its stack pointer back anyway.
  if ((abi == FFI_STDCALL || abi == FFI_MS_CDECL) && !is_closure) return "";
#elif defined(__arm__)
  if (abi == FFI_SYSV) return "aapcs";
#endif
  return abi == FFI_DEFAULT_ABI ? "" : nullptr;
}

// The cif's own numbers, its result, and its arguments.
using Key = std::span<const Passing>;

gangway_prepared* Prepare(Key key, const char* convention, bool is_closure) {
  char* const text = static_cast<char*>(std::malloc(key.size() * (Passing::kLongestSpelling + 1)));
  if (!text) return nullptr;
  char* end = stpcpy(stpcpy(stpcpy(text, is_closure ? "upcall critical " : ""), convention), "(");
  for (const Passing& argument : key.subspan(2)) end = stpcpy(argument.Spell(end), ",");
#ifdef __x86_64__
  if (!is_closure) end = stpcpy(end, "...,");  // As libffi does. ctypes relies on it.
#endif
  key[1].Spell(stpcpy(end[-1] == ',' ? end - 1 : end, ")->"));
  gangway_prepared* const table =
      is_closure ? gangway_prepare_for(&gangway_ffi_generic, text) : gangway_prepare(text);
  std::free(text);
  return table;
}

// Its key follows it.
struct KeptTable {
  const KeptTable* next;
  gangway_prepared* table;
  size_t key_size;
};

using Bucket = std::atomic<const KeptTable*>;

constexpr int kBucketBits = 13;
constinit std::array<Bucket, 1 << kBucketBits> buckets{};
constinit std::atomic<size_t> bytes_kept = 0;

bool Keep(gangway_prepared* table, Key key, Bucket& bucket) {
  auto* const kept = static_cast<KeptTable*>(std::malloc(sizeof(KeptTable) + key.size_bytes()));
  if (!kept) return false;
  *kept = {nullptr, table, key.size()};
  std::memcpy(static_cast<void*>(kept + 1), key.data(), key.size_bytes());
  while (!bucket.compare_exchange_weak(kept->next, kept)) continue;
  bytes_kept += malloc_usable_size(kept) + malloc_usable_size(table);
  return true;
}

[[gnu::noinline]] FoundTable AddTable(Key key, ffi_abi abi, bool is_closure, Bucket& bucket) {
  const int clients_errno = errno;
  errno = 0;
  FoundTable found = {Prepare(key, ConventionOf(abi, is_closure), is_closure)};
  if (!found.table) {
    found.status = errno == ENOMEM ? kNoMemory : FFI_BAD_TYPEDEF;
  } else if (!is_closure) {
    found.is_kept = bytes_kept < kMostBytesKept && Keep(found.table, key, bucket);
  } else if (!Keep(found.table, key, bucket)) {
    gangway_prepared_free(found.table);
    found = {.status = kNoMemory};
  }
  errno = clients_errno;
  return found;
}

// Before glibc 2.35, the first use of a library's thread-local variables takes the loader's lock.
[[gnu::constructor]] void UseThreadLocalsEarly() { gangway_prepare_error(); }

}  // namespace

FoundTable TableFor(const ffi_cif& cif, bool is_closure) {
  if (!ConventionOf(cif.abi, is_closure)) return {.status = FFI_BAD_ABI};
  if (cif.nargs > kMaxCParameters || (cif.nargs != 0 && !cif.arg_types)) {
    return {.status = FFI_BAD_TYPEDEF};
  }
  const size_t size = cif.nargs + 2;
  auto* const key = static_cast<Passing*>(alloca(size * sizeof(Passing)));
  key[0] = {static_cast<uint16_t>(cif.abi), is_closure, cif.nargs};
  auto hash = std::bit_cast<uint64_t>(key[0]);
  for (size_t i = 1; i < size; ++i) {
    const Passing value = Passing::Of(i == 1 ? cif.rtype : cif.arg_types[i - 2], cif.abi, i == 1);
    if (value.form == Passing::kMalformed) return {.status = FFI_BAD_TYPEDEF};
    hash = (std::rotl(hash, 29) ^ std::bit_cast<uint64_t>(key[i] = value)) * 0x9e3779b97f4a7c15;
  }
  Bucket& bucket = buckets[hash >> (64 - kBucketBits)];
  for (const KeptTable* kept = bucket.load(std::memory_order_acquire); kept; kept = kept->next) {
    if (kept->key_size == size && std::memcmp(kept + 1, key, size * sizeof(Passing)) == 0) {
      return {kept->table};
    }
  }
  return AddTable({key, size}, cif.abi, is_closure, bucket);
}

}  // namespace gangway::ffi
