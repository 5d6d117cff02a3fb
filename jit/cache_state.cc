#include "cache_state.h"

#include <algorithm>
#include <utility>

#include "errors.h"
#include "platform.h"
#include "unwind_tables.h"

namespace gangway::jit_internal {

Result<std::vector<uint8_t>> EncodeUnwindRules(size_t code_size,
                                               std::span<const UnwindEvent> events) {
  if (events.empty()) return std::vector<uint8_t>();
#if defined(_WIN32) || defined(__ARM_EABI__)
  return UnwindTable(kHostTarget, code_size, events, 0);
#else
  return EhFrameTable(kHostTarget, code_size, events, 0);  // The other encoders are not linked.
#endif
}

[[gnu::cold]] Result<Cache*> Cache::Create(const CodeCacheOptions& options) {
  if (!ForkGuard::CanGuard()) return OutOfMemoryError();
  Result<CodeSpace> space = CodeSpace::Create(options);
  if (!space) return space.error();
  using Log = std::unique_ptr<os::ProfilerLog>;
  Result<Log> log = options.perf_map ? os::ProfilerLog::Create() : Log();
  if (!log) return log.error();
  return new Cache(*std::move(space), options.gdb, *std::move(log));
}

[[gnu::cold]] Cache::Cache(CodeSpace space, bool tells_gdb,
                           std::unique_ptr<os::ProfilerLog> profiler_log)
    : entry_bit_(IsaOf(kHostTarget).code_address_bit),
      tells_gdb_(tells_gdb),
      profiler_log_(std::move(profiler_log)),
      space_(std::move(space)) {}

Result<Code> Cache::Add(const Key& key, const CodeBlob& blob, std::string_view name) {
  const auto rules = EncodeUnwindRules(blob.code.size(), blob.unwind);
  if (!rules) return rules.error();
  const std::lock_guard lock(mutex_);
  if (CodeRecord* winner = table_.Share(key)) return Adopt(*winner);
  table_.FitToCount();
  Result<Unpublished> allocated =
      Allocate({.size = blob.code.size(), .hot_size = blob.slow_offset}, *rules,
               std::span(blob.safepoints).size_bytes() + key.words.size());
  if (!allocated) return allocated.error();
  CodeRecord& record = **allocated;
  if (const Status filled = Fill(record, {name, blob.code, blob.unwind, *rules}); !filled) {
    return filled.error();
  }
  record.role = CodeRecord::Role::kStub;
  record.hash = key.hash;
  record.head = key.head;
  record.frame = blob.frame;
  record.safepoint_count = blob.safepoints.size();
  record.words_size = key.words.size();
  std::ranges::copy(blob.safepoints, record.safepoints().data());
  std::ranges::copy(key.words, record.words());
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

Result<Cache::Unpublished> Cache::Allocate(Request request, std::span<const uint8_t> unwind_rules,
                                           size_t following_size) {
  const size_t code_size = request.size;
  if (profiler_log_ && code_size < space_.limit()) {
    request.size =
        std::min(code_size + profiler_log_->GapAfter(unwind_rules.size()), space_.limit());
  }
  const size_t data_size = sizeof(CodeRecord) + following_size;
  Result<Room> room = space_.Allocate(request, data_size, unwind_rules);
  if (!room && FreeUnheld() != 0) room = space_.Allocate(request, data_size, unwind_rules);
  if (!room) return room.error();
  ++statistics_.functions;
  statistics_.code_bytes += room->code.padding + room->code.size;
  return Unpublished(new (space_.DataOf(*room))
                         CodeRecord(*this, *room, {space_.CodeOf(*room), code_size}));
}

Status Cache::Fill(CodeRecord& record, const Contents& contents) {
  if (Status written = space_.Write(record.room, contents.code); !written) return written;
  if (tells_gdb_) {
    record.gdb_symbol = std::make_unique<GdbSymbol>(contents.name, record.code, contents.unwind);
  }
  if (profiler_log_) profiler_log_->Add(contents.name, record.code, contents.unwind_rules);
  return {};
}

void Cache::ReleaseLastShare(CodeRecord& record) {
  std::unique_lock lock(mutex_);
  DropShare(record);
  DeleteIfDone(std::move(lock));
}

void Cache::DropShare(CodeRecord& record) {
  const bool stays = record.role != CodeRecord::Role::kOwn && !closed_;
  if (stays && (record.shares.fetch_or(CodeRecord::kListed) & CodeRecord::kListed) == 0) {
    record.next_listed = std::exchange(listed_, &record);
  }
  if (--record.shares == 0) Free(record);
}

[[gnu::cold]] size_t Cache::FreeUnheld() {
  if (!listed_) return 0;
  const size_t before = statistics_.functions;
  const StubTable::NoSearches no_searches(table_);
  while (listed_) {
    CodeRecord& record = *std::exchange(listed_, listed_->next_listed);
    if (record.shares.fetch_and(~CodeRecord::kListed) != CodeRecord::kListed) continue;
    if (record.role == CodeRecord::Role::kStub) table_.Remove(no_searches, record);
    Free(record);
  }
  return before - statistics_.functions;
}

void Cache::Free(CodeRecord& record) {
  if (record.role == CodeRecord::Role::kTrampolines) {
    for (size_t i = 0; i < CallbackPool::kBatchSize; ++i) {
      free_callbacks_.Remove(record.following<CallbackSlot>()[i]);
    }
  }
  const Room room = record.room;
  std::destroy_at(&record);
  space_.Free(room);
  --statistics_.functions;
  statistics_.code_bytes -= room.code.padding + room.code.size;
}

size_t Cache::Trim(bool unpins) {
  const std::lock_guard lock(mutex_);
  if (unpins) UnpinStubs();
  const size_t count = FreeUnheld();
  space_.GiveBackPages();
  IfMemoryAllows([&] { table_.FitToCount(); });
  return count;
}

CodeCacheStatistics Cache::statistics() const {
  const std::lock_guard lock(mutex_);
  CodeCacheStatistics statistics = statistics_;
  statistics.committed_bytes = space_.backed_bytes();
  return statistics;
}

// From here on nothing searches the table, so records do not leave it.
void Cache::Close() {
  std::unique_lock lock(mutex_);
  if (live_callbacks_ == 0) UnpinStubs();
  FreeUnheld();
  closed_ = true;
  if (statistics_.functions != 0) space_.GiveBackPages();
  DeleteIfDone(std::move(lock));
}

void Cache::DeleteIfDone(std::unique_lock<std::mutex> lock) {
  const bool done = closed_ && statistics_.functions == 0;
  lock.unlock();
  if (done) delete this;
}

}  // namespace gangway::jit_internal
