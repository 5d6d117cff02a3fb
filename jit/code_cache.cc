#include <gangway/code_cache.h>

#include <algorithm>
#include <bit>
#include <string>

#include <gangway/trace.h>

#include "cache_state.h"
#include "or_out_of_memory.h"
#include "platform.h"

namespace gangway {
namespace {

using jit_internal::Cache;
using jit_internal::Key;
using jit_internal::OrOutOfMemory;

bool IsSound(const UnwindEvent& event, size_t code_size) {
  if (event.code_offset > code_size) return false;
  switch (event.kind) {
    case UnwindEvent::Kind::kFrameSize: return event.value >= 0 && event.value % 4 == 0;
    case UnwindEvent::Kind::kSaved: return event.value < 0 && event.value % 4 == 0;
    case UnwindEvent::Kind::kRestored:
    case UnwindEvent::Kind::kReturnSigned: return true;
  }
  return false;
}

// DWARF can only toggle that state, and its opcode means something else on other processors.
bool IsSigningSound(std::span<const UnwindEvent> events) {
  int32_t next = 1;
  for (const UnwindEvent& event : events) {
    if (event.kind != UnwindEvent::Kind::kReturnSigned) continue;
    if (event.value != next || !IsaOf(kHostTarget).signs_returns) return false;
    next = 1 - next;
  }
  return true;
}

Status Check(const CodeDescription& description) {
  if (description.size == 0) return Error{"a function cannot be empty"};
  if (!std::has_single_bit(description.alignment) ||
      description.alignment > jit_internal::kMaxAlignment) {
    return Error{"a function's alignment is a power of two up to 64, not " +
                 std::to_string(description.alignment)};
  }
  auto is_sound = [&](const UnwindEvent& event) { return IsSound(event, description.size); };
  if (!std::ranges::is_sorted(description.unwind, {}, &UnwindEvent::code_offset) ||
      !std::ranges::all_of(description.unwind, is_sound)) {
    return Error{
        "unwind events must be in order and within the code, with sizes and offsets that are "
        "multiples of 4, and with registers saved below the CFA"};
  }
  if (!IsSigningSound(description.unwind)) {
    return Error{
        "unwind events must sign the return address and make it plain in turn, and only where the "
        "processor can"};
  }
  return {};
}

// Threads generate side by side. If two race for one shape, the first to install it wins.
template <typename Generate, typename Symbol>
Result<Code> Compile(Cache& cache, const Key& key, Generate generate, Symbol symbol) {
  const Generator& generator = key.generator();
  if (generator.target() != kHostTarget) {
    return Error{"code for " + std::string(Name(generator.target())) +
                     " cannot run in this process, whose target is " +
                     std::string(Name(kHostTarget)),
                 ErrorCode::kUnsupported};
  }
  const ScopedTrace trace("CompileStub", [&](TraceAnnotations& annotations) {
    annotations.Add("stub", symbol());
    annotations.Add("profile", generator.profile().name);
  });
  Result<CodeBlob> blob = generate();
  if (!blob) return blob.error();
  return cache.Add(key, *std::move(blob), cache.wants_names() ? symbol() : std::string());
}

template <typename Generate, typename Symbol>
Result<Code> FindOrCompile(Cache& cache, const Key& key, Generate generate, Symbol symbol) {
  if (Code code = cache.Find(key)) [[likely]] {
    return code;
  }
  return OrOutOfMemory([&] { return Compile(cache, key, generate, symbol); });
}

}  // namespace

Code::Code(const Code& other) : record_(other.record_), entry_(other.entry_) {
  if (record_) record_->shares.fetch_add(1, std::memory_order_relaxed);
}

void Code::Release() {
  if (record_->shares.fetch_sub(1, std::memory_order_acq_rel) == 1) {
    record_->owner.FreeUnshared(*record_);
  }
}

std::span<const uint8_t> Code::bytes() const {
  if (!record_) return {};
  return record_->code;
}

std::span<const Safepoint> Code::safepoints() const {
  if (!record_) return {};
  return record_->safepoints;
}

FrameMap Code::frame() const { return record_ ? record_->frame : FrameMap(); }

Result<CodeCache> CodeCache::Create(const CodeCacheOptions& options) {
  return OrOutOfMemory([&]() -> Result<CodeCache> {
    const Result<Cache*> cache = Cache::Create(options);
    if (!cache) return cache.error();
    return CodeCache(*cache);
  });
}

CodeCache::~CodeCache() {
  if (cache_) cache_->Close();
}

Result<Code> CodeCache::Stub(const Generator& generator, const Shape& shape) {
  return FindOrCompile(
      *cache_, Key::OfStub(generator, shape), [&] { return generator.Stub(shape); },
      [&] { return "gangway_stub_" + Name(shape); });
}

Result<Code> CodeCache::Binder(const Generator& generator, const Shape& shape) {
  return FindOrCompile(
      *cache_, Key::OfBinder(generator, shape), [&] { return generator.Binder(shape); },
      [&] { return std::string(shape.is_method() ? "gangway_binder" : "gangway_c_binder"); });
}

Result<Code> CodeCache::Install(const CodeDescription& description, const CodeWriter& write) {
  return OrOutOfMemory([&]() -> Result<Code> {
    if (const Status sound = Check(description); !sound) return sound.error();
    return cache_->Install(description, write);
  });
}

size_t CodeCache::Trim() { return cache_->Trim(); }

CodeCacheStatistics CodeCache::statistics() const { return cache_->statistics(); }

}  // namespace gangway
