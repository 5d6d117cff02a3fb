// A range is its data and then its code, as Windows gives the addresses of both as distances above
// one base. The unwinder asks a callback, which reads an index with an entry for each granule.
#include "code_range.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

#include <gangway/host_target.h>

#include "code_memory.h"
#include "platform.h"
#include "windows/win32.h"

namespace gangway::os {
namespace {

constexpr size_t kAllocationUnit = size_t{64} << 10;

constexpr size_t WholeUnits(size_t size) { return AlignUp(size, kAllocationUnit); }

struct ReleasePages {
  void operator()(void* pages) const { VirtualFree(pages, 0, MEM_RELEASE); }
};
struct UnmapView {
  void operator()(void* view) const { UnmapViewOfFile(view); }
};
struct CloseSection {
  void operator()(HANDLE section) const { CloseHandle(section); }
};
using ReservedPages = std::unique_ptr<uint8_t, ReleasePages>;
using View = std::unique_ptr<uint8_t, UnmapView>;

ReservedPages ReservePages(size_t size, void* address = nullptr) {
  return ReservedPages(
      static_cast<uint8_t*>(VirtualAlloc(address, size, MEM_RESERVE, PAGE_NOACCESS)));
}

View MapView(HANDLE section, DWORD access, void* address = nullptr) {
  return View(static_cast<uint8_t*>(MapViewOfFileEx(section, access, 0, 0, 0, address)));
}

// The first free addresses within 1 GiB of `neighbour`, or null.
uint8_t* FreeAddressNear(const void* neighbour, size_t size) {
  constexpr uintptr_t kReach = uintptr_t{1} << 30;
  const auto middle = reinterpret_cast<uintptr_t>(neighbour);
  MEMORY_BASIC_INFORMATION region;
  for (uintptr_t at = WholeUnits(std::max(middle, kReach + 1) - kReach);
       at + size <= middle + kReach &&
       VirtualQuery(reinterpret_cast<void*>(at), &region, sizeof(region)) != 0;
       at = WholeUnits(at + region.RegionSize)) {
    if (region.State == MEM_FREE && region.RegionSize >= size) {
      return reinterpret_cast<uint8_t*>(at);
    }
  }
  return nullptr;
}

// Addresses that were free a moment ago, or null.
uint8_t* FreeAddress(const void* neighbour, size_t size) {
  uint8_t* const nearby = neighbour ? FreeAddressNear(neighbour, size) : nullptr;
  return nearby ? nearby : ReservePages(size).get();
}

// One function's rules. See WindowsFunctionTable.
std::span<RUNTIME_FUNCTION> EntriesOf(uint8_t* rules) {
  uint32_t count = 0;
  std::memcpy(&count, rules, sizeof(count));
  return {reinterpret_cast<RUNTIME_FUNCTION*>(rules + sizeof(count)), count};
}

// A view cannot be mapped into reserved addresses. So the range maps the code's section itself,
// executable in its place and writable elsewhere, and leaves its pages for SectionMemory to commit.
class CallbackRange final : public CodeRange {
 public:
  CallbackRange(size_t code_size, size_t data_size)
      : code_size_(code_size), data_size_(data_size) {}
  ~CallbackRange() override {
    if (is_registered_) RtlDeleteFunctionTable(reinterpret_cast<RUNTIME_FUNCTION*>(table_id()));
  }

  // The views keep the section alive, so no handle stays open.
  Status Map(const void* neighbour) {
    const std::unique_ptr<void, CloseSection> section(
        CreateFileMappingW(INVALID_HANDLE_VALUE, nullptr, PAGE_EXECUTE_READWRITE | SEC_RESERVE, 0,
                           static_cast<DWORD>(code_size_), nullptr));
    if (!section || !MapSideBySide(section.get(), neighbour)) {
      return RefusedForCode("executable memory");
    }
    writable_ = MapView(section.get(), FILE_MAP_WRITE);
    if (writable_) index_ = ReservePages(IndexSize(code_size_));
    if (!index_) return RefusedForCode("memory");
    is_registered_ = RtlInstallFunctionTableCallback(
        table_id(), base(), static_cast<DWORD>(data_size_ + code_size_), FindEntry, this, nullptr);
    if (is_registered_) return {};
    return Error{"the system refuses a function table for the code cache", ErrorCode::kSystem};
  }

  std::span<uint8_t> code() const override { return {executable_.get(), code_size_}; }
  uint8_t* writable_code() const { return writable_.get(); }
  uint8_t* data() const override { return data_.get(); }

  Status CommitIndex(size_t code_size) override {
    if (code_size <= indexed_size_) return {};
    if (Status backed = Commit(index_, IndexSize(code_size)); !backed) return backed;
    indexed_size_ = code_size;
    return {};
  }

  Status CommitData(size_t size) override { return Commit(data_, size); }

  // Its entries are zero, whether Windows keeps the pages or not.
  void DiscardIndex(size_t offset, size_t size) override {
    DropPages(index_.get() + IndexSize(offset), IndexSize(size));
  }
  void DiscardData(size_t offset, size_t size) override { DropPages(data() + offset, size); }

  void SetRules(size_t offset, size_t size, size_t rules_offset,
                std::span<const uint8_t> rules) override {
    if (rules.empty()) return;
    uint8_t* const stored = data_.get() + rules_offset;
    std::ranges::copy(rules, stored);
    for (RUNTIME_FUNCTION& entry : EntriesOf(stored)) {
      entry.BeginAddress += static_cast<DWORD>(data_size_ + offset);
      entry.EndAddress += static_cast<DWORD>(data_size_ + offset);
      entry.UnwindData += static_cast<DWORD>(rules_offset);
    }
    SetIndex(offset, size, static_cast<uint32_t>(rules_offset + 1));
  }

  void ClearRules(size_t offset, size_t size) override { SetIndex(offset, size, 0); }

 private:
  static size_t IndexSize(size_t code_size) { return code_size / kGranule * sizeof(uint32_t); }

  static Status Commit(const ReservedPages& pages, size_t size) {
    if (VirtualAlloc(pages.get(), size, MEM_COMMIT, PAGE_READWRITE)) return {};
    return RefusedForCode("memory");
  }

  // On any thread, at any time.
  static RUNTIME_FUNCTION* FindEntry(DWORD64 address, void* opaque) {
    const auto& range = *static_cast<const CallbackRange*>(opaque);
    const DWORD64 distance = address - range.base();
    const size_t offset = distance - range.data_size_;
    const uint32_t found = offset < range.indexed_size_ ? range.IndexEntry(offset).load() : 0;
    if (found == 0) return nullptr;
    const std::span<RUNTIME_FUNCTION> entries = EntriesOf(range.data() + found - 1);
    const auto entry =
        std::ranges::upper_bound(entries, distance, {}, &RUNTIME_FUNCTION::EndAddress);
    return entry == entries.end() ? nullptr : &*entry;
  }

  // Another thread may take the addresses before both parts are there.
  bool MapSideBySide(HANDLE section, const void* neighbour) {
    for (int attempts_left = 100; attempts_left > 0 && !executable_; --attempts_left) {
      data_.reset();
      uint8_t* const start = FreeAddress(neighbour, data_size_ + WholeUnits(code_size_));
      if (!start) return false;
      data_ = ReservePages(data_size_, start);
      if (!data_) continue;
      executable_ = MapView(section, FILE_MAP_READ | FILE_MAP_EXECUTE, start + data_size_);
    }
    return executable_ != nullptr;
  }

  DWORD64 base() const { return reinterpret_cast<DWORD64>(data_.get()); }
  DWORD64 table_id() const { return base() | 3; }  // These bits say that it has a callback.

  // The offset of a function's rules plus one, or zero.
  std::atomic_ref<uint32_t> IndexEntry(size_t offset) const {
    return std::atomic_ref(reinterpret_cast<uint32_t*>(index_.get())[offset / kGranule]);
  }

  void SetIndex(size_t offset, size_t size, uint32_t value) {
    for (size_t at = offset; at < offset + size; at += kGranule) {
      IndexEntry(at).store(value, std::memory_order_release);
    }
  }

  const size_t code_size_;
  const size_t data_size_;
  ReservedPages data_;
  View executable_;
  View writable_;
  ReservedPages index_;
  std::atomic<size_t> indexed_size_ = 0;
  bool is_registered_ = false;
};

class SectionMemory final : public CodeMemory {
 public:
  explicit SectionMemory(const CallbackRange& range)
      : executable_(range.code().data()), writable_(range.writable_code()) {}

  Status Commit(size_t size) override {
    if (!VirtualAlloc(writable_, size, MEM_COMMIT, PAGE_READWRITE)) return RefusedForCode("memory");
    if (!VirtualAlloc(executable_, size, MEM_COMMIT, PAGE_EXECUTE_READ)) {
      return RefusedForCode("executable memory");
    }
    committed_ = std::max(committed_, size);
    return {};
  }

  size_t backed_bytes() const override { return committed_; }  // A section's pages stay committed.

  Status Write(size_t offset, std::span<const uint8_t> bytes) override {
    std::ranges::copy(bytes, writable_ + offset);
    FlushInstructionCache(GetCurrentProcess(), executable_ + offset, bytes.size());
    // This interrupts the cores that run the process, which serialises them.
    if (std::exchange(has_retired_code_, false)) FlushProcessWriteBuffers();
    return {};
  }

  void FillWithTraps(size_t offset, size_t size) override {
    std::fill_n(writable_ + offset, size, IsaOf(kHostTarget).trap_byte);
  }

  void Retire(size_t /*offset*/, size_t /*size*/) override { has_retired_code_ = true; }
  void Discard(size_t offset, size_t size) override { DropPages(writable_ + offset, size); }
  void PrepareForFork() override {}

 private:
  uint8_t* const executable_;
  uint8_t* const writable_;
  size_t committed_ = 0;
  bool has_retired_code_ = false;
};

}  // namespace

Result<std::unique_ptr<CodeRange>> CodeRange::Reserve(size_t code_size, size_t data_size,
                                                      const void* neighbour) {
  auto range = std::make_unique<CallbackRange>(code_size, WholeUnits(data_size));
  if (const Status mapped = range->Map(neighbour); !mapped) return mapped.error();
  return std::unique_ptr<CodeRange>(std::move(range));
}

Result<std::unique_ptr<CodeMemory>> CodeMemory::Create(const CodeRange& range, Options options) {
  if (options.takes_breakpoints) {
    return Error{"the code cache's `gdb` option needs Linux", ErrorCode::kUnsupported};
  }
  return std::unique_ptr<CodeMemory>(
      std::make_unique<SectionMemory>(static_cast<const CallbackRange&>(range)));
}

}  // namespace gangway::os
