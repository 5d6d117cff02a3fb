#include "cache_state.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "convention.h"
#include "errors.h"
#include "or_out_of_memory.h"
#include "platform.h"
#include "trampolines.h"
#include "unwind_rules.h"

namespace gangway::jit_internal {

Result<Cache*> Cache::Create(const CodeCacheOptions& options) {
  if (!ForkGuard::CanGuard()) return OutOfMemoryError();
  Result<CodeSpace> space = CodeSpace::Create(options);
  if (!space) return space.error();
  using Log = std::unique_ptr<os::ProfilerLog>;
  Result<Log> log = options.perf_map ? os::ProfilerLog::Create() : Log();
  if (!log) return log.error();
  return new Cache(*std::move(space), options.gdb, *std::move(log));
}

Cache::Cache(CodeSpace space, bool tells_gdb, std::unique_ptr<os::ProfilerLog> profiler_log)
    : tells_gdb_(tells_gdb), profiler_log_(std::move(profiler_log)), space_(std::move(space)) {}

Result<Code> Cache::Add(const Key& key, CodeBlob blob, std::string_view name) {
  const auto rules = EncodeUnwindRules(blob.code.size(), blob.unwind);
  if (!rules) return rules.error();
  const std::lock_guard lock(mutex_);
  if (CodeRecord* winner = FindLocked(key)) {
    ++winner->shares;
    return Adopt(*winner);
  }
  table_.MakeRoomForOne();
  Result<Unpublished> allocated =
      Allocate({.size = blob.code.size(), .hot_size = blob.slow_offset}, *rules);
  if (!allocated) return allocated.error();
  CodeRecord& record = **allocated;
  record.key.emplace(key);
  if (const Status filled = Fill(record, {name, blob.code, blob.unwind, *rules}); !filled) {
    return filled.error();
  }
  record.safepoints = std::move(blob.safepoints);
  record.frame = blob.frame;
  record.hash = key.hash();
  record.shares.store(2, std::memory_order_release);
  table_.Insert(*allocated->release());
  ++statistics_.compilations;
  return Adopt(record);
}

Result<Code> Cache::Install(const CodeDescription& description, const CodeWriter& write) {
  const auto rules = EncodeUnwindRules(description.size, description.unwind);
  if (!rules) return rules.error();
  Code code;
  {
    const std::lock_guard lock(mutex_);
    Result<Unpublished> allocated =
        Allocate({.size = description.size, .alignment = description.alignment}, *rules);
    if (!allocated) return allocated.error();
    (*allocated)->shares.store(1, std::memory_order_release);
    code = Adopt(*allocated->release());
  }
  // The writer gets a buffer and runs without the lock, so it can neither harm nor hold up others.
  CodeRecord& record = *code.record_;
  std::vector<uint8_t> bytes(description.size);
  const auto address = reinterpret_cast<uintptr_t>(record.code.data());
  if (const Status written = write(bytes, address); !written) return written.error();

  const std::string_view name = description.name.empty() ? "gangway_code" : description.name;
  const std::lock_guard lock(mutex_);
  if (const Status filled = Fill(record, {name, bytes, description.unwind, *rules}); !filled) {
    return filled.error();
  }
  return code;
}

Result<CallbackSlot> Cache::TakeCallback() {
  const std::lock_guard lock(mutex_);
  if (callbacks_.free_count() <= CallbackPool::kQuarantine) {
    const Status added = OrOutOfMemory([&] { return AddCallbacks(); });
    if (callbacks_.free_count() == 0) return added.error();
  }
  return callbacks_.Take();
}

void Cache::ReturnCallback(CallbackSlot slot) {
  const std::lock_guard lock(mutex_);
  callbacks_.Return(slot);
}

Status Cache::AddCallbacks() {
  constexpr size_t kCount = CallbackPool::kBatchSize;
  TrampolineBatch batch = {kHostTarget, kCount, 0, 0, sizeof(gangway_callback)};
  const std::array unwind = {UnwindEvent{.value = AbiOf(kHostTarget).entry_frame_size()}};
  const auto rules = EncodeUnwindRules(batch.code_size(), unwind);
  if (!rules) return rules.error();
  Result<Unpublished> allocated =
      Allocate({.size = batch.code_size()}, *rules, kCount * sizeof(gangway_callback));
  if (!allocated) return allocated.error();
  CodeRecord& record = **allocated;
  auto* const records = reinterpret_cast<gangway_callback*>(space_.EndOfData(record.room)) - kCount;
  batch.address = reinterpret_cast<uintptr_t>(record.code.data());
  batch.records = reinterpret_cast<uintptr_t>(records);
  const std::vector<uint8_t> code = MakeTrampolineBatch(batch);
  if (Status filled = Fill(record, {"gangway_callbacks", code, unwind, *rules}); !filled) {
    return filled;
  }
  record.next = std::exchange(callback_batches_, allocated->release());
  for (size_t i = 0; i < kCount; ++i) {
    callbacks_.AddNew({&records[i], record.entry + i * TrampolineBatch::kStride});
  }
  return {};
}

CodeRecord* Cache::FindLocked(const Key& key) const {
  CodeRecord* found = nullptr;
  table_.Search(key.hash(), [&](CodeRecord& record) {
    if (record.key->Matches(key)) found = &record;
    return found != nullptr;
  });
  return found;
}

Result<Cache::Unpublished> Cache::Allocate(Request request, std::span<const uint8_t> unwind_rules,
                                           size_t data_size) {
  const size_t code_size = request.size;
  if (profiler_log_ && code_size < space_.limit()) {
    request.size =
        std::min(code_size + profiler_log_->GapAfter(unwind_rules.size()), space_.limit());
  }
  if (!spare_records_) spare_records_ = &records_.emplace_back(*this);
  Result<Room> room = space_.Allocate(request, unwind_rules, data_size);
  if (!room && FreeUnheldStubs() != 0) room = space_.Allocate(request, unwind_rules, data_size);
  if (!room) return room.error();

  Unpublished record(std::exchange(spare_records_, spare_records_->next));
  record->room = *room;
  record->code = {space_.AddressOf(*room), code_size};
  record->entry =
      reinterpret_cast<uintptr_t>(record->code.data()) + IsaOf(kHostTarget).code_address_bit;
  ++statistics_.functions;
  statistics_.code_bytes += room->code.padding + room->code.size;
  return record;
}

Status Cache::Fill(CodeRecord& record, const Contents& contents) {
  if (Status written = space_.Write(record.room, contents.code); !written) return written;
  if (tells_gdb_) {
    record.gdb_symbol = std::make_unique<GdbSymbol>(contents.name, record.code, contents.unwind);
  }
  if (profiler_log_) profiler_log_->Add(contents.name, record.code, contents.unwind_rules);
  return {};
}

void Cache::Free(CodeRecord& record) {
  record.gdb_symbol.reset();
  record.key.reset();
  record.safepoints.clear();
  record.frame = {};
  space_.Free(record.room);
  --statistics_.functions;
  statistics_.code_bytes -= record.room.code.padding + record.room.code.size;
  record.next = std::exchange(spare_records_, &record);
}

size_t Cache::FreeUnheldStubs() {
  return table_.RemoveIf([&](CodeRecord& record) {
    uint32_t only_the_table = 1;
    if (!record.shares.compare_exchange_strong(only_the_table, 0)) return false;
    Free(record);
    return true;
  });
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
  // The last callback may be freed while it runs, so there is no moment at which its stub could go.
  if (callbacks_.taken_count() != 0) {
    FreeUnheldStubs();
    return;
  }
  closed_ = true;
  table_.RemoveIf([&](CodeRecord& record) {
    if (record.is_pinned.exchange(false)) --record.shares;
    if (--record.shares == 0) Free(record);
    return true;
  });
  while (callback_batches_) Free(*std::exchange(callback_batches_, callback_batches_->next));
  DeleteIfDone(std::move(lock));
}

void Cache::DeleteIfDone(std::unique_lock<std::mutex> lock) {
  const bool done = closed_ && statistics_.functions == 0;
  lock.unlock();
  if (done) delete this;
}

}  // namespace gangway::jit_internal
