// Nothing here takes a lock, so a fork cannot leave one held. Threads that race both do the work.
#include "stubs.h"

#include <array>
#include <atomic>
#include <exception>
#include <memory>
#include <vector>

#include "machine.h"
#include "types.h"

namespace gangway::ffi {
namespace {

// libffi has no status for a lack of memory.
constexpr ffi_status kNoResources = FFI_BAD_ABI;

struct Compiler {
  Generator generator;
  CodeCache cache;
};

// Critical stubs touch no thread, so only the entry and the place of the native matter.
Profile AdapterProfile() {
  Profile profile = *BundledProfile("host");
  profile.name = "libffi";
  profile.entry = Entry::kPointers;
  for (std::optional<Layout>* layout : {&profile.layout32, &profile.layout64}) {
    (*layout)->method = {.declaring_class = 8, .native = 0};
  }
  return profile;
}

// It is never destroyed, since other threads and exit handlers may still make calls.
Compiler* SharedCompiler() {
  static constinit std::atomic<Compiler*> shared = nullptr;
  Compiler* known = shared.load(std::memory_order_acquire);
  if (known) return known;
  Result<Generator> generator = Generator::CreateForHost(AdapterProfile());
  Result<CodeCache> cache = CodeCache::Create();
  if (!generator || !cache) return nullptr;
  auto made = std::make_unique<Compiler>(Compiler{*std::move(generator), *std::move(cache)});
  return shared.compare_exchange_strong(known, made.get()) ? made.release() : known;
}

struct KnownStub {
  uint64_t hash;
  std::vector<uint64_t> summary;
  Code code;
  const KnownStub* next = nullptr;
};

using Bucket = std::atomic<const KnownStub*>;

constexpr int kBucketBits = 13;
constinit std::array<std::array<Bucket, 1 << kBucketBits>, 2> buckets_by_direction{};

struct Hasher {
  void operator()(uint64_t word) { hash = (hash ^ word) * 0x9e3779b97f4a7c15 + (hash >> 32); }

  uint64_t hash = 0;
};

struct Matcher {
  void operator()(uint64_t word) {
    is_same = is_same && next != end && *next == word;
    if (is_same) ++next;
  }

  const uint64_t* next;
  const uint64_t* end;
  bool is_same = true;
};

struct Recorder {
  void operator()(uint64_t word) const { words->push_back(word); }

  std::vector<uint64_t>* words;
};

bool Matches(const KnownStub& known, const ffi_cif& cif) {
  Summary summary(Matcher{known.summary.data(), known.summary.data() + known.summary.size()});
  return summary.Of(cif) && summary.sink().is_same && summary.sink().next == summary.sink().end;
}

[[gnu::noinline]] FoundStub AddStub(const ffi_cif& cif, Direction direction, uint64_t hash,
                                    Bucket& bucket) try {
  std::optional<CSignature> signature = Lower(cif);
  if (!signature) return {.status = FFI_BAD_TYPEDEF};
  const bool is_upcall = direction == Direction::kClosure;
  if (!is_upcall && kMachine.every_call_is_variadic) {
    signature->fixed_count = signature->arguments.size();
  }
  const Result<Shape> shape =
      Shape::Of(*std::move(signature), {.kind = Kind::kCritical, .is_upcall = is_upcall});
  if (!shape) return {.status = FFI_BAD_TYPEDEF};

  Compiler* const compiler = SharedCompiler();
  if (!compiler) return {.status = kNoResources};
  Result<Code> code = compiler->cache.Stub(compiler->generator, *shape);
  if (!code) return {.status = kNoResources};

  auto known = std::make_unique<KnownStub>(KnownStub{.hash = hash, .code = *std::move(code)});
  Summary(Recorder{&known->summary}).Of(cif);
  while (!bucket.compare_exchange_weak(known->next, known.get())) continue;
  return {&known.release()->code};
} catch (const std::exception&) {
  return {.status = kNoResources};
}

}  // namespace

FoundStub StubFor(const ffi_cif& cif, Direction direction) noexcept {
  if (!Serves(cif.abi)) return {.status = FFI_BAD_ABI};
  Summary summary(Hasher{});
  if (!summary.Of(cif)) return {.status = FFI_BAD_TYPEDEF};
  const uint64_t hash = summary.sink().hash;
  Bucket& bucket = buckets_by_direction[static_cast<size_t>(direction)][hash >> (64 - kBucketBits)];
  for (const KnownStub* known = bucket.load(std::memory_order_acquire); known;
       known = known->next) {
    if (known->hash == hash && Matches(*known, cif)) return {&known->code};
  }
  return AddStub(cif, direction, hash, bucket);
}

CodeCache* SharedCache() {
  Compiler* const compiler = SharedCompiler();
  return compiler ? &compiler->cache : nullptr;
}

}  // namespace gangway::ffi
