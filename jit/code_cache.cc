#include <gangway/code_cache.h>

#include <algorithm>
#include <bit>
#include <memory>
#include <string>

#include "cache_state.h"
#include "errors.h"
#include "slice_hook.h"
#include "unwind_tables.h"

namespace gangway {
namespace {

using jit_internal::Cache;
using jit_internal::Key;

Status Check(const CodeDescription& description) {
  if (description.size == 0) return Error{"a function cannot be empty"};
  if (!std::has_single_bit(description.alignment) ||
      description.alignment > jit_internal::kMaxAlignment) {
    return Error{"a function's alignment is a power of two up to 64, not " +
                 std::to_string(description.alignment)};
  }
  // A size past the reach of unwind tables is past the cache's limit too, which is its real fault.
  const size_t size = std::min<size_t>(description.size, INT32_MAX);
  return CheckUnwindEvents(kHostTarget, size, description.unwind);
}

[[gnu::cold]] Error ForeignTargetError(Target target) {
  return {"code for " + std::string(Name(target)) +
              " cannot run in this process, whose target is " + std::string(Name(kHostTarget)),
          ErrorCode::kUnsupported};
}

[[gnu::cold]] std::string SymbolOf(const Shape& shape, bool is_binder) {
  if (!is_binder) return "gangway_stub_" + Name(shape);
  return shape.is_method() ? "gangway_binder" : "gangway_c_binder";
}

// Threads generate side by side. If two race for one shape, the first to install it wins.
Result<Code> Compile(Cache& cache, const Key& key, const Generator& generator, const Shape& shape) {
  if (generator.target() != kHostTarget) return ForeignTargetError(generator.target());
  const SliceHook* const tracer = slice_hook;
  const std::string symbol =
      tracer || cache.wants_names() ? SymbolOf(shape, key.is_binder()) : std::string();
  if (tracer) {
    tracer->begin("CompileStub", {{"stub", symbol}, {"profile", generator.profile().name}});
  }
  const auto end_slice = [](const SliceHook* hook) { hook->end(); };
  const std::unique_ptr<const SliceHook, decltype(end_slice)> slice(tracer);
  if (key.is_binder()) {
    const Result<CodeBlob> binder = generator.Binder(shape);
    return binder ? cache.Add(key, *binder, symbol) : binder.error();
  }
  Result<Code> code = Code();
  const auto add = [&](const CodeBlob& stub) { code = cache.Add(key, stub, symbol); };
  const Status made = generator.LendStub(shape, std::cref(add));
  return made ? std::move(code) : made.error();
}

Result<Code> FindOrCompile(Cache& cache, const Key& key, const Generator& generator,
                           const Shape& shape) {
  if (Code code = cache.Find(key)) [[likely]] {
    return code;
  }
  return ErrorIfNoMemory([&] { return Compile(cache, key, generator, shape); });
}

}  // namespace

Code::Code(const Code& other) : record_(other.record_), entry_(other.entry_) {
  if (record_) record_->shares.fetch_add(1, std::memory_order_relaxed);
}

// Only the last share of a record that is not listed needs the lock.
void Code::Release() {
  uint32_t shares = record_->shares.load(std::memory_order_relaxed);
  while (shares != 1) {
    if (record_->shares.compare_exchange_weak(shares, shares - 1, std::memory_order_release,
                                              std::memory_order_relaxed)) {
      return;
    }
  }
  record_->owner.ReleaseLastShare(*record_);
}

std::span<const uint8_t> Code::bytes() const {
  if (!record_) return {};
  return record_->code;
}

std::span<const Safepoint> Code::safepoints() const {
  if (!record_) return {};
  return record_->safepoints();
}

FrameMap Code::frame() const { return record_ ? record_->frame : FrameMap(); }

[[gnu::cold]] Result<CodeCache> CodeCache::Create(const CodeCacheOptions& options) {
  return ErrorIfNoMemory([&]() -> Result<CodeCache> {
    const Result<Cache*> cache = Cache::Create(options);
    if (!cache) return cache.error();
    return CodeCache(*cache);
  });
}

CodeCache::~CodeCache() {
  if (cache_) cache_->Close();
}

Result<Code> CodeCache::Stub(const Generator& generator, const Shape& shape) {
  return FindOrCompile(*cache_, Key::OfStub(generator, shape), generator, shape);
}

Result<Code> CodeCache::Binder(const Generator& generator, const Shape& shape) {
  return FindOrCompile(*cache_, Key::OfBinder(generator, shape), generator, shape);
}

Result<Code> CodeCache::Install(const CodeDescription& description, const CodeWriter& write) {
  return ErrorIfNoMemory([&]() -> Result<Code> {
    if (const Status sound = Check(description); !sound) return sound.error();
    return cache_->Install(description, write);
  });
}

size_t CodeCache::Trim() { return cache_->Trim(/*unpins=*/false); }
size_t CodeCache::TrimCallbacks() { return cache_->Trim(/*unpins=*/true); }

CodeCacheStatistics CodeCache::statistics() const { return cache_->statistics(); }

}  // namespace gangway
