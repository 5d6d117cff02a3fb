#include "shared_cache.h"

#include <pthread.h>

#include <cerrno>

#include <gangway/trace.h>

#include "perf_map.h"

namespace gangway::jit_internal {
namespace {

// For fork. It is never destroyed, since a cache may be a static object too.
struct AllCaches {
  static AllCaches& Get() {
    static AllCaches& all = *new AllCaches;
    return all;
  }

  std::once_flag fork_handlers;
  std::mutex mutex;  // Taken before any cache's own.
  std::vector<Cache*> caches;
};

std::string SymbolOf(const Key& key, const Shape& shape) {
  return key.is_binder() ? "gangway_binder" : "gangway_stub_" + Name(shape);
}

}  // namespace

Cache::Cache(const CodeCacheOptions& options, CodeSpace space)
    : options_(options), space_(std::move(space)) {
  AllCaches& all = AllCaches::Get();
  std::call_once(all.fork_handlers, pthread_atfork, BeforeFork,
                 AfterFork<&CodeSpace::AfterForkInParent>, AfterFork<&CodeSpace::AfterForkInChild>);
  const std::lock_guard lock(all.mutex);
  all.caches.push_back(this);
}

Cache::~Cache() {
  AllCaches& all = AllCaches::Get();
  const std::lock_guard lock(all.mutex);
  std::erase(all.caches, this);
}

void Cache::BeforeFork() {
  AllCaches& all = AllCaches::Get();
  all.mutex.lock();
  for (Cache* cache : all.caches) {
    cache->mutex_.lock();
    cache->space_.BeforeFork();
  }
}

template <void (CodeSpace::*kStep)()>
void Cache::AfterFork() {
  const int fork_error = errno;
  AllCaches& all = AllCaches::Get();
  for (Cache* cache : all.caches) {
    (cache->space_.*kStep)();
    cache->mutex_.unlock();
  }
  all.mutex.unlock();
  errno = fork_error;
}

Result<Code> Cache::Compile(const Key& key, const Shape& shape) {
  const Generator& generator = key.generator();
  if (generator.target() != kHostTarget) {
    return Error{"code for " + std::string(Name(generator.target())) +
                 " cannot run in this process, whose target is " + std::string(Name(kHostTarget))};
  }
  const ScopedTrace trace("CompileStub", [&](TraceAnnotations& annotations) {
    annotations.Add("stub", SymbolOf(key, shape));
    annotations.Add("profile", generator.profile().name);
  });
  // Threads generate side by side. If two race for one shape, the first to install it wins.
  const Result<CodeBlob> blob = key.is_binder() ? generator.Binder(shape) : generator.Stub(shape);
  return blob ? Add(key, shape, *blob) : blob.error();
}

Result<Code> Cache::Add(const Key& key, const Shape& shape, const CodeBlob& blob) {
  const std::lock_guard lock(mutex_);
  if (CodeRecord* winner = FindLocked(key)) {
    ++winner->shares;
    return Adopt(*winner);
  }
  const Result<CodeRecord*> allocated =
      Allocate({.size = blob.code.size(), .hot_size = blob.slow_offset}, blob.unwind);
  if (!allocated) return allocated.error();
  CodeRecord& record = **allocated;
  space_.Write(record.block, blob.code);
  record.key.emplace(key);
  record.safepoints = blob.safepoints;
  record.frame = blob.frame;
  if (options_.gdb || options_.perf_map) Announce(record, SymbolOf(key, shape), blob.unwind);
  record.hash = key.hash();
  record.shares.store(2, std::memory_order_release);
  table_.Insert(record);
  ++statistics_.compilations;
  return Adopt(record);
}

Result<Code> Cache::Install(const CodeDescription& description, const CodeWriter& write) {
  // The writer gets a buffer and runs without the lock, so it can neither harm nor hold up others.
  std::unique_lock lock(mutex_);
  const Result<CodeRecord*> allocated =
      Allocate({.size = description.size, .alignment = description.alignment}, description.unwind);
  if (!allocated) return allocated.error();
  CodeRecord& record = **allocated;
  record.shares.store(1, std::memory_order_release);
  lock.unlock();

  Code code = Adopt(record);
  std::vector<uint8_t> bytes(description.size);
  if (const Status written = write(bytes, reinterpret_cast<uintptr_t>(record.address)); !written) {
    return written.error();
  }
  const std::lock_guard again(mutex_);
  if (const Status owned = space_.CheckOwned(); !owned) return owned.error();
  space_.Write(record.block, bytes);
  Announce(record, description.name.empty() ? "gangway_code" : description.name,
           description.unwind);
  return code;
}

CodeRecord* Cache::FindLocked(const Key& key) const {
  CodeRecord* found = nullptr;
  table_.Search(key.hash(), [&](CodeRecord& record) {
    if (record.key->Matches(key)) found = &record;
    return found != nullptr;
  });
  return found;
}

Result<CodeRecord*> Cache::Allocate(const Request& request, std::span<const UnwindEvent> unwind) {
  Result<Block> block = space_.Allocate(request, unwind);
  if (!block && FreeUnheldStubs() != 0) block = space_.Allocate(request, unwind);
  if (!block) return block.error();
  CodeRecord* record = spare_records_ ? std::exchange(spare_records_, spare_records_->next_spare)
                                      : &records_.emplace_back(*this);
  record->block = *block;
  record->address = space_.AddressOf(*block);
  ++statistics_.functions;
  statistics_.code_bytes += block->padding + block->size;
  return record;
}

void Cache::Announce(CodeRecord& record, std::string_view name,
                     std::span<const UnwindEvent> unwind) {
  const std::span code(record.address, record.block.size);
  if (options_.gdb) record.gdb_symbol = std::make_unique<GdbSymbol>(name, code, unwind);
  if (options_.perf_map) AddToPerfMap(name, code);
}

void Cache::Free(CodeRecord& record) {
  record.gdb_symbol.reset();
  record.key.reset();
  record.safepoints.clear();
  record.frame = {};
  space_.Free(record.block);
  --statistics_.functions;
  statistics_.code_bytes -= record.block.padding + record.block.size;
  record.next_spare = std::exchange(spare_records_, &record);
}

size_t Cache::FreeUnheldStubs() {
  size_t count = 0;
  for (CodeRecord* record : table_.Records()) {
    uint32_t only_the_table = 1;
    if (!record->shares.compare_exchange_strong(only_the_table, 0)) continue;
    table_.Remove(*record);
    Free(*record);
    ++count;
  }
  return count;
}

size_t Cache::Trim() {
  const std::lock_guard lock(mutex_);
  return FreeUnheldStubs();
}

CodeCacheStatistics Cache::statistics() const {
  const std::lock_guard lock(mutex_);
  CodeCacheStatistics statistics = statistics_;
  statistics.committed_bytes = space_.committed_bytes();
  return statistics;
}

void Cache::FreeUnshared(CodeRecord& record) {
  std::unique_lock lock(mutex_);
  Free(record);
  DeleteIfDone(std::move(lock));
}

void Cache::Close() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  for (CodeRecord* record : table_.Records()) {
    if (--record->shares == 0) Free(*record);
  }
  DeleteIfDone(std::move(lock));
}

void Cache::DeleteIfDone(std::unique_lock<std::mutex> lock) {
  const bool done = closed_ && statistics_.functions == 0;
  lock.unlock();
  if (done) delete this;
}

}  // namespace gangway::jit_internal
