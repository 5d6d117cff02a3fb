// Callable stubs in this process, for any profile and any runtime. docs/jit.md is the manual.
//
//   CodeCache cache = *CodeCache::Create();
//   Generator generator = *Generator::Create(*BundledProfile("host"), kHostTarget);
//   Shape shape = *Shape::Of("(II)I", {.is_static = true});
//   Code stub = *cache.Stub(generator, shape);
//   int sum = stub.As<int(void*, void*, int, int)>()(thread, method, 2, 3);
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <utility>

#include <gangway/c_function.h>
#include <gangway/code_blob.h>
#include <gangway/generator.h>
#include <gangway/host_target.h>
#include <gangway/method.h>
#include <gangway/result.h>

namespace gangway {

namespace jit_internal {
class Cache;
struct CodeRecord;
}  // namespace jit_internal

// A share in installed code, which stays where it is for as long as any share does, even after its
// cache has gone. Hold one while a thread runs the code, or may return to it.
class Code {
 public:
  Code() = default;
  Code(const Code& other);
  Code(Code&& other) noexcept
      : record_(std::exchange(other.record_, nullptr)), entry_(std::exchange(other.entry_, 0)) {}
  Code& operator=(Code other) noexcept {
    std::swap(record_, other.record_);
    std::swap(entry_, other.entry_);
    return *this;
  }
  ~Code() {
    if (record_) Release();
  }

  explicit operator bool() const { return record_ != nullptr; }

  // The address to call, with its Thumb bit on 32-bit ARM.
  uintptr_t entry() const { return entry_; }
  template <typename Function>
  Function* As() const {
    return reinterpret_cast<Function*>(entry_);
  }

  std::span<const uint8_t> bytes() const;  // Where they run.

  // As in the CodeBlob of a stub or a binder. Empty for other code.
  std::span<const Safepoint> safepoints() const;
  FrameMap frame() const;

 private:
  friend class jit_internal::Cache;
  Code(jit_internal::CodeRecord* record, uintptr_t entry) : record_(record), entry_(entry) {}
  void Release();

  jit_internal::CodeRecord* record_ = nullptr;
  uintptr_t entry_ = 0;
};

struct CodeCacheOptions {
  // Bytes of code: 4 KiB to 512 MiB, rounded down to 4 KiB. Memory is taken as it is needed,
  // and with all records and tables it is at most about three times this.
  size_t limit = size_t{sizeof(void*) == 8 ? 64 : 16} << 20;
  // An address that direct calls should reach, such as a native's. It is only a hint.
  const void* near_address = nullptr;
  // These two need Linux.
  bool gdb = false;          // Name all code for gdb, and let it set breakpoints there.
  bool perf_map = false;     // Describe all code for perf, in files under /tmp.
  bool enforce_bti = false;  // Where the processor has BTI, indirect branches need landing pads.
};

// A function of the caller's own. On 32-bit ARM it is Thumb code.
struct CodeDescription {
  std::string_view name;  // For gdb and perf.
  size_t size = 0;
  size_t alignment = 16;  // A power of two, up to 64.
  // In the order of their offsets. With none, backtraces end here and exceptions cannot pass.
  std::span<const UnwindEvent> unwind;
};

// Fills `bytes` with code that will run at `address`, which has no Thumb bit. It may use the cache.
using CodeWriter = std::function<Status(std::span<uint8_t> bytes, uintptr_t address)>;

struct CodeCacheStatistics {
  size_t functions = 0;        // Installed now: stubs, binders and batches of callbacks too.
  size_t code_bytes = 0;       // Their sizes, with the padding before each.
  size_t committed_bytes = 0;  // Of the limit, what is backed by memory.
  uint64_t compilations = 0;   // Stubs and binders installed so far.
};

// Any number of threads may use a cache at once. After a fork, each process has its own.
class CodeCache {
 public:
  // Fails if the system refuses executable memory.
  static Result<CodeCache> Create(const CodeCacheOptions& options = {});

  CodeCache(CodeCache&& other) noexcept : cache_(std::exchange(other.cache_, nullptr)) {}
  CodeCache& operator=(CodeCache other) noexcept {
    std::swap(cache_, other.cache_);
    return *this;
  }
  ~CodeCache();  // If no callback is left, it frees what TrimCallbacks would.

  // Compiles on first use. A hit takes no lock and allocates nothing. Copies of a Generator share
  // their code, and generators created apart do not. The target must be kHostTarget. An
  // upcall's stub is for a callback: see <gangway/cached_callback.h>.
  Result<Code> Stub(const Generator& generator, const Shape& shape);
  Result<Code> Binder(const Generator& generator, const Shape& shape);

  // The code is freed with its last share. A failure of `write` is passed on.
  Result<Code> Install(const CodeDescription& description, const CodeWriter& write);

  // Frees the stubs, binders and batches of callbacks that nobody holds, as a full cache does, and
  // returns their number. Unused pages go back to the system.
  size_t Trim();

  // Trim keeps the stub of a callback that was called and has gone, as its handler may be running
  // still. This frees those too, for a program that knows that no other thread or coroutine is in
  // such a handler.
  size_t TrimCallbacks();

  CodeCacheStatistics statistics() const;

 private:
  friend class jit_internal::Cache;
  explicit CodeCache(jit_internal::Cache* cache) : cache_(cache) {}

  jit_internal::Cache* cache_;
};

}  // namespace gangway
